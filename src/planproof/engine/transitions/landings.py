"""Brings the units in line with the commits that are on the run's branch."""

from collections.abc import Mapping, Sequence

from planproof.engine.released_matching import landed_among, title_of, with_full_title
from planproof.engine.state import State
from planproof.engine.transitions.plan_changes import set_apart
from planproof.engine.transitions.reopening import withdraw
from planproof.engine.units import Landing, Unit
from planproof.model.events import Landings, Trailer
from planproof.model.rules import Rules

_GONE = "its commit is no longer on the branch"


def apply_landings(state: State, landings: Landings) -> None:
    rewritten: dict[str | None, str] = dict(landings.earlier)
    for landing in (landing for unit in state.units for landing in unit.earlier):
        landing.commit = rewritten.get(landing.commit, landing.commit)
    for id, left in landings.withdrawn:
        unit = state.by_task[id]
        while unit.commit != rewritten.get(left, left):
            withdraw(state, unit)
        unit.note("its further commit is no longer on the branch")
    for unit in dict.fromkeys(state.by_task[id] for id in landings.lost):
        _lose_commit(state, unit)
    _mark_landed(state, dict(landings.found))


def records_outlast_commits(rules: Rules) -> bool:
    """Whether a task that the plan's files call done stays so when its commit has left the branch.

    A committed tick came with the work, and a workflow's records are its user's to set back. But a tick in an
    uncommitted plan is only our own note of that commit.
    """
    is_workflow = rules.policy.records_progress or rules.plan.policy.land == "current"
    return rules.marks_in_commit or is_workflow


def _lose_commit(state: State, unit: Unit) -> None:
    while unit.earlier:
        withdraw(state, unit)
    records_count = records_outlast_commits(state.rules)
    if records_count and all(member.status == "done" for member in unit.members):
        unit.commit = unit.landed_as = None
        unit.note(f"{_GONE}. It counts as done only because the plan's files say so")
    else:
        unit.start_over()
        unit.has_stale_tick = not records_count
        unit.note(f"{_GONE}, so it is to be done again")
    state.invalidate_steps(unit)


def _mark_landed(state: State, found: Mapping[str, Trailer]) -> None:
    for task_id in found:
        if not all(member.id in found for member in state.by_task[task_id].members):
            set_apart(state, task_id)
        unit = state.by_task[task_id]
        trailer = found[unit.id]
        unit.status, unit.reason, unit.touched = "done", None, True
        unit.commit, unit.landed_as = trailer.commit, (trailer.id, trailer.title)
        unit.progress.proof.overridden = trailer.overridden
        for commit, overridden in () if unit.earlier else trailer.earlier:
            unit.earlier.append(Landing(commit, unit.landed_as))
            unit.earlier[-1].progress.proof.overridden = overridden
        state.invalidate_steps(unit)


def match_released_trailers(state: State, trailers: Sequence[Trailer]) -> None:
    """Match trailers to units by id and title, for the events of release 0.1.0."""
    names = [unit.landed_as for unit in state.units if unit.landed_as]
    names += [(task.id, title_of(task)) for task in state.rules.plan.tasks]
    restored = (with_full_title(trailer, names) for trailer in trailers)
    by_name = {(trailer.id, trailer.title): trailer for trailer in restored}
    claimed = set(state.orphaned_commits)
    for unit in state.units:
        if unit.status != "done" or not unit.landed_as:
            continue
        if trailer := by_name.get(unit.landed_as):
            unit.commit = trailer.commit
            claimed.add(trailer.commit)
        elif any(member.status != "done" for member in unit.members):
            unit.start_over()
            unit.note(f"{_GONE}, so it is to be done again")
            state.invalidate_steps(unit)
    unclaimed = [trailer for trailer in by_name.values() if trailer.commit not in claimed]
    tasks = [task for task in state.rules.plan.tasks if not state.by_task[task.id].landed_as]
    _mark_landed(state, landed_among(unclaimed, tasks))
