"""The examiner's place in the lifecycle, and who is blamed for what."""

import pytest
from msgspec.structs import replace
from support.simulation import (
    EXAM_A,
    EXAM_B,
    FAIL,
    FLAG,
    PASS,
    Simulation,
    ended,
    exam_fails,
    exam_unusable,
    job,
    said,
    usual,
    wrote,
)

from planproof.model import steps
from planproof.model.config import AgentChoice, Budget, Config
from planproof.model.exam import ExamTest
from planproof.model.judgement import GateResult, Proof

WHOLE_FILE = ExamTest("exam.py")
THIN = steps.Verified(Proof((GateResult("strength", "unchecked"),), thin=True))


def examined_run(*more, config=None, rules=None, task=None, **policy):
    return Simulation(job("T1", examine=True, **task or {}), *more, config=config, rules=rules, **policy)


def disputes(reason="exam.py asks for too much"):
    return lambda step: steps.TurnEnded(steps.Reply("finished"), step.start, tests_wrong=reason)


def fails_while_there(test):
    """The verdicts on work that one test of the examiner's does not like."""
    return [
        lambda step: exam_fails(test) if step.exam and not step.exam.leaves_out(test) else usual(step)
    ] * 30


def landed_exam(run):
    return run.steps(steps.Seal)[-1].exam


def examiner_gate(run):
    return next(gate for gate in run.task("T1").gates if gate.name == "examiner")


def test_proven_work_is_examined_once_and_reviewed_only_then():
    run = examined_run(task={"review": "inline"}, rules={"examiner": AgentChoice("codex")})
    assert run.run({"T1 lead": [said("revise")]}).state == "done"
    calls = ["T1 implement", "T1 examine", "T1 lead", "T1 implement", "T1 lead"]
    assert run.names(steps.Turn, steps.AskReviewer) == calls
    examination = run.steps(steps.Turn)[1]
    assert (examination.agent.name, examination.conversation, examination.feedback) == ("codex", None, None)
    assert landed_exam(run).files == ("exam.py",)
    assert (run.task("T1").attempts, len(run.task("T1").examinations)) == (2, 1)


@pytest.mark.parametrize("fields", [{"examine": None}, {"run": "make"}, {"kind": "check"}])
def test_only_an_agents_change_is_examined_and_only_when_asked(fields):
    run = Simulation(job("T1", **{"examine": True} | fields))
    assert run.run().state == "done"
    assert "T1 examine" not in run.names(steps.Turn)


def test_no_examiner_is_paid_where_the_gate_finds_nothing_to_examine():
    run = examined_run()
    run.run({"T1 green": [steps.Verified(Proof((GateResult("examiner", "unchecked"),)))]})
    assert run.names(steps.Turn) == ["T1 implement"]


def test_the_examiner_comes_before_the_turn_that_its_tests_may_make_needless():
    run = examined_run()
    run.run({"T1 green": [THIN]})
    assert run.names(steps.Turn) == ["T1 implement", "T1 examine"]


def test_a_failing_test_goes_to_the_implementer_even_after_its_last_attempt():
    run = examined_run(attempts=1)
    run.run({"T1 green": fails_while_there(EXAM_A)})
    assert run.names(steps.Turn) == ["T1 implement", "T1 examine", "T1 implement"]
    assert run.steps(steps.Turn)[-1].feedback.gates[0].output == "1 != 2"
    assert run.statuses == ["failed"]


def test_work_that_a_person_accepts_lands_without_the_failing_tests():
    run = examined_run(attempts=1)
    run.run({"T1 green": fails_while_there(EXAM_A)})
    run.decide("accept", "T1")
    assert run.run().state == "done"
    assert landed_exam(run) is None and examiner_gate(run).result == "unchecked"


def test_a_dispute_is_a_flag_and_leaves_out_only_what_still_fails():
    run = examined_run()
    verdicts = [PASS, exam_fails(EXAM_A, EXAM_B), *fails_while_there(EXAM_B)]
    run.run({"T1 implement": [usual, lambda step: wrote(step, tests_wrong="test_b")], "T1 green": verdicts})
    assert run.task("T1").question.kind == "flag"
    run.decide("approve", "T1")
    assert run.run().state == "done"
    assert (landed_exam(run).disputed, landed_exam(run).dispute) == ((EXAM_B,), "test_b")


def test_a_dispute_covers_no_test_that_fails_only_later():
    run = examined_run()
    run.run({"T1 implement": [usual, disputes()], "T1 green": [PASS, exam_fails(EXAM_A), exam_fails(EXAM_B)]})
    assert run.names(steps.Turn).count("T1 implement") == 3
    assert run.statuses == ["done"] and landed_exam(run).disputed == ()


def test_work_that_is_mended_after_a_refused_dispute_lands_with_the_test_and_no_flag():
    run = examined_run()
    run.run({"T1 implement": [usual, disputes()], "T1 green": fails_while_there(EXAM_A)})
    run.decide("revise", "T1", "the examiner is right")
    assert run.run().state == "done"
    assert landed_exam(run).disputed == ()


