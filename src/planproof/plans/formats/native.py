"""Planproof's own format and, as its loosest form, any Markdown plan of numbered headings or a checklist."""

import dataclasses
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.document import Document, plain
from planproof.model.display import one_line
from planproof.model.plan import Check, Plan, Remark, Task, TaskKind
from planproof.plans.criteria import acceptance_criteria, with_closing_criteria, with_own_criteria
from planproof.plans.formats.markdown_format import MarkdownFormat
from planproof.plans.formats.native_fields import FieldReader
from planproof.plans.inference.checks import fenced_commands, stated_checks
from planproof.plans.inference.instructions import CLOSING, closing_checks
from planproof.plans.inference.task_fields import inferred, kind_in, with_hints, with_steps
from planproof.plans.inference.task_kinds import with_kinds
from planproof.plans.ordering import Ids
from planproof.plans.text.loose_outline import are_certain, whole_span
from planproof.plans.text.outline import TaskSpan, labelled

_TASK = labelled("task")
_PLAN_MODE = (".claude/plans", ".cursor/plans", ".codex/plans", ".agent/plans", ".agents/plans")
"""Where coding agents keep the plans that they write, which have no fixed layout."""
_PROGRESS_NOTE = "The steps that are ticked in the plan's own file are done already."


class Native(MarkdownFormat):
    strict = True

    def find(self, root: Path) -> list[Path]:
        folders = ("plans", "docs/plans", ".plans", *_PLAN_MODE)
        kept = [path for folder in folders for path in sorted(root.glob(f"{folder}/*.md"))]
        loose = [path for folder in (root, root / "docs") for path in sorted(folder.glob("*.[mM][dD]"))]
        return [path for path in loose if _is_named_as_a_plan(path)] + kept

    def claims(self, path: Path, text: str) -> bool:
        return path.suffix.lower() != ".json"

    def spans(self, document: Document) -> list[TaskSpan]:
        progress = document.whole.section("progress$")
        if progress and document.whole.section("decision log$") and not _has_task_headings(document):
            # Codex's ExecPlan is one piece of work, and only the boxes under `Progress` are its steps.
            return [dataclasses.replace(whole_span(document), boxes=progress.boxes)]
        return super().spans(document)

    def spans_at(self, path: Path, document: Document) -> list[TaskSpan]:
        """A plan in an agent's or Backlog.md's folder is one task, unless its tasks are certain."""
        spans = self.spans(document)
        if spans and spans[0].body is document.whole:
            return spans
        if any(f"/{folder}/" in path.as_posix() for folder in (*_PLAN_MODE, "backlog/tasks")):
            is_one = not are_certain(document, spans)
        else:
            is_one = not spans and document.whole.section(f"{CLOSING}|test plan$") is not None
        return [whole_span(document)] if is_one and document.whole.paragraphs else spans

    def interpret(self, root: Path, plan: Plan, document: Document, spans: list[TaskSpan], ids: Ids) -> Plan:
        if spans and spans[0].body is document.whole:
            task = with_hints(spans[0], plan.tasks[0])
            note = _PROGRESS_NOTE if any(box.ticked for box in document.whole.boxes) else ""
            checks = closing_checks(document.whole.sections(CLOSING))
            task = with_own_criteria(replace(task, verify=checks), document)
            return replace(plan, tasks=(task,), context=note)
        exact = _has_task_headings(document)
        reader = FieldReader(plan.path, ids, exact=exact)
        read = [reader.read(span, task) for span, task in zip(spans, plan.tasks, strict=True)]
        acceptance, prose = _acceptance(document, spans, exact=exact)
        plan = replace(
            plan,
            tasks=tuple(_in_order(read)),
            acceptance=tuple(acceptance) or plan.acceptance,
            warnings=(*plan.warnings, *reader.warnings, *prose),
            faults=(*plan.faults, *reader.faults),
        )
        if not exact:
            plan = inferred(root, plan, spans, scoped=True)
            if acceptance or prose or not spans:
                return plan
            around = [(document.whole.start, spans[0].line), (spans[-1].body.end, document.whole.end)]
            criteria = [text for lines in around for text in acceptance_criteria(document.between(*lines))]
            return replace(plan, tasks=with_closing_criteria(plan.tasks, criteria)) if criteria else plan
        tasks, kinds = zip(*map(_with_prose, spans, plan.tasks), strict=True)
        return replace(plan, tasks=tuple(with_kinds(tasks, kinds, batched=False)))


def _has_task_headings(document: Document) -> bool:
    return any(_TASK(plain(heading.text)) for heading in document.whole.headings if heading.level > 1)


def _with_prose(span: TaskSpan, task: Task) -> tuple[Task, TaskKind | None]:
    """The task with what its prose adds to its fields, and its kind. Only an `Expected:` adds a check."""
    if task.run or task.tests:
        return with_hints(span, task), "change"
    if "Expected" in task.text or "`" in task.title:
        task, kind = with_steps(span, task)
    else:
        task, kind = with_hints(span, task), kind_in(span, task)
    return task, kind or "change"


def _is_named_as_a_plan(path: Path) -> bool:
    words = path.stem.lower().replace("_", "-").replace(".", "-").split("-")
    return words == ["tasks"] or ("plan" in (words[0], words[-1]) and "test" not in words)


def _in_order(read: list[tuple[Task, bool]]) -> list[Task]:
    """Put each task that states no dependencies after the one before it, unless that one waits for it."""
    tasks: list[Task] = []
    awaited: set[str] = set()
    for task, stated in read:
        follows = tasks and not stated and task.id not in awaited
        tasks.append(replace(task, after=(tasks[-1].id,)) if follows else task)
        awaited.update(task.depends_on)
    return tasks


def _acceptance(
    document: Document, spans: list[TaskSpan], *, exact: bool
) -> tuple[list[Check], list[Remark]]:
    checks: list[Check] = []
    prose: list[Remark] = []
    for section in document.whole.sections(r"acceptance(?: (?:criteria|tests|commands|checks))?:?$"):
        if any(span.line < section.line < span.body.end for span in spans):
            continue
        for paragraph in section.paragraphs:
            found = stated_checks(paragraph.text, paragraph.line, exact=exact)
            checks += found
            if paragraph.item and not found:
                text = f"No machine checks this: {one_line(paragraph.text, 100)}"
                prose.append(Remark(text, paragraph.line))
        for fence in section.fences:
            checks += [Check(command, line=line) for command, _, line in fenced_commands(fence, stated=True)]
    return checks, prose
