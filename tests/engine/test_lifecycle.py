from support.simulation import FAIL, FLAG, Simulation, ended, job, said, wrote

from planproof.model import steps
from planproof.model.judgement import Baseline, GateResult, Proof
from planproof.model.steps import AskReviewer, Land, Turn, Verify


def test_a_task_is_written_sealed_verified_reviewed_and_landed_in_that_order():
    run = Simulation(job("T1", tests="first", review="inline"))
    assert run.run().state == "done"
    assert run.names(Turn, steps.Seal, Verify, AskReviewer, Land, steps.Finish) == [
        *("T1 tests", "T1 red", "T1 implement", "T1 seal", "T1 green", "T1 lead", "T1 land", "finish")
    ]


def test_red_tests_that_a_check_objects_to_get_one_free_turn_before_they_are_frozen():
    objection = GateResult("lint", "flag", "a line is too long")
    run = Simulation(job("T1", tests="first"), attempts=1)
    run.run({"T1 red": [steps.Verified(Proof((GateResult("red", "pass"), objection)))] * 2})
    assert (run.statuses, run.names(Turn)) == (["done"], ["T1 tests", "T1 tests", "T1 implement"])
    _, mending, implementing = run.steps(Turn)
    assert mending.feedback.gates == (objection,)
    assert run.steps(Verify)[-1].frozen == implementing.start != mending.start


def test_under_a_released_runs_rules_only_the_gates_wait_for_the_baseline():
    run = Simulation(job("T1"))
    assert set(run.due()) == {"takebaseline", "T1 implement"}
    run.finish("T1 implement")
    run.finish("T1 seal")
    assert set(run.due()) == {"takebaseline"}


def test_a_dead_baseline_halts_the_run_and_is_taken_again_on_resume():
    run = Simulation(job("T1"))
    run.run({"takebaseline": [steps.BaselineTaken(Baseline(2, dead="all fail"))]})
    assert "--accept-baseline" in run.state.halted.mend
    assert not run.steps(Land)
    run.open()
    assert run.run().state == "done"
    assert len({step.evidence_scope for step in run.steps(steps.TakeBaseline)}) == 2


def test_the_next_attempt_gets_the_evidence_the_work_and_the_conversation():
    run = Simulation(job("T1"))
    run.run({"T1 green": [FAIL]})
    first, second = run.steps(Turn)
    assert (second.attempt, second.feedback.gates, second.conversation.id) == (2, FAIL.proof.gates, "c1")
    assert second.start.tree == f"tree-{first.id}"


def test_attempts_are_bounded_and_the_bound_survives_a_resume():
    run = Simulation(job("T1"))
    for _ in range(3):
        run.finish("T1 implement", ended("failed"))
        run.open()
    assert (run.run().state, len(run.steps(Turn))) == ("failed", 3)


def test_a_landed_task_is_never_dispatched_again():
    run = Simulation(job("T1"))
    run.run()
    run.open()
    assert run.due() == {}
    assert run.decide("retry", "T1")


def test_a_failure_blocks_its_dependents_but_not_those_that_only_follow():
    run = Simulation(
        job("A"), job("B", depends_on=("A",)), job("C", depends_on=("B",)), job("D", after=("C",))
    )
    assert run.run({"A green": [FAIL] * 3}).exit_code == 1
    assert run.statuses == ["failed", "blocked", "blocked", "done"]
    run.decide("retry", "A")
    assert run.run().exit_code == 0


def test_three_failures_in_a_row_end_the_run():
    run = Simulation(*(job(id) for id in "ABCD"), attempts=1)
    result = run.run({f"{id} green": [FAIL] for id in "ABC"})
    assert run.statuses == ["failed", "failed", "failed", "pending"]
    assert "No further" in result.reason


def test_giving_up_ends_the_task_at_once():
    run = Simulation(job("T1"))
    run.run({"T1 implement": [lambda step: wrote(step, stopped="the spec contradicts itself")]})
    assert "contradicts" in run.task("T1").reason
    assert not run.steps(Verify)


def test_a_run_command_gets_one_attempt_and_no_agent():
    run = Simulation(job("T1", run="make"))
    assert run.run({"T1 green": [FAIL]}).state == "failed"
    assert [step.agent for step in run.steps(Turn)] == [None]


def test_going_back_to_red_spends_an_attempt_and_is_flagged():
    run = Simulation(job("T1", tests="first"))
    run.run({"T1 implement": [lambda step: wrote(step, tests_wrong="it expects 3")]})
    assert run.names(Turn) == ["T1 tests", "T1 implement", "T1 tests", "T1 implement"]
    assert "it expects 3" in run.task("T1").question.text


def test_tests_that_already_pass_can_end_a_task():
    green = steps.Verified(Proof((GateResult("red", "fail"),), already_green=True))
    run = Simulation(job("T1", tests="first"), early_green_stops=True)
    run.run({"T1 red": [green]})
    assert run.names(Turn) == ["T1 tests"]
    assert "may exist" in run.task("T1").reason


