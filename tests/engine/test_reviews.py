from msgspec.structs import replace
from support.simulation import FAIL, FLAG, Simulation, job, said

from planproof.model.steps import AskReviewer, Reply, Reviewed, Turn, Verify

PROSE = Reviewed(Reply("finished"), unreadable="no JSON")
CRASH = Reviewed(Reply("failed"), unreadable="it exited 1")


def test_no_reviewer_sees_or_overrules_a_failed_gate():
    run = Simulation(job("T1", review="inline"), attempts=1)
    assert run.run({"T1 green": [FAIL]}).state == "failed"
    assert not run.steps(AskReviewer)


def test_flagged_mode_asks_only_about_flags_and_an_approval_settles_them():
    run = Simulation(job("A", review="flagged"), job("B", review="flagged"))
    assert run.run({"B green": [FLAG]}).state == "done"
    assert run.names(AskReviewer) == ["B lead"]


def test_an_agent_that_reviews_its_own_work_settles_no_flag():
    def own(step):
        reviewed = said("approve")(step)
        return replace(reviewed, review=replace(reviewed.review, independent=False))

    run = Simulation(job("T1", review="inline"))
    run.run({"T1 green": [FLAG], "T1 lead": [own]})
    assert run.task("T1").question.kind == "flag"


def test_revision_rounds_are_bounded():
    run = Simulation(job("T1", review="inline"))
    assert run.run({"T1 lead": [said("revise")] * 9}).state == "failed"
    assert [step.attempt for step in run.steps(AskReviewer)] == [1, 2, 3]
    assert run.steps(Turn)[1].feedback.findings[0].text == "too clever"


def test_an_unreadable_answer_is_asked_for_again_and_then_waits():
    run = Simulation(job("T1", review="inline"))
    run.run({"T1 lead": [PROSE] * 9})
    assert [step.unreadable for step in run.steps(AskReviewer)] == ["", "no JSON"]
    run.decide("approve", "T1")
    assert run.run().state == "done"
    assert run.task("T1").gates[-1].result == "flag"


def test_a_block_fails_the_task_or_waits_as_the_workflow_says():
    for waits, status in ((False, "failed"), (True, "waiting")):
        run = Simulation(job("T1", review="inline"), block_waits=waits)
        run.run({"T1 lead": [said("block")]})
        assert run.statuses == [status]
        assert "too clever" in run.task("T1").reason


def test_four_reviewers_are_due_at_once_and_one_stands_in_if_they_cannot_run():
    run = Simulation(job("T1", review="parallel"))
    for name in ("takebaseline", "T1 implement", "T1 seal", "T1 green"):
        run.finish(name)
    assert set(run.due()) == {"T1 spec", "T1 tracing", "T1 smell", "T1 hazard"}
    assert run.run({"T1 spec": [CRASH] * 9}).state == "done"
    assert run.names(AskReviewer)[-1] == "T1 lead"


def test_smells_are_fixed_with_no_new_checkpoint_and_other_findings_are_follow_ups():
    run = Simulation(job("T1", review="parallel", checkpoints="full"), follow_ups=True, attempts=1)
    run.run()
    run.decide("approve", "T1")
    result = run.run({"T1 smell": [said("revise", "twice")], "T1 hazard": [said("revise", "unbounded")]})
    assert (result.state, len(run.steps(Verify))) == ("done", 2)
    assert [finding.text for finding in run.steps(Turn)[1].feedback.findings] == ["twice"]
    assert [finding.text for finding in run.task("T1").follow_ups] == ["hazard: unbounded"]