def test_a_dispute_stays_flagged_when_its_file_had_to_be_dropped_and_the_work_changes():
    run = examined_run()
    verdicts = [
        PASS,
        exam_fails(EXAM_A),
        exam_fails(EXAM_A),
        FAIL,
    ]  # a linter misses the test that was cut out
    run.run({"T1 implement": [usual, disputes()], "T1 green": verdicts})
    assert run.statuses == ["waiting"] and landed_exam(run).withheld == (WHOLE_FILE,)
    run.decide("revise", "T1")
    run.run()
    assert run.statuses == ["waiting"] and examiner_gate(run).result == "flag"


@pytest.mark.parametrize(
    ("reason", "next_step"),
    [("t::a shares my mistake, as test_a shows", "T1 tests"), ("test_a is wrong", "T1 seal")],
)
def test_tests_wrong_is_about_the_test_that_it_names_first(reason, next_step):
    run = examined_run(task={"tests": "first"})
    run.run({"T1 implement": [usual, disputes(reason)], "T1 green": [PASS, exam_fails(EXAM_A)]})
    names = run.names(steps.Turn, steps.Seal)
    assert names[names.index("T1 examine") + 3] == next_step


@pytest.mark.parametrize("failure", [exam_unusable(WHOLE_FILE), FAIL])
def test_a_failure_that_only_comes_with_the_tests_goes_back_to_the_examiner(failure):
    run = examined_run(attempts=1)
    assert run.run({"T1 green": [PASS, failure]}).state == "done"
    assert run.names(steps.Turn) == ["T1 implement", "T1 examine", "T1 examine"]
    first, second = run.steps(steps.Turn)[1:]
    assert second.feedback.gates == failure.proof.gates and second.exam.commit == f"work-{first.id}"


def test_a_hook_that_refuses_the_tests_is_the_examiners_to_satisfy():
    run = examined_run(attempts=1)
    refusal = GateResult("hooks", "fail")
    run.run({"T1 seal": [usual, lambda step: steps.SealRefused(step.onto, refusal, step.work)]})
    assert run.statuses == ["done"] and run.steps(steps.Turn)[-1].feedback.gates == (refusal,)


def test_a_failure_that_stays_without_the_tests_is_the_implementers():
    run = examined_run()
    run.run({"T1 green": [PASS, exam_fails(EXAM_A), FAIL, FAIL]})
    assert run.names(steps.Turn) == ["T1 implement", "T1 examine", "T1 implement", "T1 implement"]
    assert landed_exam(run)


@pytest.mark.parametrize(("broken", "withheld"), [(EXAM_A, (EXAM_A,)), (WHOLE_FILE, None)])
def test_what_the_examiner_cannot_mend_is_left_out(broken, withheld):
    def verdict(step):
        return exam_unusable(broken) if step.exam and not step.exam.withheld else PASS

    run = examined_run(attempts=1)
    assert run.run({"T1 green": [verdict] * 20}).state == "done"
    assert run.names(steps.Turn).count("T1 examine") == 3
    assert (landed_exam(run) and landed_exam(run).withheld) == withheld


@pytest.mark.parametrize(("end", "calls"), [("finished", 1), ("timeout", 3)])
def test_an_examiner_that_gives_nothing_fails_no_task(end, calls):
    run = examined_run(attempts=1)
    assert (
        run.run({"T1 examine": [lambda step: steps.TurnEnded(steps.Reply(end, error=end))] * 9}).state
        == "done"
    )
    assert run.names(steps.Turn).count("T1 examine") == calls
    assert examiner_gate(run).result == "unchecked"


def test_a_rate_limit_is_waited_out_and_is_no_call():
    run = examined_run()
    run.run({"T1 examine": [ended("limited")]})
    assert [step.attempt for step in run.steps(steps.Turn) if step.phase == "examine"] == [1, 1]
    assert run.steps(steps.Wait) and landed_exam(run)


def test_the_examiner_is_held_by_a_budget_and_counts_against_it():
    run = examined_run(job("T2"), config=Config(run_budget=Budget(tokens=15)))
    assert run.run().state == "paused" and run.task("T1").stage == "examine"
    run.edit(config=Config(run_budget=Budget(tokens=30)))
    assert run.run().state == "paused"
    assert (run.statuses, run.task("T1").usage.tokens) == (["done", "pending"], 30)


def test_work_that_waits_for_a_person_is_examined_if_that_is_asked_for_meanwhile():
    run = Simulation(job("T1"))
    run.run({"T1 green": [FLAG]})
    run.decide("approve", "T1")
    run.edit(job("T1", examine=True))
    run.decide("approve")
    assert run.run().state == "done" and landed_exam(run)


def test_a_resume_without_the_flag_still_examines_the_task_that_is_under_way():
    run = examined_run()
    run.finish("T1 implement")
    run.edit(replace(run.rules.plan.tasks[0], examine=None))
    run.decide("approve")
    assert run.run().state == "done" and landed_exam(run)


def test_a_revision_does_not_let_work_land_that_was_sealed_without_the_tests():
    run = examined_run()
    for name in ("takebaseline", "T1 implement", "T1 seal", "T1 green", "T1 examine", "T1 seal"):
        run.finish(name)
    run.finish("T1 green", FAIL)
    run.finish("T1 seal")
    assert landed_exam(run) is None
    run.decide("revise", "T1")
    assert run.run({"T1 implement": [disputes(None)]}).state == "done" and landed_exam(run)
