"""Random plans, policies, outcomes and decisions."""

import random
from dataclasses import replace as replace_fields

import pytest
from msgspec.structs import asdict, replace
from support.simulation import (
    EXAM_A,
    EXAM_B,
    FAIL,
    FLAG,
    THIN,
    Simulation,
    SyncSimulation,
    conflict,
    ended,
    exam_fails,
    exam_unusable,
    job,
    said,
    usual,
    wrote,
)

from planproof.engine.fold import fold
from planproof.engine.lifecycle import UnitStage
from planproof.engine.results import Results
from planproof.engine.scheduling.agenda import agenda
from planproof.engine.scheduling.ahead import MOST_AHEAD
from planproof.engine.scheduling.readiness import given_up
from planproof.engine.state import State
from planproof.engine.survey import Survey
from planproof.model import events, steps
from planproof.model.config import Config
from planproof.model.judgement import GateResult, Proof, having
from planproof.model.policy import Policy

SWITCHES = [name for name, default in asdict(Policy()).items() if default is False]
ALREADY_GREEN = steps.Verified(Proof((GateResult("new-tests", "flag", "they pass"),), already_green=True))


def any_policy(dice):
    return {name: dice.random() < 0.3 for name in SWITCHES} | {
        "land": dice.choice(["branch", "current"]),
        "batch": dice.choice(["task", "phase"]),
        "ahead": dice.random() < 0.5,
        "jobs": dice.randint(1, 4),
        "attempts": dice.randint(1, 3),
        "failures_in_a_row": dice.choice([None, 1, 3]),
        "lessons": dice.choice([None, "lessons.md"]),
    }


