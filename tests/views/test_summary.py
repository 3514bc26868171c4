import shlex

import pytest
from support.results import (
    KEY,
    PASSED,
    PATCH,
    UNSCOPED,
    attempt,
    crowded,
    failed,
    hostile,
    landed,
    pending,
    run_of,
    running,
    waiting,
)

from planproof.model.display import printable
from planproof.model.judgement import Baseline, Finding, GateResult, Timing
from planproof.model.result import ModelCost, Question, Work
from planproof.model.usage import Usage
from planproof.views.summary import next_commands, summary
from planproof.views.terminal import Formatter, checkpoint, task_log

NO_SUITE = GateResult("suite", "unchecked", "there are no tests")


def test_a_clean_run_says_what_landed_why_to_trust_it_and_what_it_cost():
    assert summary(run_of(landed(), final_gates=PASSED[1:2])).splitlines() == [
        "Landed on planproof/plan",
        "  T1  1a2b3c4  Add a percentage discount",
        "      1 test red to green, 3 gates passed",
        "",
        "Done · 1 of 1 task done · 4m 12s · $0.34",
        "  Passed on the final tree: suite.",
        "  small: $0.34, $0.34 per landed task (1)",
        "",
        "Next",
        "  planproof report          # all the evidence, as Markdown",
        "  git merge planproof/plan  # take the work",
        "  planproof pr              # or open a pull request",
    ]


def test_failures_and_questions_come_with_their_place():
    text = summary(run_of(failed(), waiting(), state="failed"))
    assert (
        "Failed\n  T2  Charge tax on the total\n      suite: 1 test fails\n      - tests/test_tax.py:5:"
        in text
    )
    assert "Needs you\n  T3  Round prices to cents\n" in text
    assert "tests/test_cart.py:9: assert removed" in text


def test_unchecked_is_never_counted_as_a_pass():
    text = summary(run_of(landed(gates=(UNSCOPED, PASSED[1])), landed("T2", gates=(UNSCOPED,))))
    assert "1 gate passed, 1 unchecked" in text
    assert "Unchecked\n  scope: the task lists no files (T1, T2)" in text


def test_with_no_tests_the_very_last_line_says_so():
    untested = landed(gates=(NO_SUITE,), red_to_green=())
    assert summary(run_of(untested)).splitlines()[-1].startswith("No tests")
    assert "No tests" not in summary(run_of(untested, landed("T2")))


def test_an_override_is_said_beside_the_commit_and_in_the_count():
    text = summary(run_of(failed(status="done", commit="f" * 40, overridden="the test is wrong")))
    assert "OVERRIDDEN: 1 gate passed, 1 failed" in text
    assert "accepted by a person: the test is wrong" in text
    assert "1 of 1 task done (1 overridden)" in text


def test_what_else_a_person_should_know_is_there():
    task = landed(
        flaky=("test_dice",), follow_ups=(Finding("no timeout", "net.py", 3),), notes=("read .env",)
    )
    result = run_of(task, baseline=Baseline(9, ("test_old",)), notes=("An API key is set.",))
    for fact in ("test_dice", "net.py:3: no timeout", "T1: read .env", "test_old", "An API key is set."):
        assert fact in summary(result)


def test_a_check_that_failed_before_the_run_is_named_once():
    gate = GateResult("checks", "unchecked", "`flake8 .` exited with 1, as it did at the base")
    baseline = Baseline(9, failing_checks=("flake8 .", "mypy ."))
    text = summary(run_of(landed(gates=(gate,)), baseline=baseline))
    assert (text.count("flake8 ."), text.count("mypy .")) == (1, 1)


@pytest.mark.parametrize(
    ("after", "said"), [(8.0, "2.00s faster"), (9.8, "no change"), (11.0, "1.00s slower")]
)
def test_timing_within_the_noise_is_no_gain(after, said):
    assert said in " ".join(summary(run_of(landed(), timing=Timing(10.0, after, 0.5, 3))).split())


def test_an_agent_that_reports_no_price_is_not_free():
    usage = Usage(90_000, 10_000)
    text = summary(run_of(landed(usage=usage), costs=(ModelCost("small", usage, 2),)))
    assert "100k tokens, 50k tokens per landed task" in text
    assert "$" not in text


def test_nothing_is_called_running_once_the_run_is_gone():
    assert "1 running" in summary(run_of(running(), state="running"))
    text = summary(run_of(running(), state="unfinished"))
    assert "1 paused" in text
    assert "implementing" not in text


