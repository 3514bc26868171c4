from support.simulation import FAIL, Simulation, conflict, job

from planproof.model import steps
from planproof.model.config import Config

TWO = Config(test_jobs=2)


def queued(*tasks):
    """Two tasks in line, the second sealed on top of the first."""
    run = Simulation(*tasks, jobs=2, config=TWO, attempts=1)
    for name in ("takebaseline", "A implement", "B implement", "A seal", "B seal"):
        run.finish(name)
    return run


def test_the_longest_chain_starts_first():
    run = Simulation(job("A"), job("B"), job("C"), job("D", depends_on=("C",)), jobs=2)
    assert [step.unit for step in run.start() if isinstance(step, steps.Turn)] == ["C", "A"]


def test_overlapping_scopes_are_kept_apart_and_unscoped_tasks_are_not():
    run = Simulation(job("A", files=("src/",)), job("B", files=("src/b.py",)), job("C"), job("D"), jobs=4)
    assert {step.unit for step in run.start() if isinstance(step, steps.Turn)} == {"A", "C", "D"}


def test_a_task_whose_scope_is_the_whole_repository_runs_alone():
    run = Simulation(job("A", files=(".",)), job("B", files=("src/b.py",)), jobs=2)
    assert [step.unit for step in run.start() if isinstance(step, steps.Turn)] == ["A"]


def test_each_task_is_verified_once_on_top_of_those_ahead_of_it():
    run = queued(job("A"), job("B"))
    first, second = run.due()["A green"], run.due()["B green"]
    assert second.change.base == first.commit
    run.finish("B green")
    assert "B land" not in run.due()
    assert run.run().state == "done"
    assert len(run.steps(steps.Verify)) == 2


def test_a_failure_on_top_of_a_commit_that_does_not_land_costs_nothing():
    run = queued(job("A"), job("B"))
    run.finish("B green", FAIL)
    run.finish("A green", FAIL)
    run.run()
    assert run.statuses == ["failed", "done"]
    assert run.steps(steps.Land)[0].candidate.change.base == "root"


def test_a_failure_on_top_of_a_commit_that_lands_counts():
    run = queued(job("A"), job("B"))
    run.finish("B green", FAIL)
    run.run()
    assert run.statuses == ["done", "failed"]


def test_a_conflict_goes_back_on_the_new_base_and_spends_no_attempt():
    run = Simulation(job("A"), job("B"), jobs=2, attempts=1)
    assert run.run({"B seal": [conflict]}).state == "done"
    again = run.steps(steps.Turn)[-1]
    assert (again.feedback.kind, again.base) == ("conflict", run.task("A").commit)


def test_a_moved_branch_is_verified_again_and_keeps_the_review():
    run = Simulation(job("T1", review="inline"))
    run.run({"T1 land": [steps.BaseMoved("theirs")]})
    assert [step.change.base for step in run.steps(steps.Verify)] == ["root", "theirs"]
    assert len(run.steps(steps.AskReviewer)) == 1


def test_tasks_that_commit_nothing_do_not_push_each_other_out_of_line():
    run = Simulation(job("A", kind="check"), job("B", kind="check"), jobs=2, config=TWO)
    for name in ("A seal", "B seal", "takebaseline"):
        run.finish(name)
    assert set(run.due()) == {"A green", "B green"}
