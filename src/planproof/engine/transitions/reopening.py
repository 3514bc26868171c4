"""Reopens a unit that has landed, so that it makes a further commit. Its earlier commits stay."""

from msgspec.structs import replace

from planproof.engine.grouping import merged
from planproof.engine.state import State
from planproof.engine.units import Landing, Unit
from planproof.model.display import one_line
from planproof.model.plan import Task

_FURTHER = """### What is wanted now

This task has been carried out and committed already. Keep that work, and make only this further change:

{reason}

The files of the task's earlier commits may be changed too, and so may the tests that they added, as far as
this asks for it."""


def reopen(state: State, unit: Unit, reason: str, must_pass: tuple[str, ...] = ()) -> None:
    """Put a landed unit back to work. The agent and the reviewers get `reason`, also after a `retry`."""
    unit.earlier.append(Landing(unit.commit, unit.landed_as, unit.finished_at, unit.progress))
    unit.reopened_for, unit.must_pass = reason, must_pass
    unit.task = task_of(unit)
    unit.start_over()
    state.invalidate_steps(unit)


def withdraw(state: State, unit: Unit) -> None:
    """Give up the latest further commit, landed or not. The unit is done, as it was before that."""
    last = unit.earlier.pop()
    unit.commit, unit.landed_as, unit.finished_at = last.commit, last.landed_as, last.finished_at
    unit.progress, unit.status, unit.reason, unit.reopened_for = last.progress, "done", None, None
    unit.task = task_of(unit)
    state.invalidate_steps(unit)


def task_of(unit: Unit) -> Task:
    """The unit's members as one task or, once it has been reopened, the task of its further commit."""
    task, reason = merged(unit.members), unit.reopened_for
    if reason is None:
        return task
    return replace(
        task,
        kind="change",
        text=f"{task.text}\n\n{_FURTHER.format(reason=reason)}".strip(),
        commit=f"Revise {task.id}: {one_line(task.title)}\n\n{reason}",
        tests="optional",  # a new name or a comment has no test that fails without it
        examine=None,
        obstacle=None,
        depends_on=(),
        after=(),
    )
