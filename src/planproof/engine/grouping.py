"""Groups the tasks that land in one commit, and merges each group into one task."""

from collections.abc import Iterable, Sequence
from itertools import chain, takewhile
from pathlib import PurePosixPath
from typing import TypeVar, get_args

from msgspec.structs import replace

from planproof.engine.units import KINDS
from planproof.model.plan import Task
from planproof.model.policy import Batch, Checkpoints, ReviewMode

T = TypeVar("T")


def groups(tasks: Sequence[Task], batch: Batch) -> list[tuple[Task, ...]]:
    """Split consecutive pending tasks into groups. Failing tests stay with what makes them pass."""
    found: list[list[Task]] = []
    held_until = -1
    for index, task in enumerate(tasks):
        last = found[-1][-1] if found else None
        same_phase = batch == "phase" and last and last.phase == task.phase
        batched = last and same_phase and "first" not in (last.tests, task.tests)
        if last and _joinable(last) and _joinable(task) and (index <= held_until or batched):
            found[-1].append(task)
        else:
            found.append([task])
        if task.kind == "red":
            held_until = max(held_until, _implementing_task(tasks, index))
    return [tuple(group) for group in found]


def _joinable(task: Task) -> bool:
    return KINDS[task.kind].joins_others and not task.run


def _implementing_task(tasks: Sequence[Task], red: int) -> int:
    """Find the task that makes these tests pass: the first nearby change of their subject, or the next."""
    changes = (index for index in range(red + 1, len(tasks)) if tasks[index].kind == "change")
    nearest = next(changes, red)
    nearby = takewhile(lambda index: tasks[index].phase == tasks[nearest].phase, chain([nearest], changes))
    subjects = _subjects(tasks[red])
    return next((index for index in nearby if subjects & _subjects(tasks[index])), nearest)


def _subjects(task: Task) -> set[str]:
    names = (PurePosixPath(path).name.split(".")[0].lower() for path in (*(task.files or ()), *task.hints))
    return {name.removeprefix("test_").removesuffix("_test") for name in names}


def merged(members: tuple[Task, ...]) -> Task:
    if len(members) == 1:
        return members[0]
    ids = {member.id for member in members}
    authored = [member for member in members if member.kind != "check"]
    changes = [member for member in members if member.kind == "change"]
    main = changes[0] if len(changes) == 1 else None
    # What is meant to fail between two members says nothing about the finished tree.
    checks = [
        check
        for member in members
        for check in member.verify
        if member is members[-1] or (member.kind != "red" and check.expect != "failure")
    ]
    scoped = all(member.files is not None for member in authored)
    return replace(
        members[0],
        title=main.title if main else members[-1].phase or members[0].title,
        text="\n\n".join(f"### {member.id}: {member.title}\n\n{member.text}".strip() for member in members),
        kind="change" if authored else "check",
        depends_on=_distinct(id for member in members for id in member.depends_on if id not in ids),
        after=_distinct(id for member in members for id in member.after if id not in ids),
        files=_distinct(path for member in authored for path in member.files or ()) if scoped else None,
        files_complete=all(member.files_complete for member in authored),
        hints=_distinct(path for member in members for path in member.hints),
        changes_tests=_distinct(test for member in members for test in member.changes_tests),
        verify=tuple({(check.command, check.expect, check.output): check for check in checks}.values()),
        criteria=_distinct(criterion for member in members for criterion in member.criteria),
        listed_criteria=tuple(criterion for member in members for criterion in member.listed_criteria),
        examine=any(member.examine for member in members) or None,
        tests="required" if any(member.tests in ("first", "required") for member in authored) else "optional",
        checkpoints=strictest_checkpoints(members),
        review=strictest_review(members),
        may_change_nothing=bool(authored) and all(member.may_change_nothing for member in authored),
        commit=main.commit if main else None,
        obstacle=" ".join(member.obstacle for member in members if member.obstacle) or None,
    )


def strictest_checkpoints(tasks: Iterable[Task]) -> Checkpoints:
    return max((task.checkpoints or "none" for task in tasks), key=get_args(Checkpoints).index)


def strictest_review(tasks: Iterable[Task]) -> ReviewMode:
    return max((task.review or "none" for task in tasks), key=get_args(ReviewMode).index)


def _distinct(values: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(values))