def test_what_a_selfcheck_changes_is_verified_again_and_what_it_leaves_is_not():
    changed, untouched = (Simulation(job("T1"), selfcheck=True) for _ in range(2))
    changed.run()
    untouched.run({"T1 selfcheck": [ended("finished")]})
    assert (len(changed.steps(Verify)), len(untouched.steps(Verify))) == (2, 1)


def test_a_mistake_that_recurs_gets_one_lessons_turn():
    run = Simulation(job("A"), job("B"), job("C"), lessons="docs/lessons.md")
    run.run({"A green": [FAIL], "B green": [FAIL]})
    (turn,) = [step for step in run.steps(Turn) if step.phase == "lessons"]
    assert turn.unit == "B"
    assert "t::a fails" in turn.feedback.text


def test_a_flag_waits_for_a_person_while_other_tasks_go_on():
    run = Simulation(job("A"), job("B", depends_on=("A",)), job("C", after=("B",)))
    assert run.run({"A green": [FLAG]}).exit_code == 3
    assert run.statuses == ["waiting", "pending", "done"]
    run.decide("approve", "A")
    assert run.run({"A green": [FLAG]}).exit_code == 0, "a clean rebase keeps the approval"
    assert run.names(Verify).count("A green") == 2


def test_a_checkpoint_of_an_ordered_workflow_stops_everything():
    run = Simulation(job("A", checkpoints="full"), job("B", after=("A",)), ordered=True)
    run.run()
    assert run.statuses == ["waiting", "pending"]


def test_an_approval_holds_only_for_the_tree_that_was_shown():
    run = Simulation(job("T1", checkpoints="full", review="inline"))
    run.run()
    shown = run.task("T1").question.token
    run.decide("approve", "T1")
    run.run({"T1 lead": [said("revise")]})
    assert run.statuses == ["waiting"]
    assert run.decide("approve", "T1", token=shown)
    assert run.run().exit_code == 3


def test_revising_red_tests_writes_and_shows_them_again():
    run = Simulation(job("T1", tests="first", checkpoints="spec"))
    run.run()
    run.decide("revise", "T1", "cover zero too")
    run.run()
    assert run.names(Turn) == ["T1 tests"] * 2
    assert run.steps(Turn)[1].feedback.text == "cover zero too"
    assert run.task("T1").question.kind == "tests"


def test_the_outcome_of_a_step_that_is_no_longer_due_is_ignored():
    run = Simulation(job("T1"))
    run.start()
    turn = run.due()["T1 implement"]
    run.decide("retry", "T1")
    run.finish(turn)
    assert run.due()["T1 implement"].start is None
    assert run.task("T1").usage.tokens == 15, "but it was paid for"


def test_accepted_work_lands_and_its_failures_are_known_to_the_final_gate():
    run = Simulation(job("T1", review="inline"), attempts=1)
    run.run({"T1 green": [FAIL]})
    run.decide("accept", "T1", "known bug")
    run.run({"T1 green": [FAIL]})
    assert (run.task("T1").status, run.task("T1").overridden) == ("done", "known bug")
    assert run.steps(steps.Seal)[-1].overridden
    assert run.steps(steps.Finish)[0].known_failing == ("t::a",)


def test_a_skip_blocks_stated_dependencies_but_not_implied_ones():
    stated, implied = (
        Simulation(job("A"), job("B", depends_on=("A",)), implied_order=i) for i in (False, True)
    )
    for run in (stated, implied):
        run.decide("skip", "A")
        run.run()
    assert (stated.statuses, implied.statuses) == (["skipped", "blocked"], ["skipped", "done"])


def test_one_at_a_time_takes_the_first_task_that_can_start():
    run = Simulation(job("A", depends_on=("B",)), job("B"), job("C"), one_at_a_time=True)
    assert (run.run().exit_code, run.statuses) == (0, ["pending", "done", "pending"])
    run.open()
    run.run()
    assert run.statuses == ["done", "done", "pending"]


def test_a_failed_final_gate_fails_the_run_and_is_tried_again_on_resume():
    run = Simulation(job("T1"))
    assert run.run({"finish": [FAIL]}).exit_code == 1
    run.open()
    assert run.run().exit_code == 0


def test_a_stop_before_the_final_gate_is_no_success():
    run = Simulation(job("T1"))
    for name in ("takebaseline", "T1 implement", "T1 seal", "T1 green", "T1 land"):
        run.finish(name)
    run.decide("stop")
    assert run.run().exit_code == 3


def test_one_at_a_time_does_not_go_on_to_another_task_after_a_kill_before_the_write_back():
    run = Simulation(job("A"), job("B"), one_at_a_time=True)
    run.run()
    run.edit(job("A", status="running"), job("B"))
    run.decide("approve")
    assert (run.run().exit_code, run.statuses) == (0, ["done", "pending"])
