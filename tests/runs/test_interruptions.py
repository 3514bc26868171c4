import signal

import pytest
from support.shop import NO_SUITE, UNATTENDED, alive, note, task, wait_until


def hanging(shop):
    """A turn that leaves half its work and a descendant in a session of its own. Also that one's pid."""
    pid = shop.root / "pid"
    detach = "python -c 'import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(300)'"
    turn = note("half") | {"sh": f"{detach} > {pid} & wait"}
    return turn, lambda: pid.exists() and pid.read_text().strip()


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_an_interrupted_run_leaves_no_process_and_resumes_with_the_partial_work(quick, number, code):
    quick.plan(task("T1"), task("T2"))
    turn, descendant = hanging(quick)
    quick.script({"T1:implement": [note("a")], "T2:implement": [turn]})
    runner = quick.start(*UNATTENDED)
    wait_until(descendant)
    refused = quick.run(*UNATTENDED)
    assert refused.code == 2
    assert "already running" in refused.err
    runner.send_signal(number)
    assert runner.wait() == code
    assert alive(descendant()) is (number == signal.SIGKILL)
    quick.script({"T2:implement": [note("b")]})
    assert quick.run(*UNATTENDED, "--attempts", "1").code == 0
    assert not alive(descendant())
    assert [call["task"] for call in quick.calls()] == ["T1", "T2", "T2"]
    assert quick.git("ls-tree", "-r", "--name-only", "planproof/plan:notes").split() == [
        "a.txt",
        "b.txt",
        "half.txt",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["agent_timeout", "idle_timeout"])
def test_a_timeout_ends_the_turn_and_keeps_its_work(quick, limit):
    quick.plan(task("T1"), config=f"{NO_SUITE}{limit} = 2\n")
    turn, descendant = hanging(quick)
    quick.script({"T1:implement": [turn, note("b")]})
    assert quick.run(*UNATTENDED).code == 0
    assert not alive(descendant())
    assert quick.git("show", "planproof/plan:notes/half.txt")


def test_decisions_from_another_terminal_reach_a_live_run(quick):
    quick.plan(task("T1"), task("T2", "Checkpoints: full"), task("T3", "Depends on: T2"))
    turn, descendant = hanging(quick)
    quick.script(
        {
            "T1:implement": [turn],
            "T2:implement": [note("a"), note("b")],
            "T3:implement": [{"sh": "sleep 300"}],
        }
    )
    runner = quick.start(*UNATTENDED, "--wait")

    def waits_after(attempts):
        second = quick.cli("status", "--json").json["tasks"][1]
        return (second["status"], second["attempts"]) == ("waiting", attempts)

    wait_until(descendant)
    assert quick.cli("skip", "T1").code == 0
    wait_until(lambda: waits_after(1))
    assert quick.cli("revise", "T2", "-m", "add b as well").code == 0
    wait_until(lambda: waits_after(2))
    assert quick.cli("approve").code == 0
    wait_until(lambda: len(quick.calls()) == 4)
    assert quick.cli("stop").code == 0
    assert runner.wait() == 3
    assert not alive(descendant())
    assert not alive(quick.calls()[3]["pid"])
    assert quick.landed() == ["Build T2"]
    assert "add b as well" in quick.calls()[2]["prompt"]
    assert quick.git("log", "--glob=refs/planproof/*", "--oneline", "--", "notes/half.txt")


@pytest.mark.slow
def test_try_later_costs_no_attempt_and_talk_of_limits_is_no_limit(quick):
    once = quick.root / "once"
    quick.plan(task("T1"))
    later = f"test -e {once} || {{ touch {once}; exit 75; }}"
    quick.script({"T1:implement": [note("a") | {"sh": later, "say": "429: usage limit reached, rate limit"}]})
    result = quick.run(*UNATTENDED, "--attempts", "1")
    assert (result.code, [call["attempt"] for call in quick.calls()]) == (0, ["1", "1"])


@pytest.mark.slow
def test_a_reviewer_that_is_limited_is_called_again(quick):
    once = quick.root / "once"
    quick.plan(task("T1"))
    quick.script(
        {
            "T1:implement": [note("a")],
            "T1:review": [{"sh": f"test -e {once} || {{ touch {once}; exit 75; }}"}],
        }
    )
    assert quick.run("--yes").code == 0
    assert len(quick.calls("review")) == 2
