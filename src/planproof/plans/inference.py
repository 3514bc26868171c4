"""Gets from a task's prose what a native task would state in fields: scope, commands and kind."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from planproof.model.plan import Plan, Remark, Task, TaskKind
from planproof.plans.instructions import commit_step, read_instructions
from planproof.plans.kinds import kind_of, observations, settled
from planproof.plans.markdown_format import Unit
from planproof.plans.paths import paths_in, read_scope
from planproof.plans.validation import is_outside

_ACTION = re.compile(r"[*_]{0,2}([A-Za-z][^:`]{0,60}?)[*_]{0,2}:[*_]{0,2}(?:\s+|$)")
_READ_ONLY = re.compile(
    r"\W*(?:read|ref|see|verify|unchanged|no |none|n/a|inspect|do not|keep|consume)", re.I
)
_EDITS = re.compile(r"modif|creat|updat|edit|delet", re.I)
_NOT_CODE = ("", "bash", "sh", "shell", "console", "text", "txt", "zsh", "powershell")


def inferred(root: Path, plan: Plan, units: Sequence[Unit], *, scoped: bool = False) -> Plan:
    """`scoped`: the format has a `Files` list of things to create and modify."""
    tasks, kinds, warnings = [], [], list(plan.warnings)
    for unit, task in zip(units, plan.tasks, strict=True):
        message, staged = commit_step(unit.body)
        task = replace(task, commit=task.commit or message)
        if scoped:
            task = _with_scope(root, unit, task, staged, warnings)
        task, kind = with_steps(unit, task)
        tasks.append(task)
        kinds.append(kind)
    batched = plan.policy.batch == "phase"
    return replace(plan, tasks=tuple(settled(tasks, kinds, batched=batched)), warnings=tuple(warnings))


def with_steps(unit: Unit, task: Task) -> tuple[Task, TaskKind | None]:
    found = read_instructions(unit.body)
    stated = {check.command for check in task.verify}
    task = replace(
        task,
        verify=(*task.verify, *(check for check in found.checks if check.command not in stated)),
        criteria=(*task.criteria, *found.unchecked),
        tests=task.tests or ("required" if found.sees_red else None),
        hints=() if task.files else hints_of(unit),
    )
    kind = kind_in(unit, task)
    if kind == "check":
        steps = [Remark(paragraph.text, paragraph.line) for paragraph in unit.body.paragraphs]
        return replace(task, criteria=(*task.criteria, *observations(steps)), tests=None), kind
    return task, "red" if found.ends_red and kind == "change" else kind


def kind_in(unit: Unit, task: Task) -> TaskKind | None:
    steps = [paragraph.text for paragraph in unit.body.paragraphs]
    if unit.item and steps:
        steps[0] = steps[0].partition("\n")[2]
    has_code = any(fence.language not in _NOT_CODE for fence in unit.body.fences)
    return kind_of(task, [step for step in steps if step], under=unit.under, has_code=has_code)


def hints_of(unit: Unit) -> tuple[str, ...]:
    return paths_in("\n".join([unit.title, *(paragraph.text for paragraph in unit.body.paragraphs)]))


def _with_scope(root: Path, unit: Unit, task: Task, staged: list[str], warnings: list[Remark]) -> Task:
    field = unit.body.field("files", "file")
    if field is None:
        return task
    entries = [field.value]
    for item in (item for item in field.items if item.mark is None):
        nested = unit.body.document.between(item.line, item.end).items
        entries += [inner.text for inner in nested] if _is_written(item.text) else []
    scope = read_scope(
        _ACTION.sub("", entry, count=1) if _ACTION.match(entry) else entry
        for entry in entries
        if _is_written(entry)
    )
    named = [path.removeprefix(f"{root}/") for path in (*scope.files, *staged)] if scope.files else []
    foreign = [path for path in named if is_outside(path)]
    if foreign:
        text = f"{foreign[0]} is not in this repository, so it is left out of the scope."
        warnings.append(Remark(text, field.line, mend="Give paths from the repository's root."))
    files = tuple(dict.fromkeys(path for path in named if not is_outside(path)))
    return replace(task, files=files or None, files_complete=not files or (scope.complete and not foreign))


def _is_written(entry: str) -> bool:
    label = entry.split("`")[0]
    return (
        not _READ_ONLY.match(label)
        or bool(_EDITS.search(label.split(":")[0]) and ":" in label)
        or bool(paths_in(label))
    )
