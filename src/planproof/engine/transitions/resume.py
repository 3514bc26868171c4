"""Starts or resumes a run: brings the state in line with git, and selects the tasks."""

from planproof.engine.state import State
from planproof.engine.transitions.landings import apply_landings, match_released_trailers
from planproof.engine.transitions.plan_changes import regroup
from planproof.engine.units import Unit
from planproof.model.events import BranchMoved, Opened
from planproof.model.judgement import having


def open_run(state: State, event: Opened) -> None:
    interrupted = bool(state.running or state.active) and event.selection == state.selection
    state.nonce, state.selection, state.evidence_since = event.nonce, event.selection, state.number
    state.running, state.limits, state.notes = {}, {}, list(event.notes)
    state.stopped, state.halted, state.failures_in_a_row = False, None, 0
    state.base = event.base or state.base
    if state.sync:
        state.sync.is_open = False
    # The world may have changed since: a database that is down now would make every task look innocent.
    state.baseline_due = True
    if event.tip != state.tip or (state.final and having("fail", state.final.gates)):
        state.final = None
    if event.landings is None:
        match_released_trailers(state, event.trailers)
    else:
        apply_landings(state, event.landings)
    if not state.has_commits or not state.origin:
        state.origin = event.tip
    state.tip = state.accounted_tip = event.tip
    state.tips.add(event.tip)
    if event.selection.start and not interrupted:
        _reopen_failures(state)
    select(state)


def follow_branch(state: State, event: BranchMoved) -> None:
    """Go on from where somebody has moved the branch. What was proven of its old tip no longer holds."""
    state.note(f"{state.rules.branch} was moved to {event.tip[:10]} during the run, and not by Planproof.")
    state.tip = state.accounted_tip = event.tip
    state.final = state.timed = None
    state.tips.add(event.tip)
    apply_landings(state, event.landings)
    regroup(state, lambda task: task.id in state.selected)


def _asked_for(state: State) -> list[str]:
    selection, ids = state.selection, [task.id for task in state.rules.plan.tasks]
    if selection.start in ids:
        ids = ids[ids.index(selection.start) :]
    return [id for id in ids if id in selection.only] if selection.only else ids


def _reopen_failures(state: State) -> None:
    for id in _asked_for(state):
        unit = state.by_task[id]
        if unit.status == "failed" or (unit.status == "skipped" and not unit.touched):
            unit.start_over()
            state.invalidate_steps(unit)


def select(state: State) -> None:
    asked = {id for id in _asked_for(state) if not _blocked_in_plan(state, id)}
    regroup(state, lambda task: task.id in asked)
    units = [unit for unit in state.units if any(member.id in asked for member in unit.members)]
    if state.rules.policy.one_at_a_time and not state.selection.only:
        units = _one_unit(state, units)
    state.selected = {member.id for unit in units for member in unit.members}


def _blocked_in_plan(state: State, id: str) -> bool:
    """Whether somebody marked it as blocked in the plan, which `retry` or `--only` overrules."""
    unit = state.by_task[id]
    # A dependency that failed here explains the mark: it is our own.
    explained = any(state.by_task[other].touched for other in unit.task.depends_on)
    return unit.task.status == "blocked" and not (unit.touched or explained or state.selection.only)


def _one_unit(state: State, units: list[Unit]) -> list[Unit]:
    """The task in progress, or the first that can start. With neither, the failures that are in the way."""
    met = ("done", "skipped") if state.rules.policy.implied_order else ("done",)
    able = [unit for unit in units if all(state.by_task[id].status in met for id in unit.task.depends_on)]
    pending = [unit for unit in able if unit.status == "pending"]
    choices = [
        # Killed between its commit and its write-back: the write-back is all that this run was asked for.
        *(unit for unit in units if unit.commit and unit.task.status == "running" and state.final is None),
        *(unit for unit in able if unit.status == "active"),
        *(unit for unit in pending if unit.task.status in ("running", "waiting")),
        *pending,
    ]
    return choices[:1] or [unit for unit in units if unit.status == "failed"]
