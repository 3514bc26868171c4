"""spec-kit: `specs/NNN-name/tasks.md`, with lines like `- [ ] T001 [P] [US1] Title` under phases."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.blocks import Item
from planproof.markdown.document import Document, parse, plain
from planproof.model.errors import PlanproofError
from planproof.model.plan import Plan, Remark, Task
from planproof.model.policy import Policy
from planproof.plans.formats.markdown_format import MarkdownFormat
from planproof.plans.inference.task_fields import inferred
from planproof.plans.locations import matching
from planproof.plans.ordering import Ids, chained
from planproof.plans.records import text_of
from planproof.plans.text.loose_outline import loose_spans
from planproof.plans.text.outline import Label, TaskSpan, list_spans, task_headings
from planproof.plans.text.source import read_markdown, shown

_ID = r"[Tt][A-Z]?-?\d+(?:[.–/+-]?[A-Za-z\d]+){0,3}"
_TAGS = r"(?:\s*\[[^\[\]]{1,20}\](?!\())*"
_LEADING_TAGS = r"(?:[\[(](?:P|US\d+)[\])] ?)*\W{0,4}"
_TASK = re.compile(rf"{_LEADING_TAGS}({_ID})(?:[*_`~\]]|[:.](?=\s))*{_TAGS}[*_]*(?:\s*[:—–-]\s|\s+|$)")
_BOXLESS = re.compile(rf"\W{{0,2}}{_ID}\W{{0,2}}{_TAGS}:")
_DEPENDS = re.compile(rf"\b(?:depends on|after|requires|blocked by):? ((?:{_ID}(?:[-–, ]|and)*)+)", re.I)
_DOCUMENTS = ("spec.md", "plan.md", "data-model.md", "research.md", "quickstart.md")


class SpecKit(MarkdownFormat):
    tick_mark = "X"
    policy = Policy(batch="phase", implied_order=True)

    def find(self, root: Path) -> list[Path]:
        """The task lists, with that of the active feature first."""
        paths = matching(root, "specs/*/tasks.md") + sorted(root.glob(".specify/specs/*/tasks.md"))
        active = text_of(root, ".specify/feature.json")
        return sorted(paths, key=lambda path: f'{path.parent.name}"' not in active)

    def stands_for(self, path: Path, text: str) -> list[Path]:
        """The `tasks.md` beside a feature's design documents, such as its `plan.md`."""
        tasks = path.with_name("tasks.md")
        is_document = path.name in _DOCUMENTS and path.parent.parent.name == "specs"
        return [tasks] if is_document and tasks.is_file() else []

    def claims(self, path: Path, text: str) -> bool:
        if path.suffix.lower() != ".md":
            return False
        if path.name.lower() == "tasks.md" and path.parent.parent.name == "specs":
            return True
        whole = parse(text).whole
        has_ids = any(re.match(r"\W*T\d{3}", box.text) for box in whole.boxes)
        return has_ids and not whole.section(r"task \w*\d")

    def siblings(self, root: Path, path: Path, document: Document) -> list[Path]:
        beside = [*(path.with_name(name) for name in _DOCUMENTS), *sorted(path.parent.glob("contracts/*"))]
        return [*(beside if path.parent != root else []), root / ".specify/memory/constitution.md"]

    def spans(self, document: Document) -> list[TaskSpan]:
        items = _outermost([item for item in document.whole.boxes if _label(item.text)])
        if not items and (headings := task_headings(document, _label)):
            return headings
        items = items or _outermost([item for item in document.whole.items if _BOXLESS.match(item.text)])
        levels = [h.level for h in document.whole.headings if re.match(r"\W*phase\b", h.text, re.I)]
        found = ((item, label) for item in items if (label := _label(item.text)))
        return list_spans(document, found, deepest=max(min(levels, default=2), 2)) or loose_spans(document)

    def interpret(self, root: Path, plan: Plan, document: Document, spans: list[TaskSpan], ids: Ids) -> Plan:
        plan = inferred(root, plan, spans)
        parallel = ["[P]" in document.lines[span.line - 1].upper() for span in spans]
        tasks = chained(list(_with_stated_dependencies(plan.tasks, ids)), parallel)
        return replace(plan, tasks=tuple(tasks), consents=tuple(_open_checklists(root, root / plan.path)))


def _label(text: str) -> Label | None:
    found = _TASK.match(text)
    return (found[1], text[found.end() :]) if found else None


def _outermost(items: list[Item]) -> list[Item]:
    """The entries that lie within no other of them. A task within a task is one of its steps."""
    kept: list[Item] = []
    for item in items:
        if not kept or item.line >= kept[-1].end:
            kept.append(item)
    return kept


def _with_stated_dependencies(tasks: tuple[Task, ...], ids: Ids) -> Iterator[Task]:
    """The tasks with the dependencies that prose like "(depends on T012, T013)" gives them."""
    earlier: set[str] = set()
    for task in tasks:
        named = (name for found in _DEPENDS.findall(plain(task.text)) for name in ids.mentioned(found))
        yield replace(task, depends_on=tuple(name for name in named if name in earlier))
        earlier.add(task.id)


def _open_checklists(root: Path, path: Path) -> Iterator[Remark]:
    for checklist in sorted(path.parent.glob("checklists/*.md")):
        name = shown(root, checklist)
        try:
            boxes = [box for box in read_markdown(root, checklist).whole.boxes if not box.ticked]
        except PlanproofError:
            yield Remark("This checklist cannot be read, so it may have open items.", path=name)
            continue
        if boxes:
            yield Remark(f"This checklist is not complete: {len(boxes)} unticked.", boxes[0].line, name)
