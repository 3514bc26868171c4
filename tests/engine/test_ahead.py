"""With `ahead`, a task is written on the candidate of the one before it."""

import pytest
from support.simulation import FAIL, Simulation, job, said, wrote

from planproof.model import steps
from planproof.model.config import Config


def chain(length=2, first=None, rest=None, **policy):
    """A run whose first task has been sealed, and is being verified."""
    later = [job(f"T{n}", depends_on=(f"T{n - 1}",), **rest or {}) for n in range(2, length + 1)]
    run = Simulation(job("T1", **first or {}), *later, config=Config(test_jobs=3), ahead=True, **policy)
    for name in ("takebaseline", "T1 implement", "T1 seal"):
        run.finish(name)
    run.start()
    return run


def test_the_next_turn_starts_on_the_candidate_and_lands_after_it():
    run = chain()
    turn = run.due()["T2 implement"]
    assert (turn.base, turn.ahead_of) == (run.due()["T1 green"].commit, ("T1",))
    for name in ("T2 implement", "T2 seal", "T2 green"):
        run.finish(name)
    assert list(run.due()) == ["T1 green"]
    assert run.run().state == "done"
    assert run.names(steps.Land) == ["T1 land", "T2 land"]
    assert run.names(steps.Verify) == ["T2 green", "T1 green"]


def test_finished_work_moves_onto_a_mend_with_no_turn():
    run = chain()
    run.finish("T2 implement")
    run.finish("T1 green", FAIL)
    assert run.run().state == "done"
    assert run.names(steps.Turn) == ["T1 implement", "T2 implement", "T1 implement"]
    assert run.task("T2").wasted_turns == 0


@pytest.mark.parametrize(("conflict", "turns", "wasted"), [(False, 1, 0), (True, 2, 1)])
def test_unfinished_work_is_rebased_or_starts_over(conflict, turns, wasted):
    run = chain(rest={"tests": "first"})
    run.finish("T2 tests")
    assert "T2 red" not in run.due(), "any test may fail on a base that is not proven"
    run.finish("T1 green", FAIL)
    run.run({"T2 rebase": [steps.Rebased(conflict=True)] * conflict})
    assert run.statuses == ["done", "done"]
    assert (run.names(steps.Turn).count("T2 tests"), run.task("T2").wasted_turns) == (turns, wasted)


def test_work_on_a_task_that_fails_is_given_up_and_counted():
    run = chain(3, first={"review": "inline"})
    for name in ("T2 implement", "T2 seal", "T2 green", "T1 green"):
        run.finish(name)
    run.run({"T1 lead": [said("block")]})
    assert run.statuses == ["failed", "blocked", "blocked"] and not run.steps(steps.Land)
    assert [run.task(id).wasted_turns for id in ("T1", "T2", "T3")] == [0, 1, 1]
    assert "refs/planproof/attempts/" in run.task("T2").notes[0]


def test_a_task_that_gives_up_on_work_that_is_then_mended_gets_another_chance():
    run = chain()
    run.finish("T2 implement", lambda step: wrote(step, stopped="T1 is broken"))
    assert run.statuses == ["running", "running"]
    run.run({"T1 green": [FAIL]})
    assert run.statuses == ["done", "done"]


def test_a_task_that_gives_up_on_work_that_lands_has_failed():
    run = chain()
    run.finish("T2 implement", lambda step: wrote(step, stopped="no way"))
    run.run()
    assert run.statuses == ["done", "failed"] and run.task("T2").wasted_turns == 0


def test_a_failure_on_the_mend_costs_no_attempt():
    run = chain(attempts=1, first={"review": "inline"})
    run.finish("T2 implement")
    run.decide("revise", "T1")
    run.run({"T2 green": [FAIL]})
    assert run.statuses == ["done", "done"]


def test_it_goes_only_two_candidates_ahead():
    run = chain(4)
    for name in ("T2 implement", "T2 seal", "T3 implement", "T3 seal"):
        run.finish(name)
    assert sorted(run.due()) == ["T1 green", "T2 green", "T3 green"]


@pytest.mark.parametrize(
    ("first", "rest"),
    [({"checkpoints": "full"}, {}), ({"checkpoints": "spec"}, {}), ({}, {"run": "make migrate"})],
)
def test_it_neither_passes_a_checkpoint_nor_runs_a_command_early(first, rest):
    assert list(chain(first=first, rest=rest).due()) == ["T1 green"]
