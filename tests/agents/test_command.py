import sys
import tracemalloc

import pytest
from support.shop import alive


def test_the_prompt_goes_to_stdin_however_long_and_stdout_is_the_report(ask):
    reply, logs = ask(
        'wc -c | tr -d " "; echo "$PLANPROOF_MODEL"; echo grumble >&2',
        full_prompt="x" * 4_000_000,
        model="m1",
    )

    assert (reply.end, reply.text, reply.conversation) == ("finished", "4000000\nm1", None)
    assert len(logs["prompt"]) == 4_000_000
    assert "grumble" in logs["transcript"]


@pytest.mark.parametrize(
    ("command", "end", "error"),
    [
        ("exit 75", "limited", "status 75"),
        ("no-such-agent", "refused", "Check --agent-cmd"),
        ("echo 'rate limit: 429' | tee /dev/stderr; exit 1", "failed", "status 1"),
        ("kill -9 $$", "failed", "signal 9"),
        ("echo 'You have hit your usage limit (429)'", "finished", ""),
    ],
)
def test_only_the_exit_status_tells_how_it_ended(ask, command, end, error):
    reply, _ = ask(command)

    assert reply.end == end
    assert error in reply.error


@pytest.mark.parametrize(
    ("command", "end"),
    [
        ("echo 'Out of Juice' >&2; exit 1", "limited"),
        ("echo 'Out of Juice'; exit 1", "failed"),
        ("echo 'Out of Juice' >&2", "finished"),
    ],
)
def test_a_configured_pattern_applies_to_the_stderr_of_a_failed_call(ask, command, end):
    assert ask(command, config={"limit_patterns": ("out of j.ice",)})[0].end == end


@pytest.mark.parametrize("limit", ["agent_timeout", "idle_timeout"])
def test_a_timeout_ends_it_and_keeps_what_it_said(ask, limit):
    reply, _ = ask("sleep 600 & echo $!; wait", config={limit: 1})

    assert reply.end == "timeout"
    assert limit in reply.error
    assert not alive(reply.text)


def test_a_flood_of_output_takes_little_memory_and_keeps_both_ends(ask):
    flood = "print('first'); [print('x' * 9999) for _ in range(10_000)]; print('STATUS: STOPPED')"

    class Measuring:
        size, last = 0, ""

        def activity(self, text):
            pass

        def record(self, log, text):
            self.size, self.last = self.size + len(text), text

    tracemalloc.start()
    try:
        reply, sink = ask(f'{sys.executable} -c "{flood}"', sink=Measuring())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    lines = reply.text.split("\n")
    assert (lines[0], lines[-1]) == ("first", "STATUS: STOPPED")
    assert set(lines[2:-1]) == {"x" * 9999}
    assert len(reply.text) <= 65_536
    assert peak < 5_000_000
    assert sink.size < 9_000_000
    assert sink.last.endswith("STATUS: STOPPED\n")


def test_keys_and_terminal_codes_reach_neither_the_reply_nor_the_logs(ask, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "Zq81-plain-looking")
    kind = "PRIVATE KEY"
    key = f"-----BEGIN {kind}-----\\nMIIBVQIBADANBgkq\\nhkiG9w0BAQEFAASC\\n-----END {kind}-----"
    command = f'printf "$SOME_API_KEY \\033[2J\\n{key}\\nafter\\n"; echo "$SOME_API_KEY" >&2; exit 1'

    reply, logs = ask(command, full_prompt="Zq81-plain-looking")

    shown = "".join([reply.text, reply.error, *logs.values()])
    assert not any(secret in shown for secret in ("Zq81", "MIIB", "hkiG", "\x1b"))
    assert reply.text.endswith("after")
