from support.simulation import FAIL, Simulation, job, wrote

from planproof.model.steps import Land, Turn, Verify


def test_an_edited_plan_keeps_its_finished_tasks_though_they_are_renumbered():
    run = Simulation(job("1", title="Add tax"))
    run.run()
    run.edit(job("1", title="Add a cart"), job("2", title="Add tax"))
    assert run.statuses == ["pending", "done"]
    assert run.result().question
    assert not run.due()


def test_a_new_task_of_an_old_title_on_other_files_is_still_to_do():
    run = Simulation(job("1", title="Share the fixture", files=("a.py",)))
    run.run()
    run.edit(job("2", title="Share the fixture", files=("b.py",)))
    assert run.statuses == ["pending"]


def test_a_reworded_title_is_the_same_task():
    run = Simulation(job("1", title="Add tax", text="Twenty percent."))
    run.run()
    run.edit(job("1", title="Add VAT", text="Twenty percent."))
    assert run.statuses == ["done"]


def test_editing_a_failed_task_gives_it_new_attempts_and_editing_another_does_not():
    run = Simulation(job("A"), job("B"), attempts=1)
    run.run({"A green": [FAIL], "B green": [FAIL]})
    run.edit(job("A", text="More clearly."), job("B"))
    assert run.statuses == ["pending", "failed"]


def test_a_task_whose_commit_was_taken_off_the_branch_is_to_be_done_again():
    run = Simulation(job("A"), job("B"))
    run.run()
    run.trailers.pop()
    run.open()
    assert run.statuses == ["done", "pending"]


def test_a_phase_has_a_turn_for_each_task_and_one_verification():
    tasks = [job("A", phase="1"), job("B", phase="1"), job("C", phase="1", kind="check"), job("D", phase="2")]
    run = Simulation(*tasks, batch="phase")
    run.run()
    assert run.names(Turn, Verify) == ["A implement", "B implement", "A green", "D implement", "D green"]
    assert run.task("B").commit == run.task("A").commit != run.task("D").commit


def test_failing_tests_land_with_the_later_task_that_makes_them_pass():
    red = job("A", kind="red", hints=("tests/test_tax.py",))
    run = Simulation(red, job("B", hints=("cart.py",)), job("C", hints=("tax.py",)), job("D"))
    run.run()
    assert run.names(Land) == ["A land", "D land"]
    assert run.task("A").lands_with == ("B", "C")
    assert run.steps(Verify)[0].frozen.tree == f"tree-{run.steps(Turn)[0].id}"


def test_a_manual_task_waits_and_a_check_needs_no_agent():
    run = Simulation(job("A", kind="check"), job("B", kind="manual", after=("A",)))
    run.run()
    assert run.statuses == ["done", "waiting"]
    run.decide("approve", "B")
    assert run.run().state == "done"
    assert not run.steps(Turn)


def test_skipping_one_task_of_a_phase_leaves_the_others_to_do():
    run = Simulation(*(job(id, phase="1") for id in "ABC"), batch="phase")
    run.decide("skip", "B")
    run.run()
    assert run.statuses == ["done", "skipped", "done"]
    assert len(run.steps(Land)) == 1


def test_a_task_that_comes_to_stand_inside_a_failed_group_splits_it():
    run = Simulation(*chain("A", "B", "C", phase="1"), batch="phase", attempts=1, implied_order=True)
    run.decide("skip", "B")
    run.run({"A green": [FAIL]})
    run.decide("retry", "B")
    assert run.run().state == "done"


def chain(*ids, **fields):
    return [job(id, depends_on=ids[:n][-1:], **fields) for n, id in enumerate(ids)]


def test_the_next_features_plan_inherits_nothing_from_the_last():
    run = Simulation(job("1", title="Add tax"), job("2", title="Update the docs", text="On tax."))
    run.run()
    run.edit(
        job("1", title="Update the docs", text="On shipping."), job("2", title="Ship it", text="On tax.")
    )
    assert run.statuses == ["pending", "pending"]


def test_work_under_way_waits_for_a_dependency_that_was_taken_off_the_branch():
    run = Simulation(job("A"), job("B", depends_on=("A",), checkpoints="full"))
    run.run()
    run.decide("approve", "B")
    run.trailers.pop()
    run.open()
    run.run()
    assert run.names(Land) == ["A land", "A land", "B land"]


def test_resuming_without_the_flag_does_not_answer_a_checkpoint():
    run = Simulation(job("A", checkpoints="spec"))
    run.run()
    run.edit(job("A"))
    run.decide("approve")
    assert run.run().exit_code == 3
    assert run.task("A").question.kind == "complete"


def test_a_group_with_a_task_that_had_no_turn_is_revised_rather_than_accepted():
    run = Simulation(job("A", phase="1"), job("B", phase="1"), batch="phase")
    run.run({"A implement": [lambda step: wrote(step, stopped="no")]})
    assert "B" in run.decide("accept", "A").cause
    run.decide("revise", "A")
    assert run.run().state == "done"
    assert run.names(Turn) == ["A implement", "A implement", "B implement"]


def test_a_task_that_its_files_call_blocked_runs_only_when_named():
    run = Simulation(job("A", status="blocked"), job("B"))
    run.run()
    assert run.statuses == ["pending", "done"]
    run.open(only=("A",))
    assert run.run().state == "done"
    assert run.statuses == ["done", "done"]


def test_an_approved_manual_task_stays_approved_when_the_plan_is_pinned_again():
    run = Simulation(job("T1", kind="manual"))
    run.decide("approve", "T1")
    run.edit(job("T1", kind="manual"), job("T2"))
    run.decide("approve")
    assert run.run().state == "done"
