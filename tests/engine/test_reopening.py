"""`revise` on a task that has landed."""

from msgspec.structs import replace
from support.simulation import FAIL, FLAG, Simulation, job

from planproof.model import events, steps


def revised(*tasks, **policy):
    run = Simulation(*tasks, **policy)
    run.run()
    first = run.task(tasks[0].id).commit
    run.performed.clear()
    assert run.decide("revise", tasks[0].id, "Rename it.") is None
    return run, first


def test_it_makes_a_further_commit_with_no_tests_turn_or_examiner_and_the_final_gate_runs_again():
    run, first = revised(job("A", tests="first", examine=True, review="inline"), job("B", depends_on=("A",)))
    assert (run.statuses, run.task("A").commits) == (["running", "done"], (first,))
    assert run.run().state == "done"
    assert run.names(object) == ["A implement", "A seal", "A green", "A lead", "A land", "finish"]
    assert run.task("A").commits == (first, run.state.tip)
    (verify,), (review,) = run.steps(steps.Verify), run.steps(steps.AskReviewer)
    assert (verify.task.tests, verify.in_scope) == ("optional", ((f"{first}^", first),))
    assert "Rename it." in review.task.text


def test_the_remark_outlasts_a_retry_and_a_ticked_plan_and_a_batch_stays_whole():
    tasks = job("A", phase="1"), job("B", phase="1")
    run, first = revised(*tasks, batch="phase", attempts=1)
    assert run.run({"A green": [FAIL]}).state == "failed"
    run.decide("retry", "B")
    run.edit(*(replace(task, status="done") for task in tasks))
    run.decide("approve")
    assert run.run().state == "done" and run.task("B").commits == (first, run.state.tip)
    assert ["Rename it." in turn.task.text for turn in run.steps(steps.Turn)] == [True, True]


def test_skipping_it_leaves_the_task_done_as_it_was():
    run, first = revised(job("A"), attempts=1)
    run.run({"A green": [FAIL]})
    run.decide("skip", "A")
    assert run.run().state == "done"
    assert (run.task("A").commit, run.task("A").gates[0].result) == (first, "pass")


def test_a_further_commit_does_not_hide_what_was_overridden_or_flagged_before():
    run = Simulation(job("A"), job("B"), attempts=1)
    run.run({"A green": [FAIL], "B green": [FLAG]})
    run.decide("accept", "A", "It is the test that is wrong.")
    run.decide("approve", "B")
    run.run()
    for id in "AB":
        run.decide("revise", id)
    assert run.run().state == "done"
    assert run.task("A").overridden == "It is the test that is wrong."
    assert [gate.name for gate in run.task("B").gates if gate.result == "flag"] == ["old-tests"]


def test_a_released_journal_still_ignores_it():
    run = Simulation(job("A"))
    run.run()
    run.append(events.Decided("revise", "A", "Too late."))
    assert run.statuses == ["done"]
