from msgspec.structs import replace
from support.simulation import FAIL, FLAG, Simulation, job, said

from planproof.agents.prompt_builder import review_prompt, turn_prompts
from planproof.changes.fitted_diff import fitted
from planproof.model.judgement import having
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


def test_a_later_reviewer_is_told_what_earlier_rounds_found():
    run = Simulation(job("T1", review="inline"))
    run.run({"T1 green": [FAIL], "T1 lead": [said("revise")]})
    first, second = (
        review_prompt(step, run.state.rules, fitted("", 0), []) for step in run.steps(AskReviewer)
    )
    failure = having("fail", run.task("T1").history[0].gates)[0]
    assert f"Gate {failure.name} (fail)" in first
    assert "too clever" not in first
    assert "The lead reviewer (revise): a.py:1: too clever" in second


def test_a_review_of_a_diff_that_was_cut_is_no_pass():
    def gate(**unseen):
        def approval(step):
            reviewed = said("approve")(step)
            return replace(reviewed, review=replace(reviewed.review, **unseen))

        run = Simulation(job("T1", review="inline"))
        run.run({"T1 lead": [approval]})
        return run.task("T1").gates[-1]

    cut, summarised = gate(cut="shop/tax.py"), gate(summarised="uv.lock")
    assert (cut.result, summarised.result) == ("unchecked", "pass")
    assert "shop/tax.py" in cut.detail
    assert "uv.lock" in summarised.detail


def test_a_message_reaches_the_agent_whole():
    run = Simulation(job("T1", checkpoints="full"))
    run.run()
    message = "".join(f"Point {n}.\n" for n in range(2000))
    run.decide("revise", "T1", message)
    run.run()
    prompt, *_ = turn_prompts(
        run.steps(Turn)[-1], run.state.rules, lessons="", interrupted=False, left_out=()
    )
    assert message in prompt