def any_plan(dice):
    kinds = [dice.choice(["change"] * 5 + ["red", "check", "manual"]) for _ in range(dice.randint(1, 7))]
    if dice.random() < 0.3:
        kinds = ["setup", *kinds, "acceptance"]
    for n, kind in enumerate(kinds):
        yield job(
            f"T{n}",
            kind=kind,
            phase=str(n // 3),
            depends_on=tuple(f"T{m}" for m in range(n) if dice.random() < 0.2),
            after=(f"T{n - 1}",) if n and dice.random() < 0.3 else (),
            tests=dice.choice(["first", "optional"]),
            review=dice.choice(["none", "flagged", "inline", "parallel"]),
            checkpoints=dice.choice(["none", "none", "spec", "full"]),
            examine=dice.random() < 0.5,
        )


def any_edit(dice, tasks):
    """A new task somewhere, which the one after it depends on, or a new scope for a task."""
    at, new = dice.randrange(len(tasks)), f"N{len(tasks)}"
    if dice.random() < 0.5:
        return *tasks[:at], replace(tasks[at], files=(f"{dice.random()}.py",)), *tasks[at + 1 :]
    added = job(new, phase=tasks[at].phase, depends_on=tuple(task.id for task in tasks[:at][-1:]))
    return *tasks[:at], added, replace(tasks[at], depends_on=(*tasks[at].depends_on, new)), *tasks[at + 1 :]


def any_outcome(dice, step):
    if dice.random() > 0.3:
        return usual
    match step:
        case steps.Turn(phase="examine"):
            nothing = steps.TurnEnded(steps.Reply("finished"))
            options = [ended("failed"), ended("limited"), nothing, replace(nothing, not_taken=("a.py",))]
        case steps.Verify(exam=exam) if exam and dice.random() < 0.7:
            tests = [test for test in (EXAM_A, EXAM_B) if not exam.leaves_out(test)]
            options = [FAIL, *map(exam_fails, tests), *map(exam_fails, tests), *map(exam_unusable, tests)]
        case steps.Turn(exam=exam) if exam and dice.random() < 0.5:
            options = [wrote(step, tests_wrong="it asks for too much")]
        case steps.Turn():
            unchanged = steps.TurnEnded(steps.Reply("finished"), step.start)
            doubts = replace(unchanged, tests_wrong="it tests the opposite")
            options = [ended("failed"), ended("limited"), unchanged, doubts, wrote(step, stopped="no way")]
        case steps.Verify():
            options = [FAIL, FLAG, ALREADY_GREEN, THIN]
        case steps.AskReviewer():
            options = [said("revise"), said("block"), steps.Reviewed(steps.Reply("finished"), unreadable="?")]
        case steps.Rebase():
            options = [steps.Rebased(conflict=True)]
        case steps.Seal() if step.work and step.work.base != step.onto:
            options = [conflict]
        case steps.Seal():
            options = [steps.SealRefused(step.onto, GateResult("hooks", "fail"), step.work)]
        case _:
            options = [usual]
    return dice.choice(options)


def check_stage(progress):
    """A unit holds what its stage says that it does."""
    proof = progress.proof
    has_turn = progress.stage in (UnitStage.WRITING, UnitStage.SHOWING_RED)
    assert has_turn == bool(progress.work.next_turn)
    assert not (progress.work.thin_work and progress.stage is UnitStage.PROVEN)
    if not has_turn and progress.stage not in (UnitStage.CHECKING_RED, UnitStage.EXAMINING):
        assert (progress.stage is UnitStage.SEALING) == (not proof.candidate and not proof.refusal)
        assert (progress.stage is UnitStage.REJECTED) == bool(proof.refusal or proof.failed)
        assert (progress.stage is UnitStage.PROVEN) == bool(proof.current and not proof.failed)


def finish(run, step, outcome):
    """Whatever comes of strengthening thin tests, it costs no attempt and fails no task."""
    strengthening = {
        unit: unit.progress.work.failures.total() for unit in run.state.active if unit.progress.work.thin_work
    }
    run.finish(step, outcome)
    for unit, failures in strengthening.items():
        assert run.state.rules.policy.attempts > 1
        assert (unit.status, unit.progress.work.failures.total()) == ("active", failures)


def check_exam(unit, seal):
    """What lands was examined if it had to be, and was sealed with the tests that are in force."""
    progress, exam = unit.progress, unit.progress.exam
    if unit.task.examine and unit.kind.is_examined and progress.work.change and not progress.proof.overridden:
        assert exam.is_written
    assert not exam.suspected and bool(seal.exam) == bool(exam.tests)
    assert not exam.tests or seal.exam.disputed == exam.tests.disputed


def check_ahead(run, due, built_on):
    """Turns go only so far ahead, and what lands was built only on work that has landed."""
    for step in due:
        unit = run.state.by_task.get(getattr(step, "unit", None))
        if isinstance(step, steps.Turn) and step.generation == unit.generation:
            assert len(step.ahead_of) <= MOST_AHEAD
            below = [run.state.by_task[id] for id in step.ahead_of]
            built_on += [(unit.progress, other, len(other.earlier)) for other in below]
        if isinstance(step, steps.Land):
            for progress, other, commits in built_on:
                assert progress is not unit.progress or other.status == "done" or len(other.earlier) > commits


def check_survey(run, results):
    """Following the changes gives what looking at every unit gives."""
    due = agenda(run.state)
    followed = results.of(run.state, due, live=False)
    afresh = replace_fields(run.state, changed=[], survey=Survey())
    assert agenda(afresh) == due
    assert Results().of(afresh, agenda(afresh), live=False) == followed
    return followed


def any_run(dice):
    return Simulation(*any_plan(dice), config=Config(test_jobs=dice.randint(1, 3)), **any_policy(dice))


def play(dice, run, stop_after=None):
    """Take a run or a sync to its end, checking each landing."""
    proven, sealed, landed, built_on, results = run.proven, run.sealed, set(), [], Results()
    for round in range(2000):
        due, result = run.start(), check_survey(run, results)
        check_ahead(run, due, built_on)
        for unit in run.state.active:
            check_stage(unit.progress)
        waiting = [task.id for task in (*result.tasks, *result.own_tasks) if task.question]
        if not (due or waiting) or round == stop_after:
            return run
        if dice.random() < 0.02:
            run.open()
        elif dice.random() < 0.01:
            run.edit(*any_edit(dice, run.rules.plan.tasks))
            run.decide("approve")
        elif dice.random() < 0.005:
            run.decide("stop")
            run.open()
        elif dice.random() < 0.03:
            decision = dice.choice(["skip", "retry", "revise", "accept"])
            run.decide(decision, dice.choice(list(run.state.by_task)))
        elif waiting and (not due or dice.random() < 0.3):
            assert run.decide("approve", dice.choice(waiting)) is None
        else:
            step = next((step for step in due if isinstance(step, steps.Land)), dice.choice(due))
            outcome = any_outcome(dice, step)
            outcome = outcome(step) if callable(outcome) else outcome
            if isinstance(step, steps.Verify) and (step.thorough or not having("fail", outcome.proof.gates)):
                proven.add(step.commit)
            if isinstance(outcome, steps.Sealed):
                sealed[outcome.candidate.commit] = step
            if isinstance(step, steps.Land):
                assert step.candidate.change.base == run.state.tip
                assert step.candidate.commit in proven
                unit = run.state.by_task[step.unit]
                assert (unit, len(unit.earlier)) not in landed
                check_exam(unit, sealed[step.candidate.commit])
                landed.add((unit, len(unit.earlier)))
            finish(run, step, outcome)
    pytest.fail("it never ends")


@pytest.mark.parametrize("seed", range(150))
def test_whatever_happens_only_proven_commits_land_and_the_run_ends(seed):
    dice = random.Random(seed)
    check_end(play(dice, any_run(dice)))


def check_end(run):
    asked_for = {run.task(id).status for id in run.state.selected}
    assert "running" not in asked_for
    assert "pending" not in asked_for or given_up(run.state)
    replayed = State()
    for entry in run.entries:
        fold(replayed, entry)
    assert Results().of(replayed, agenda(replayed), live=False) == run.result()


def with_commits(dice):
    """A run that has landed something, and may be in the middle of more."""
    while not (run := play(dice, any_run(dice), dice.choice([None, 30]))).state.has_commits:
        pass
    return run


def commits_of(state):
    return {holder.commit for _, holder in state.commit_holders}


@pytest.mark.parametrize("seed", range(40))
def test_a_sync_changes_the_run_at_once_or_not_at_all_and_the_run_goes_on(seed):
    dice = random.Random(seed)
    run = with_commits(dice)
    for _ in range(2):
        tip, commits = run.state.tip, commits_of(run.state)
        sync = play(dice, SyncSimulation(run))
        assert (run.state.tip, commits_of(run.state)) == (tip, commits)
        proven, moved = run.state.sync.proven_tip, commits_of(sync.state)
        assert bool(proven) == (sync.result().state == "done")
        if proven:
            run.append(events.SyncEnded(moved=True))
            assert (run.state.tip, run.state.origin) == (proven, sync.bases[-1].commit)
            assert commits_of(run.state) == moved and len(moved) == len(commits)
        run.open()
        check_end(play(dice, run))


@pytest.mark.parametrize("seed", range(20))
def test_a_clean_sync_asks_nobody(seed):
    sync = SyncSimulation(with_commits(random.Random(seed)))
    while due := sync.start():
        unit = sync.state.by_task.get(getattr(due[0], "unit", None))
        is_verify = isinstance(due[0], steps.Verify)
        sync.finish(due[0], steps.Verified(unit.before_move.proof.latest) if is_verify else usual)
    assert sync.result().state == "done" and not sync.steps(steps.Turn, steps.AskReviewer)