def test_a_long_run_ends_on_a_page_or_two():
    lines = summary(crowded()).splitlines()
    assert len(lines) < 80
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize(
    ("result", "wanted", "unwanted"),
    [
        (
            run_of(pending(), state="paused", question=Question("plan", "?", "t")),
            "planproof approve",
            "merge",
        ),
        (run_of(waiting(), state="paused"), "planproof approve T3", "merge"),
        (run_of(landed(), failed(), state="failed"), "planproof accept T2 -m why", "merge"),
        (run_of(failed(candidate="b" * 40), state="failed"), "planproof retry T2", "accept"),
        (run_of(landed(), pending()), "planproof run plan.md", "approve"),
        (run_of(landed(), on_current_branch=True), "planproof report", "merge"),
        (run_of(pending(), state="running"), "planproof stop", "planproof run"),
        (
            run_of(pending(), state="unfinished", flags=("--jobs", "2")),
            "planproof run plan.md --jobs 2",
            "merge",
        ),
        (run_of(pending(), state="unfinished", hosted=True), "planproof next plan.md", "planproof run"),
        (run_of(landed(commit=None), dry_run=True, flags=("--dry-run",)), "planproof run plan.md", "dry-run"),
        (run_of(work=Work("w1", "T1", "tests", "/w", "")), "planproof submit --work w1", "merge"),
    ],
)
def test_every_ending_says_what_to_type(result, wanted, unwanted):
    assert wanted in next_commands(result)
    assert unwanted not in " ".join(next_commands(result))


def test_commands_survive_a_shell_and_name_a_run_that_is_not_the_latest():
    result = run_of(waiting("$(x)"), failed("-f"), state="failed", plan="my plan.md")
    commands = [shlex.split(command)[1:] for command in next_commands(result, latest=False)]
    assert ["approve", "--plan", "my plan.md", "$(x)"] in commands
    assert ["accept", "--plan", "my plan.md", "-m", "why", "--", "-f"] in commands
    assert ["skip", "--plan", "my plan.md", "--", "-f"] in commands
    assert ["run", "my plan.md"] in commands


def test_a_checkpoint_gives_the_question_then_the_flag_then_the_diff():
    text = checkpoint(waiting(), lambda *_: PATCH, colour=False)
    parts = ("no reviewer", "test_taxed", "tests/test_cart.py:9", "14 tests pass", "+    return amount +")
    assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)
    assert (
        printable(checkpoint(waiting(), lambda *_: PATCH, colour=True))
        == text
        != checkpoint(waiting(), lambda *_: PATCH, colour=True)
    )


def test_tests_that_are_only_red_are_not_called_green():
    task = waiting(question=Question("tests", "Checkpoint.", "t"), history=(attempt("T3", phase="tests"),))
    assert "Red: tests that fail until" in checkpoint(task, lambda *_: "", colour=False)


def test_a_removed_line_that_looks_like_a_header_is_still_shown():
    assert "--- DROP TABLE" in checkpoint(waiting(), lambda *_: PATCH + "--- DROP TABLE\n", colour=False)


def test_an_escape_sequence_cannot_hide_code_from_whoever_approves_it():
    text = checkpoint(waiting(), lambda *_: PATCH + "+x = '\x1b]'; erase()\r\n", colour=False)
    assert text.endswith("+x = '<U+001B>]'; erase()")


def test_the_log_has_each_attempt_with_its_prompt_transcript_diff_and_evidence():
    text = task_log(failed(), lambda step, log: f"{log} of {step}", lambda base, commit: PATCH, colour=False)
    assert text.startswith("T2: Charge tax on the total\nFailed: suite: 1 test fails")
    first, second = text.split("== Turn")[1:]
    for part, step in ((first, "T2-1"), (second, "T2-2")):
        for fact in (
            f"| prompt of {step}",
            f"| transcript of {step}",
            "Rejected: suite",
            "+    return",
            "E  assert",
        ):
            assert fact in part


def test_no_control_character_or_secret_reaches_the_screen():
    result = hostile()
    noise = f"+{result.title}"
    logs = [task_log(task, lambda *_: noise, lambda *_: noise, colour=False) for task in result.tasks]
    for text in (summary(result), *logs):
        assert text == printable(text)
        assert KEY not in text


def test_a_finding_that_is_the_whole_detail_is_printed_once():
    first, second = Finding("no assertion", "test_a.py", 3), Finding("skipped", "test_b.py")
    lone = GateResult("new-tests", "fail", str(first), (first,))
    several = GateResult("new-tests", "fail", f"{first} (and 1 more)", (first, second))
    assert list(Formatter(colour=False).gates([lone])) == [f"  fail       new-tests  {first}"]
    assert list(Formatter(colour=False).gates([several]))[1:] == [f"      {first}", f"      {second}"]
