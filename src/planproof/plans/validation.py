"""What must hold of a plan in any format before it can run."""

import posixpath
import re
from collections.abc import Iterator
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from itertools import islice

from planproof.model.display import one_line
from planproof.model.plan import Plan, Remark, Task

_MAX_FAULTS = 50


def faults_of(plan: Plan, text: str) -> list[Remark]:
    """What keeps the plan from running. `text` is the plan's file."""
    lines = text.split("\n")
    unknown, outside = _unknown_dependencies(plan, lines), _outside_paths(plan, lines)
    return [*islice(unknown, _MAX_FAULTS), *(_repeated(plan) or _cycle(plan)), *islice(outside, _MAX_FAULTS)]


def _repeated(plan: Plan) -> list[Remark]:
    """Report ids that are used twice. Most formats rename such tasks, but those with records by id cannot."""
    first = {task.id: task for task in reversed(plan.tasks)}
    again = [task for task in plan.tasks if task is not first[task.id]][:_MAX_FAULTS]
    mend = "Give each task an id of its own."
    return [Remark(f"The id {task.id} is used twice.", task.line, mend=mend) for task in again]


def _line_of(word: str, task: Task, lines: list[str]) -> int | None:
    """Where a task's opening lines have this word, or else where the task begins."""
    start = task.line or len(lines)
    has_word = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)").search
    opening = enumerate(lines[start : start + 30], start + 1)
    return next((number for number, line in opening if has_word(line)), task.line)


def is_outside(path: str) -> bool:
    first = posixpath.normpath(path).split("/")[0]
    return first in ("", "..", "~", ".git") or bool(re.match(r"[A-Za-z]:[/\\]", path))


def _unknown_dependencies(plan: Plan, lines: list[str]) -> Iterator[Remark]:
    ids = {task.id for task in plan.tasks}
    for task in plan.tasks:
        for name in (*task.depends_on, *task.after):
            if name not in ids:
                close = get_close_matches(name, list(islice(sorted(ids - {task.id}), 500)), n=1)
                mend = f"Did you mean {close[0]}?" if close else "Name a task's id, or remove the dependency."
                text = f"Task {task.id} depends on {one_line(name, 60)}, which is not a task of this plan."
                yield Remark(text, _line_of(name, task, lines), mend=mend)


def _cycle(plan: Plan) -> Iterator[Remark]:
    try:
        TopologicalSorter({task.id: (*task.depends_on, *task.after) for task in plan.tasks}).prepare()
    except CycleError as error:
        ids = error.args[1][::-1]
        line = next(task.line for task in plan.tasks if task.id in ids)
        ring = " → ".join(ids if len(ids) <= 12 else [*ids[:6], "…", *ids[-5:]])
        yield Remark(f"Tasks wait for each other in a cycle: {ring}.", line, mend="Remove one dependency.")


def _outside_paths(plan: Plan, lines: list[str]) -> Iterator[Remark]:
    for task in plan.tasks:
        for path in filter(is_outside, (*(task.files or ()), *task.changes_tests)):
            text = f"Task {task.id} names {one_line(path)}, which is outside the repository's files."
            yield Remark(text, _line_of(path, task, lines), mend="Give paths from the repository's root.")
