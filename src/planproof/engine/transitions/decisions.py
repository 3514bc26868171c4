"""Checks and applies a person's decisions."""

from planproof.engine.lifecycle import UnitStage
from planproof.engine.progress import NextTurn, flag_key
from planproof.engine.questions import plan_question, question, work_token
from planproof.engine.scheduling.readiness import survey
from planproof.engine.state import State
from planproof.engine.transitions.attempts import give_turn, update_last_attempt
from planproof.engine.transitions.plan_changes import regroup, set_apart
from planproof.engine.transitions.reopening import reopen, withdraw
from planproof.engine.units import Unit
from planproof.model.errors import PlanproofError
from planproof.model.events import Decided
from planproof.model.result import Phase
from planproof.model.steps import Feedback


def objection(state: State, event: Decided) -> PlanproofError | None:
    """The reason why this decision does not apply, if any. Asked before it is recorded, and when folded."""
    if event.decision == "stop":
        return None
    if event.task is None:
        asked = plan_question(state)
        return None if asked and asked.token == event.token else _stale("The plan")
    unit = state.by_task.get(event.task)
    if unit is None:
        known = ", ".join(list(state.by_task)[:20])
        return PlanproofError(
            f"{state.rules.plan.path} has no task {event.task}.", f"Its tasks are: {known}."
        )
    if unit.status == "done" and not (event.decision == "revise" and event.reopens and unit.commit):
        mend = "To change it, use `planproof revise`. To undo it, take its commit off the branch."
        return PlanproofError(
            f"Task {event.task} is already done.", mend if unit.commit else "This run has no commit for it."
        )
    asked = survey(state).questions.get(unit)
    if event.decision == "approve":
        return None if asked and asked.token == event.token else _stale(f"Task {event.task}")
    if event.seen and event.seen not in (work_token(unit), asked and asked.token):
        return PlanproofError(
            f"Task {event.task} has changed since it was shown, so nothing was done.", "Look at it again."
        )
    return _objection_to_kind(unit, event)


def _stale(who: str) -> PlanproofError:
    return PlanproofError(
        f"{who} is not waiting for this approval, or has changed since it was shown.",
        "See where the run stands with `planproof status`.",
    )


def _objection_to_kind(unit: Unit, event: Decided) -> PlanproofError | None:
    name = f"Task {event.task}"
    if event.decision == "skip" and unit.move:
        return PlanproofError(
            f"{name} is being moved by a sync, which leaves no commit out.",
            "`planproof run` gives the sync up, and the branch stays as it is.",
        )
    if event.decision in ("revise", "accept") and not event.message.strip():
        return PlanproofError(f"`{event.decision}` needs a message.", "Give one with -m.")
    if event.decision == "accept" and unit.status != "failed":
        return PlanproofError(
            f"{name} has not failed.", "What is waiting is let through by `planproof approve`."
        )
    if event.decision == "accept" and unit.progress.work.change is None and unit.authored:
        return PlanproofError(f"{name} left no work to accept.", "Use `planproof retry` or `planproof skip`.")
    left = [task.id for task in unit.awaiting_turn]
    if event.decision == "accept" and left:
        return PlanproofError(
            f"{name} lands together with {', '.join(left)}, on which no work was done.",
            "Use `planproof revise` to go on from here, or `planproof retry`.",
        )
    if event.decision == "revise" and (unit.task.run or not unit.authored):
        return PlanproofError(f"No agent works on task {event.task}.", "Edit the plan, and run it again.")
    if event.decision == "revise" and unit.status in ("pending", "skipped"):
        return PlanproofError(
            f"{name} has no work to revise.", "Put what you want in the plan, and run it again."
        )
    return None


def decide(state: State, event: Decided) -> None:
    if objection(state, event):
        return
    if event.decision == "stop":
        _stop(state)
        return
    if event.task is None:
        state.approved_digest = event.token
        return
    unit = state.by_task[event.task]
    unit.touched, unit.version = True, state.number
    if event.decision == "approve":
        _approve(unit)
        return
    state.failures_in_a_row = 0
    if event.decision == "revise":
        if unit.status == "done":
            reopen(state, unit, event.message)
        _revise(state, unit, event.message)
    elif event.decision == "accept":
        unit.status, unit.reason = "active", None
        unit.progress.override(event.message)
        state.invalidate_steps(unit)
    elif event.decision == "retry":
        unit.start_over()
        state.invalidate_steps(unit)
        state.evidence_since = state.number
    elif unit.earlier:
        withdraw(state, unit)
        unit.note("a person skipped the further change that was asked of it")
    else:
        unit = set_apart(state, event.task)
        unit.status, unit.reason, unit.touched = "skipped", "skipped by a person", True
    regroup(state, lambda task: task.id in state.selected)


def _stop(state: State) -> None:
    state.stopped = True
    if state.rules.policy.stop_resets:
        for unit in state.active:
            unit.start_over()
            state.invalidate_steps(unit)


def _approve(unit: Unit) -> None:
    progress, asked = unit.progress, question(unit)
    assert asked
    progress.revision = None
    if asked.kind == "tests":
        progress.approve_red()
    else:
        progress.review.approvals.add(asked.kind)
        progress.review.passed_flags |= {flag_key(gate) for gate in progress.open_flags}


def _revise(state: State, unit: Unit, message: str) -> None:
    """Give the agent the person's message and a full set of attempts, in the phase that it was in."""
    progress = unit.progress
    before_freeze = unit.first_turn() == NextTurn("tests") and not progress.tests_first.frozen
    in_tests = before_freeze or progress.stage is UnitStage.SHOWING_RED
    phase: Phase = unit.kind.only_phase or ("tests" if in_tests else "implement")
    had_turn = sum((task.id, "implement") in progress.work.turns for task in unit.authored)
    is_for_all = phase != "implement" or had_turn == len(unit.authored) or unit.earlier or unit.move
    member = None if is_for_all else max(had_turn - 1, 0)
    if in_tests:
        progress.tests_first.frozen = None
    progress.ask_for_changes(message)
    progress.reset_for_revision()
    update_last_attempt(unit, rejected=f"a person asked for changes: {message}")
    unit.status, unit.reason, unit.finished_at = "active", None, None
    give_turn(state, unit, NextTurn(phase, member, Feedback("person", message)))
