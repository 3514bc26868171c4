"""The free turn that thin tests get."""

import pytest
from msgspec.structs import replace
from support.simulation import FAIL, FLAG, PASS, THIN, Simulation, ended, job, usual, wrote

from planproof.model import steps
from planproof.model.judgement import GateResult, Proof

THIN_BUT_OPTIONAL = steps.Verified(Proof((GateResult("strength", "unchecked", "they miss 5"),), thin=True))


def landed_tree(run):
    return run.steps(steps.Land)[0].candidate.change.tree


def test_the_agent_gets_the_findings_and_its_stronger_tests_land():
    run = Simulation(job("T1"))
    run.run({"T1 green": [THIN]})
    _, second = run.steps(steps.Turn)
    assert (second.phase, second.attempt, second.feedback.gates) == ("implement", 2, THIN.proof.gates)
    assert (run.statuses, run.task("T1").attempts, landed_tree(run)) == (["done"], 2, f"tree-{second.id}")
    assert [step.strengthened for step in run.steps(steps.Verify)] == [False, True]


@pytest.mark.parametrize(("outcome", "status"), [(THIN, "waiting"), (THIN_BUT_OPTIONAL, "done")])
def test_it_is_given_once(outcome, status):
    run = Simulation(job("T1"))
    run.run({"T1 green": [outcome, outcome]})
    assert (run.statuses, len(run.steps(steps.Turn))) == ([status], 2)


def test_a_single_attempt_means_a_single_turn():
    run = Simulation(job("T1"), attempts=1)
    run.run({"T1 green": [THIN]})
    assert (run.statuses, len(run.steps(steps.Turn))) == (["waiting"], 1)


def test_it_is_given_after_the_last_attempt_too():
    run = Simulation(job("T1"), attempts=2)
    run.run({"T1 green": [FAIL, THIN, PASS]})
    assert (run.statuses, run.task("T1").attempts) == (["done"], 3)


def refused(step):
    return steps.SealRefused(step.onto, GateResult("hooks", "fail", "no"), step.work)


@pytest.mark.parametrize(
    "script",
    [
        {"T1 green": [THIN_BUT_OPTIONAL, FAIL, THIN_BUT_OPTIONAL]},
        {"T1 green": [THIN_BUT_OPTIONAL, FLAG, THIN_BUT_OPTIONAL]},
        {"T1 green": [THIN_BUT_OPTIONAL, THIN_BUT_OPTIONAL], "T1 seal": [usual, refused]},
    ],
    ids=["a gate fails", "a gate flags", "a hook refuses"],
)
def test_if_it_breaks_something_the_earlier_work_stands(script):
    run = Simulation(job("T1"))
    run.run(script)
    first, _ = run.steps(steps.Turn)
    assert (run.statuses, landed_tree(run)) == (["done"], f"tree-{first.id}")
    assert "was undone" in run.task("T1").notes[0]


@pytest.mark.parametrize(
    "turn",
    [
        ended("timeout"),
        lambda step: replace(wrote(step, stopped="no way"), work=step.start),
        lambda step: replace(wrote(step, tests_wrong="it is"), work=step.start),
    ],
    ids=["it times out", "the agent gives up", "the agent doubts a frozen test"],
)
def test_a_turn_that_comes_to_nothing_loses_nothing(turn):
    run = Simulation(job("T1", tests="first"))
    run.run({"T1 green": [THIN_BUT_OPTIONAL], "T1 implement": [usual, turn]})
    assert (run.statuses, landed_tree(run)) == (["done"], f"tree-{run.steps(steps.Turn)[1].id}")
