"""What a task's sub-tasks say of it: that nothing is left to write, or that it needs another task."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from planproof.markdown.document import plain
from planproof.model.plan import Plan, Remark, Task
from planproof.plans.ordering import Ids
from planproof.plans.text.outline import TaskSpan

_DEPENDS = re.compile(
    r"(?<![a-z])depends(?: on)?:? ((?:(?:tasks? )?[a-z]{0,3}-?\d[\w.]*(?:[, ]|and)*)+)", re.I
)

Need = tuple[str, str, int]
"""A task's id, the id of a task that it needs, and the line that says so."""


def with_subtasks(plan: Plan, spans: Sequence[TaskSpan], ids: Ids) -> Plan:
    """A Markdown plan with what the entries beneath its tasks say of them."""
    pairs = list(zip(spans, plan.tasks, strict=True))
    plan = replace(plan, tasks=tuple(_by_its_subtasks(span, task) for span, task in pairs))
    return with_dependencies(plan, (need for span, task in pairs for need in _needs(span, task, ids)))


def only_checked(task: Task) -> Task:
    """An open task whose sub-tasks are all done. An agent would find nothing to change, and fail."""
    is_open_work = task.status not in ("done", "skipped") and task.kind in ("change", "red") and not task.run
    return replace(task, kind="check", tests=None, may_change_nothing=False) if is_open_work else task


def with_dependencies(plan: Plan, needs: Iterable[Need]) -> Plan:
    """The plan with these dependencies added. One that would make a cycle is a warning instead."""
    tasks, warnings = {task.id: task for task in plan.tasks}, list(plan.warnings)
    for id, needed, line in needs:
        if needed == id or needed not in tasks or needed in tasks[id].depends_on:
            continue
        if not _waits_for(tasks, needed, id):
            tasks[id] = replace(tasks[id], depends_on=(*tasks[id].depends_on, needed))
        elif tasks[needed].status != "done":
            text = f"This needs task {needed}, but task {id} goes before that."
            warnings.append(
                Remark(text, line, mend=f"If that matters, move this to task {needed} or after it.")
            )
    return replace(plan, tasks=tuple(tasks.values()), warnings=tuple(warnings))


def _by_its_subtasks(span: TaskSpan, task: Task) -> Task:
    if not span.item or span.item.mark is None or task.status == "done" or task.kind == "manual":
        return task
    beneath = span.body.document.between(span.line + 1, max(span.item.end, span.body.end))
    subtasks = span.boxes[1:] or beneath.boxes
    if not subtasks or not all(box.ticked for box in subtasks):
        return task
    says_more = any(item.parent is span.item and item.mark is None for item in beneath.items)
    return replace(task, may_change_nothing=True) if says_more else only_checked(task)


def _needs(span: TaskSpan, task: Task, ids: Ids) -> Iterator[Need]:
    if task.status != "done" and "epends" in task.text:
        for item in span.body.items:
            for names in _DEPENDS.findall(plain(item.text).replace("_", " ").replace("`", "")):
                yield from ((task.id, needed, item.line) for needed in ids.mentioned(names))


def _waits_for(tasks: dict[str, Task], id: str, other: str) -> bool:
    seen, left = {id}, [id]
    while left and other not in seen:
        task = tasks[left.pop()]
        earlier = {*task.depends_on, *task.after}.difference(seen)
        seen |= earlier
        left += [name for name in earlier if name in tasks]
    return other in seen
