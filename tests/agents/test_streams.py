"""Streams that the real programs cannot be made to print on demand. The contract suite has the rest."""

import time
from datetime import datetime, timedelta

import pytest
from support.shop import alive

from planproof.agents.end_reason import stated_wait
from planproof.model.usage import Usage
from planproof.workspace.processes import processes

INIT = {"type": "system", "subtype": "init", "session_id": "s1", "model": "sonnet-9"}
THREAD = {"type": "thread.started", "thread_id": "t1"}
GEMINI_INIT = {"type": "init", "session_id": "g1", "model": "auto"}


@pytest.fixture(autouse=True)
def short_linger(monkeypatch):
    monkeypatch.setattr(processes, "LINGER_SECONDS", 0.2)


def answer(text, id="m1"):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 5}
    return {
        "type": "assistant",
        "message": {"id": id, "usage": usage, "content": [{"type": "text", "text": text}]},
    }


def result(tokens=100, cost=0.5, **fields):
    totals = {
        "modelUsage": {"m": {"inputTokens": tokens, "outputTokens": tokens // 10}},
        "total_cost_usd": cost,
    }
    return {"type": "result", "subtype": "success", "is_error": False} | totals | fields


def test_a_program_that_lingers_after_its_result_is_ended_and_has_finished(ask, install, tmp_path):
    install("claude", then=f"echo $$ > {tmp_path}/pid; exec teller")
    install("teller", INIT, answer("Done."), result(), then="exec sleep 600")

    reply, _ = ask(name="claude")

    assert (reply.end, reply.text, reply.model) == ("finished", "Done.", "sonnet-9")
    assert not alive((tmp_path / "pid").read_text())


def test_a_program_that_goes_silent_keeps_its_conversation_and_its_usage(ask, install):
    install("claude", INIT, answer("One."), answer("Two."), answer("Three.", "m2"), then="exec sleep 600")

    reply, _ = ask(name="claude", config={"idle_timeout": 1})

    assert (reply.end, reply.text, reply.conversation.id) == ("timeout", "Three.", "s1")
    assert reply.usage == Usage(200, 10)


def test_banners_and_events_of_unknown_shape_cost_nothing(ask, install):
    odd = [
        "Update available!",
        "[1, 2]",
        '{"type": "assis',
        {"type": "assistant", "message": 7},
        {"type": "new"},
    ]
    install("claude", INIT, *odd, answer("Done."), result())

    reply, logs = ask(name="claude")

    assert (reply.end, reply.text) == ("finished", "Done.")
    assert "Update available!" in logs["transcript"]


@pytest.mark.parametrize(
    ("tokens", "cost", "usage"), [(250, 2, Usage(150, 15, 1.5)), (40, 0.25, Usage(40, 4, 0.25))]
)
def test_running_totals_become_the_usage_of_one_call_even_if_they_start_anew(
    ask, install, tokens, cost, usage
):
    install("claude", INIT, answer("One."), result())
    first, _ = ask(name="claude")
    install("claude", INIT, answer("Two."), result(tokens, cost))

    assert ask(name="claude", follow_up="More.", conversation=first.conversation)[0].usage == usage


def test_a_conversation_goes_on_only_with_the_same_agent_in_the_same_worktree(ask, install, tmp_path):
    install("claude", INIT, answer("One."), result())
    again = {"follow_up": "More.", "conversation": ask(name="claude")[0].conversation}

    assert ask(name="claude", **again)[1]["prompt"] == "More."
    assert ask(name="claude", worktree=tmp_path, **again)[1]["prompt"] == "Do it."
    assert ask("true", **again)[1]["prompt"] == "Do it."


@pytest.mark.parametrize(
    ("last", "then", "end"),
    [
        (result(), "", "finished"),
        (result(is_error=True, subtype="error_max_turns", errors=["Too many turns"]), "exit 1", "failed"),
        (answer("More."), "echo 'at rate_limit.js: error 429' >&2; exit 1", "failed"),
    ],
)
def test_work_on_a_rate_limiter_is_not_a_rate_limit(ask, install, last, then, end):
    install("claude", INIT, answer("API Error: 429. You've hit your usage limit."), last, then=then)

    assert ask(name="claude", config={"limit_patterns": ("usage",)})[0].end == end


@pytest.mark.parametrize(
    ("message", "end", "mend"),
    [
        ("You’ve hit your usage limit. Upgrade to Pro, or try again later.", "limited", ""),
        ("You've hit your limit · resets 3pm", "limited", ""),
        ("exceeded retry limit, last status: 429 Too Many Requests", "limited", ""),
        ("You exceeded your current quota. For more information, see /docs/rate-limits.", "limited", ""),
        ("Out of juice until noon", "limited", ""),
        ("Quota exceeded. Check your plan and billing details.", "refused", "Add credit"),
        ("Credit balance is too low", "refused", "Add credit"),
        ("unexpected status 401 Unauthorized", "refused", "codex login"),
        ("Your refresh token has expired. Please sign in again.", "refused", "codex login"),
        ("The model `gpt-0` does not exist", "refused", "model's name"),
        ("unexpected status 503: the authentication service is down", "unavailable", ""),
        ("We're currently experiencing high demand.", "unavailable", ""),
        ("stream disconnected before completion: error sending request", "unavailable", ""),
        ("The input of 429000 tokens exceeds the context window.", "failed", ""),
    ],
)
def test_errors_are_told_apart_by_their_words(ask, install, message, end, mend):
    install("codex", THREAD, {"type": "turn.failed", "error": {"message": message}}, then="exit 1")

    reply, _ = ask(name="codex", config={"limit_patterns": ("out of juice",)})

    assert reply.end == end
    assert message in reply.error
    assert mend in reply.error


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_a_program_that_cannot_start_is_refused_with_its_complaint(ask, install, name):
    install(name, then="echo 'unknown option --new' >&2; exit 2")

    reply, _ = ask(name=name)

    assert reply.end == "refused"
    assert "unknown option --new" in reply.error
    assert "up to date" in reply.error


def test_a_limit_says_when_it_lifts(ask, install):
    notice = {"status": "rejected", "resetsAt": int(time.time()) + 7200}
    failure = result(is_error=True, result="You've hit your limit", api_error_status=429)
    install("claude", INIT, {"type": "rate_limit_event", "rate_limit_info": notice}, failure, then="exit 1")

    assert ask(name="claude")[0].retry_after == pytest.approx(7200, abs=600)


@pytest.mark.parametrize(
    ("error", "seconds"),
    [
        ("Please try again in 1.5s.", 1.5),
        ("Try again in 250ms", 0.25),
        ("Your quota will reset after 2h3m4s.", 7384),
        ("It will reset in 1 day 2 hours. To continue", 93600),
        ("Try again in 5 minutes", 300),
        ("Try again later.", None),
    ],
)
def test_a_stated_wait_is_read(error, seconds):
    assert stated_wait(error) == seconds


@pytest.mark.parametrize(("notices", "config"), [(3, {}), (1, {"idle_timeout": 1})])
def test_a_program_that_is_stuck_retrying_is_limited_rather_than_timed_out(ask, install, notices, config):
    retries = "echo 'Attempt 1 failed with status 429. Retrying with backoff...' >&2;" * notices
    install("farewell", {"type": "result", "status": "error", "error": {"message": "Operation cancelled."}})
    install("gemini", GEMINI_INIT, then=f"trap 'farewell; exit' TERM; {retries} sleep 600 & wait; sleep 1")

    assert ask(name="gemini", config=config)[0].end == "limited"


def test_a_retry_that_works_is_forgotten_and_fragments_make_one_message(ask, install):
    def fragment(text):
        return {"type": "message", "role": "assistant", "content": text, "delta": True}

    retry = "Attempt 1 failed with status 429. Retrying with backoff..."
    tool = {"type": "tool_use", "tool_name": "read_file", "parameters": {"file_path": "a/../b.py"}}
    outside = tool | {"parameters": {"file_path": "/etc/hostname"}}
    models = {"router": {"output_tokens": 1}, "gemini-9": {"output_tokens": 9}}
    end = {
        "type": "result",
        "status": "success",
        "stats": {"input_tokens": 5, "total_tokens": 8, "models": models},
    }
    events = [
        retry,
        fragment("Looking."),
        retry,
        tool,
        outside,
        retry,
        fragment("STATUS: ST"),
        fragment("OPPED"),
    ]
    install("gemini", GEMINI_INIT, *events, end)

    reply, _ = ask(name="gemini")

    assert (reply.end, reply.text, reply.reads) == ("finished", "STATUS: STOPPED", ("b.py",))
    assert (reply.model, reply.usage) == ("gemini-9", Usage(5, 3))


def test_a_program_that_does_not_speak_acp_is_refused(ask):
    reply, _ = ask("echo hello", name="acp")

    assert reply.end == "refused"
    assert "Agent Client Protocol" in reply.error
    assert "Traceback" not in reply.error


@pytest.mark.parametrize(
    ("error", "end"),
    [
        ("429 You exceeded your current quota, please check your plan and billing details.", "refused"),
        ("429 You exceeded your current quota. See /docs/rate-limits.\nPlease retry in 20s.", "limited"),
        ("429 Quota exceeded for metric: requests, limit: 0. Please retry in 20s.", "refused"),
        ("429 Usage credits required for 1M context", "refused"),
        ("You have reached your usage limits. You will regain access on 2027-01-01.", "refused"),
        ("To use Codex with your ChatGPT plan, upgrade to Plus", "refused"),
    ],
)
def test_a_limit_that_waiting_cannot_lift_is_a_refusal(ask, install, error, end):
    install("codex", THREAD, {"type": "turn.failed", "error": {"message": error}})
    assert ask(name="codex")[0].end == end


def test_a_reset_on_another_day_is_read():
    lifts = datetime.now() + timedelta(days=3)
    error = f"You've hit your usage limit, try again at {lifts:%b} {lifts.day}th, {lifts:%Y %I:%M %p}."
    assert stated_wait(error) == pytest.approx(3 * 86400, abs=3700)


def test_the_plans_reset_time_does_not_count_while_extra_usage_is_answered(ask, install):
    info = {"status": "rejected", "resetsAt": int(time.time()) + 4 * 86400}
    busy = result(is_error=True, api_error_status=429, result="Slow down (not your usage limit)")
    install("claude", INIT, {"type": "rate_limit_event", "rate_limit_info": info}, answer("One."), busy)
    reply, _ = ask(name="claude")
    assert (reply.end, reply.retry_after) == ("limited", None)


def test_a_limit_on_one_model_names_it(ask, install):
    info = {"status": "rejected", "resetsAt": int(time.time()) + 60, "rateLimitType": "seven_day_opus"}
    limited = result(is_error=True, api_error_status=429, result="You've hit your limit")
    install("claude", INIT, {"type": "rate_limit_event", "rate_limit_info": info}, limited)
    assert ask(name="claude")[0].limited_model == "opus"
