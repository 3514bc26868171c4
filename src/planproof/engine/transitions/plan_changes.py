"""Lays a plan's tasks out as units, keeping what is known of them when the plan was edited."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from graphlib import TopologicalSorter
from itertools import groupby

from msgspec.structs import replace

from planproof.engine.grouping import groups, merged, strictest_checkpoints, strictest_review
from planproof.engine.released_matching import successors
from planproof.engine.state import State
from planproof.engine.transitions.reopening import task_of
from planproof.engine.units import Unit
from planproof.model.content import content_words
from planproof.model.plan import Plan, Task


def _instructions(task: Task) -> object:
    """What the agent was told to do, less any commit subject. If this changes, the work starts over."""
    return re.sub(r"(?im)^\W*commit\W*:.*$", "", task.text).split(), task.run, task.kind


def _content(task: Task) -> object:
    return content_words(task) or task.title, task.run, task.kind


def _requirements(task: Task) -> Hashable:
    """What the work was judged against. If this changes, the work is judged again."""
    checks = tuple((check.command, check.expect, check.output) for check in task.verify)
    return task.title, task.kind, task.files, task.changes_tests, task.run, task.tests, checks, task.commit


def carry_over(state: State, before: Plan | None, matched: dict[str, str] | None) -> None:
    """Fit the units to a newly pinned plan. `matched` has the new id of each task that is still the same."""
    tasks = state.rules.plan.tasks
    new_ids = successors(before, state.rules.plan) if before and matched is None else matched or {}
    by_id = {task.id: task for task in tasks}
    state.by_task = {}
    for unit in state.units:
        members = tuple(by_id[new_ids[old.id]] for old in unit.members if old.id in new_ids)
        if members:
            _update_members(state, unit, members, by_content=matched is not None)
            state.by_task |= dict.fromkeys((member.id for member in members), unit)
        else:
            state.invalidate_steps(unit)
            state.orphaned_commits |= set(unit.commits)
    for task in tasks:
        unit = state.by_task.setdefault(task.id, Unit((task,), task))
        if task.status == "done" and unit.status != "done" and not unit.earlier:
            set_apart(state, task.id).status = "done"
        elif task.status in ("failed", "skipped") and not unit.touched:
            unit = set_apart(state, task.id)
            unit.status, unit.reason = task.status, f"the plan's files record it as {task.status}"
        elif task.status in ("pending", "running", "waiting") and not unit.touched:
            unit.status, unit.reason = "pending", None
    state.units = list(dict.fromkeys(state.by_task[task.id] for task in tasks))


def _update_members(state: State, unit: Unit, members: tuple[Task, ...], *, by_content: bool) -> None:
    old, old_members = unit.task, unit.members
    regrouped, unit.members, unit.version = len(members) != len(unit.members), members, state.number
    unit.task = task_of(unit)
    if unit.status in ("done", "skipped"):
        return
    rewritten = regrouped or _instructions(old) != _instructions(unit.task)
    if rewritten and by_content and not regrouped:  # a renumbering shows in the text too
        rewritten = list(map(_content, old_members)) != list(map(_content, members))
    if unit.status == "active" and not rewritten:
        unit.task = _keep_strictest(state, unit.task, old)
    if rewritten:
        touched = unit.touched
        unit.start_over()
        unit.touched = touched
        state.invalidate_steps(unit)
    elif unit.status == "pending":
        unit.begin()
    elif _requirements(old) != _requirements(unit.task):
        if unit.status == "failed":
            unit.start_over()
        unit.progress.reset_for_new_requirements()
        state.invalidate_steps(unit)


def _keep_strictest(state: State, task: Task, old: Task) -> Task:
    """Keep the stricter checkpoints, review and examination, unless a flag says otherwise.

    A resume may omit flags.
    """
    checkpoints = state.rules.options.checkpoints or strictest_checkpoints((task, old))
    review = state.rules.options.review or strictest_review((task, old))
    return replace(task, checkpoints=checkpoints, review=review, examine=task.examine or old.examine)


def set_apart(state: State, task_id: str) -> Unit:
    """Give a task a unit of its own. Its companions start over, since their work was mixed with its."""
    unit = state.by_task[task_id]
    state.invalidate_steps(unit)
    if len(unit.members) == 1:
        return unit
    first, *others = unit.members
    unit.members, unit.task = (first,), first
    unit.start_over()
    state.by_task |= {member.id: Unit((member,), member) for member in others}
    for member in others:
        state.invalidate_steps(state.by_task[member.id])
    return state.by_task[task_id]


def regroup(state: State, wanted: Callable[[Task], bool]) -> None:
    """Group the pending tasks afresh, and work out the order of all units."""
    tasks = state.rules.plan.tasks
    place = {task.id: index for index, task in enumerate(tasks)}
    # Joining neighbours could close a cycle if any task looked ahead.
    forward = any(place[id] > place[task.id] for task in tasks for id in (*task.depends_on, *task.after))
    left = [task for task in tasks if state.by_task[task.id].status not in ("done", "skipped")]
    stretches = Counter(unit for unit, _ in groupby(state.by_task[task.id] for task in left))
    for unit, count in stretches.items():
        # So could a task that has come to stand in the middle of a group that is under way.
        if unit.status != "pending" and len(unit.members) > 1 and (count > 1 or forward) and not unit.earlier:
            set_apart(state, unit.id)
    for pending, stretch in groupby(left, lambda task: state.by_task[task.id].status == "pending"):
        if not pending:
            continue
        for chosen, part in groupby(stretch, wanted):
            some = list(part)
            joined = (
                groups(some, state.rules.policy.batch) if chosen and not forward else [(t,) for t in some]
            )
            for members in joined:
                _join(state, members)
    state.units = list(dict.fromkeys(state.by_task[task.id] for task in tasks))
    _sort(state)


def _join(state: State, members: tuple[Task, ...]) -> None:
    former = state.by_task[members[0].id]
    if former.members == members:
        return
    unit = Unit(members, merged(members))
    unit.touched = former.touched
    if former.id == unit.id:
        unit.history, unit.notes, unit.usage = former.history, former.notes, former.usage
        unit.examinations, unit.wasted_turns = former.examinations, former.wasted_turns
    state.invalidate_steps(unit)
    state.by_task |= dict.fromkeys((member.id for member in members), unit)


def _sort(state: State) -> None:
    # A finished task in the middle of a batch may point back into it, and holds nothing up anyway.
    earlier = {
        unit: [state.by_task[id] for id in (*unit.task.depends_on, *unit.task.after)]
        for unit in state.units
        if unit.status not in ("done", "skipped")
    }
    state.sorted_units = list(TopologicalSorter(dict.fromkeys(state.units, ()) | earlier).static_order())
    state.places = {unit: place for place, unit in enumerate(state.units)}
    state.ranks = {unit: rank for rank, unit in enumerate(state.sorted_units)}
    state.followers = {unit: set() for unit in state.units}
    state.chain_lengths, state.changed = dict.fromkeys(state.units, 1), []
    for unit in reversed(state.sorted_units):
        for other in earlier.get(unit, ()):
            state.followers[other].add(unit)
            state.chain_lengths[other] = max(state.chain_lengths[other], state.chain_lengths[unit] + 1)
