"""Infers a task's scope, commands and kind from its prose."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from planproof.model.plan import Plan, Remark, Task, TaskKind
from planproof.plans.inference.instructions import commit_step, read_instructions
from planproof.plans.inference.paths import FileList, cleaned, is_path, paths_in, read_scope
from planproof.plans.inference.task_kinds import kind_of, observations, with_kinds
from planproof.plans.text.outline import TaskSpan
from planproof.plans.validation import is_outside

_READ_ONLY = re.compile(
    r"\W*(?:read|review|ref|see|verify|unchanged|no |none|n/a|inspect|do not|keep|consume)", re.I
)
_ALSO_EDITS = re.compile(r"(?:/|and |or )(?:modify|update|create|edit)", re.I)
_EDITS = re.compile(r"(?:^|\*\*|[.:] )(?:Create|Modify|Update|Edit|Delete|Add to|Append to|In) `([^`]+)`")
_NOT_CODE = ("", "bash", "sh", "shell", "console", "text", "txt", "zsh", "powershell")


def inferred(root: Path, plan: Plan, spans: Sequence[TaskSpan], *, scoped: bool = False) -> Plan:
    """The plan with what its prose implies. `scoped` says that tasks may list their `Files`."""
    tasks, kinds, warnings = [], [], list(plan.warnings)
    for span, task in zip(spans, plan.tasks, strict=True):
        message, staged = commit_step(span.body)
        task = replace(task, commit=task.commit or message)
        if scoped:
            task = _with_scope(root, span, task, staged, warnings)
        task, kind = with_steps(span, task)
        tasks.append(task)
        kinds.append(kind)
    batched = plan.policy.batch == "phase"
    return replace(plan, tasks=tuple(with_kinds(tasks, kinds, batched=batched)), warnings=tuple(warnings))


def with_steps(span: TaskSpan, task: Task) -> tuple[Task, TaskKind | None]:
    found = read_instructions(span.body)
    stated = {check.command for check in task.verify}
    task = replace(
        with_hints(span, task),
        verify=(*task.verify, *(check for check in found.checks if check.command not in stated)),
        criteria=(*task.criteria, *found.unchecked),
        tests=task.tests or ("required" if found.sees_red else None),
    )
    kind = kind_in(span, task)
    if kind == "check":
        steps = [Remark(p.text, p.line) for p in span.body.paragraphs if p.line != span.line]
        return replace(task, criteria=(*task.criteria, *observations(steps)), tests=None), kind
    return task, "red" if found.ends_red and kind == "change" else kind


def kind_in(span: TaskSpan, task: Task) -> TaskKind | None:
    steps = [paragraph.text for paragraph in span.body.paragraphs]
    if span.item and steps:
        steps[0] = steps[0].partition("\n")[2]
    has_code = any(fence.language not in _NOT_CODE for fence in span.body.fences)
    return kind_of(task, [step for step in steps if step], under=span.under, has_code=has_code)


def with_hints(span: TaskSpan, task: Task) -> Task:
    """The task with the paths that its prose names, unless it lists its files."""
    prose = "\n".join([span.title, *(paragraph.text for paragraph in span.body.paragraphs)])
    return replace(task, hints=() if task.files else paths_in(prose))


def _with_scope(root: Path, span: TaskSpan, task: Task, staged: list[str], warnings: list[Remark]) -> Task:
    field = span.body.field("files", "file")
    if field is None:
        return task
    entries = [field.value]
    for item in field.items:
        if item.mark is None and _is_written(item.text):
            entries += [inner.text for inner in span.body.document.between(item.line, item.end).items]
    scopes = [read_scope([entry]) for entry in entries if _is_written(entry)]
    named = [path.removeprefix(f"{root}/") for scope in scopes for path in scope.files]
    foreign = [path for path in named if is_outside(path)]
    if foreign:
        text = f"{foreign[0]} is not in this repository, so it is left out of the scope."
        warnings.append(Remark(text, field.line, mend="Give paths from the repository's root."))
    if len(foreign) == len(named):
        return task
    files = tuple(dict.fromkeys(path for path in (*named, *staged) if not is_outside(path)))
    edited = (cleaned(path) for p in span.body.paragraphs for path in _EDITS.findall(p.text))
    unlisted = [path for path in edited if is_path(path) and not _is_among(path, files)]
    complete = not (foreign or unlisted) and all(map(_is_exact, scopes))
    return replace(task, files=files, files_complete=complete)


def _is_among(path: str, files: Sequence[str]) -> bool:
    return any(f"/{name}".endswith(f"/{path}") or path.startswith(f"{name.rstrip('/')}/") for name in files)


def _is_exact(scope: FileList) -> bool:
    """Whether every path is sure. In "`src/a.py`, `b.py`" it is not: the second may lie beside the first."""
    mixed = len({"/" in path for path in scope.files}) > 1
    return scope.complete and not mixed and all(is_path(path) or "/" in path for path in scope.files)


def _is_written(entry: str) -> bool:
    """Whether a listed file is to be changed, and not only read."""
    label = re.split(r"[`:]", entry, maxsplit=1)[0]
    return not _READ_ONLY.match(label) or bool(paths_in(label) or _ALSO_EDITS.search(label))
