"""Checks a plan that an agent has written, before it reaches the user's checkout."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from planproof.markdown.document import parse
from planproof.model.display import one_line
from planproof.model.plan import Plan, Remark, Task
from planproof.plans.criteria import criteria_of
from planproof.plans.identity import counterparts


class Faults(NamedTuple):
    major: Sequence[str]
    """A draft with any of these is never taken."""
    minor: Sequence[str] = ()
    """These send a draft back while attempts last."""


def worded(remarks: Iterable[Remark]) -> list[str]:
    return [f"{remark.text} {remark.mend}".strip() for remark in remarks]


def new_plan_faults(plan: Plan, obstacles: Sequence[Remark]) -> Faults:
    major = worded((*plan.faults, *obstacles))
    major += [
        f"Task {task.id} is marked as {task.status}." for task in plan.tasks if task.status != "pending"
    ]
    if plan.format != "native":
        major.append(f"It reads as a plan of {plan.format}. Keep to the format given.")
    if plan.unfinished:
        major.append(plan.unfinished)
    return Faults(major, worded(omissions(plan)))


def rewrite_faults(old: Plan, new: Plan, finished: Collection[str]) -> Iterator[str]:
    """Yield what no rewrite may do, even with a person's approval."""
    yield from worded(new.faults)
    for name in ("format", "title", "name", "branch"):
        if getattr(old, name) != getattr(new, name):
            yield f"The plan's {name} has changed. It must stay: {getattr(old, name)}"
    if old.digest == new.digest:
        yield "Nothing in the plan has changed."
    successors = {before.id: after for before, after in counterparts(old.tasks, new.tasks)}
    for task in old.tasks:
        if task.id in finished and (task.id not in successors or _said(task) != _said(successors[task.id])):
            yield f"Task {task.id} is finished, and must stay exactly as it was."
    closed = {successors[id].id for id in finished if id in successors}
    for task in new.tasks:
        if task.status in ("done", "skipped") and task.id not in closed:
            yield f"Task {task.id} is marked as {task.status}, which only a run or a person may do."


def new_ticks(old: str, new: str) -> list[str]:
    """Name the checkboxes that a rewrite has ticked. A task's text does not show ticks."""
    before, after = (
        Counter(box.text for box in parse(text).whole.boxes if box.ticked) for text in (old, new)
    )
    return [f"Only a run or a person may tick this: {one_line(text, 100)}" for text in after - before]


def _said(task: Task) -> object:
    return task.text.split(), task.status, task.files, [check.command for check in task.verify]


def omissions(plan: Plan) -> Iterator[Remark]:
    """Yield what the tasks of a new plan should state, and do not."""
    for task in plan.tasks:
        if task.kind == "change" and not task.run and (missing := _missing(task)):
            yield Remark(f"Task {task.id} has no {', and no '.join(missing)}.", task.line)


def _missing(task: Task) -> list[str]:
    stated = {"`Files`": task.files, "`Tests`": task.tests, "numbered criteria": criteria_of(task)}
    return [name for name, value in stated.items() if not value]
