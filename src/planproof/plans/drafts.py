"""Checks a plan that an agent has written, before it reaches the user's checkout."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from planproof.model.plan import Plan, Remark, Task
from planproof.plans.criteria import criteria_of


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
    major += [f"It reads as a plan of {plan.format}. Keep to the format given."] * (plan.format != "native")
    major += filter(None, [plan.unfinished])
    return Faults(major, worded(omissions(plan)))


def omissions(plan: Plan) -> Iterator[Remark]:
    """Yield what the tasks of a new plan should state, and do not."""
    for task in plan.tasks:
        if task.kind == "change" and not task.run and (missing := _missing(task)):
            yield Remark(f"Task {task.id} has no {', and no '.join(missing)}.", task.line)


def _missing(task: Task) -> list[str]:
    stated = {"`Files`": task.files, "`Tests`": task.tests, "numbered criteria": criteria_of(task)}
    return [name for name, value in stated.items() if not value]
