import random

import pytest
from msgspec.structs import replace
from support.simulation import FAIL, FLAG, PASS, Simulation, ended, job, name_of, said, usual

from planproof.engine.fold import fold
from planproof.engine.results import Results
from planproof.engine.scheduling.agenda import agenda
from planproof.engine.state import State
from planproof.model import steps
from planproof.model.config import Config
from planproof.model.judgement import GateResult

TWO = Config(test_jobs=2)


def conflict(step):
    work = steps.Change(step.onto, f"marked-{step.id}", f"marked-{step.id}")
    return steps.SealRefused(step.onto, GateResult("merge", "fail"), work, conflict=True)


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
    assert run.run().state == "done" and len(run.steps(steps.Verify)) == 2


def test_a_failure_on_top_of_a_commit_that_does_not_land_costs_nothing():
    run = queued(job("A"), job("B"))
    run.finish("B green", FAIL)
    run.finish("A green", FAIL)
    run.run()
    assert run.statuses == ["failed", "done"] and run.steps(steps.Land)[0].candidate.change.base == "root"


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


def _any_outcome(dice, step):
    options = {
        steps.Turn: [ended("failed"), ended("limited")],
        steps.Verify: [FAIL, FLAG],
        steps.AskReviewer: [
            said("revise"),
            said("block"),
            steps.Reviewed(steps.Reply("finished"), unreadable="?"),
        ],
        steps.Seal: [conflict]
        if getattr(step, "work", None) and step.work.base != getattr(step, "onto", "")
        else [],
    }.get(type(step))
    return dice.choice(options) if options and dice.random() < 0.25 else usual


def _any_plan(dice):
    for n in range(dice.randint(1, 7)):
        yield job(
            f"T{n}",
            kind=dice.choice(["change"] * 5 + ["red", "check", "manual"]),
            phase=str(n // 3),
            depends_on=tuple(f"T{m}" for m in range(n) if dice.random() < 0.2),
            after=(f"T{n - 1}",) if n and dice.random() < 0.3 else (),
            tests=dice.choice(["first", "optional"]),
            review=dice.choice(["none", "flagged", "inline", "parallel"]),
            checkpoints=dice.choice(["none", "none", "spec", "full"]),
        )


def _any_edit(dice, tasks):
    """A new task somewhere, which the one after it depends on."""
    at, new = dice.randrange(len(tasks)), f"N{len(tasks)}"
    added = job(new, phase=tasks[at].phase, depends_on=tuple(task.id for task in tasks[:at][-1:]))
    return *tasks[:at], added, replace(tasks[at], depends_on=(*tasks[at].depends_on, new)), *tasks[at + 1 :]


@pytest.mark.parametrize("seed", range(150))
def test_whatever_happens_only_proven_commits_land_and_the_run_ends(seed):
    dice = random.Random(seed)
    switches = {
        name: dice.random() < 0.3 for name in ("selfcheck", "follow_ups", "block_waits", "implied_order")
    }
    sizes = {"jobs": dice.randint(1, 4), "config": Config(test_jobs=dice.randint(1, 3))}
    run = Simulation(*_any_plan(dice), batch=dice.choice(["task", "phase"]), **sizes, **switches)
    proven, landed = set(), []
    for _ in range(2000):
        due = run.start()
        waiting = [task.id for task in run.result().tasks if task.question]
        if not (due or waiting):
            break
        if dice.random() < 0.02:
            run.open()
        elif dice.random() < 0.01:
            run.edit(*_any_edit(dice, run.rules.plan.tasks))
            run.decide("approve")
        elif dice.random() < 0.03:
            run.decide(
                dice.choice(["skip", "retry", "revise", "accept"]), dice.choice(list(run.state.by_task))
            )
        elif waiting and (not due or dice.random() < 0.3):
            assert run.decide("approve", dice.choice(waiting)) is None
        else:
            step = next((step for step in due if isinstance(step, steps.Land)), dice.choice(due))
            outcome = _any_outcome(dice, step)
            if isinstance(step, steps.Verify) and (outcome is not FAIL or step.thorough):
                proven.add(step.commit)
            if isinstance(step, steps.Land):
                assert step.candidate.change.base == run.state.tip and step.candidate.commit in proven
                landed.append(name_of(step))
            run.finish(step, PASS if isinstance(step, steps.Verify) and outcome is usual else outcome)
    else:
        pytest.fail("it never ends")
    assert "running" not in run.statuses and len(landed) == len(set(landed))
    assert "pending" not in run.statuses or run.state.failures_in_a_row >= 3
    replayed = State()
    for entry in run.entries:
        fold(replayed, entry)
    assert Results().of(replayed, agenda(replayed), live=False) == run.result()


def test_tasks_that_commit_nothing_do_not_push_each_other_out_of_line():
    run = Simulation(job("A", kind="check"), job("B", kind="check"), jobs=2, config=TWO)
    for name in ("A seal", "B seal", "takebaseline"):
        run.finish(name)
    assert set(run.due()) == {"A green", "B green"}
