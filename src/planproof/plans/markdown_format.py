"""What the Markdown formats share: a plan is units of work, and the text around them is their context."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from planproof.model.plan import Plan, Remark, Task
from planproof.model.policy import Policy
from planproof.plans.blocks import Item
from planproof.plans.documents import read_documents
from planproof.plans.format import Format
from planproof.plans.identity import digest_of, distinct, places_of, plan_name
from planproof.plans.markdown import Document, Section, parse, plain, tick
from planproof.plans.ordering import Ids
from planproof.plans.source import decode, patched, shown

_OPEN_BOX = re.compile(r"\[(?:\s{0,2}|[-~/!?>])\]")
_TASK_LIKE = re.compile(r"\s*(?:#{1,6}\s*\W{0,2}(?:task|iteration|step|phase)\s|[-*+] \[.\] )", re.I)


@dataclass(slots=True)
class Unit:
    """The place of one task in the file."""

    id: str
    """As written."""
    title: str
    line: int
    body: Section
    """All that is said under the title."""
    boxes: list[Item]
    """Ticked when the task lands. It is done when its own box is ticked or, having none, all of these."""
    phase: str | None = None
    item: Item | None = None
    """The list entry that it is, unless it is a heading."""
    under: str = ""
    """The title of the heading right above that entry."""

    def task(self, id: str) -> Task:
        own = [self.item] if self.item and self.item.mark else self.boxes
        done = bool(own) and all(box.ticked for box in own)
        text = self.body.text
        return Task(id, self.title, text, self.line, "done" if done else "pending", phase=self.phase)


class MarkdownFormat(Format):
    tick_mark = "x"
    policy = Policy()

    def units(self, document: Document) -> list[Unit]:
        raise NotImplementedError

    def understand(self, root: Path, plan: Plan, document: Document, units: list[Unit], ids: Ids) -> Plan:
        """Add what the format offers to a plan whose tasks have only their id, title, text and status."""
        raise NotImplementedError

    def siblings(self, root: Path, path: Path, document: Document) -> list[Path]:
        """The spec and design files that may lie beside the plan."""
        return []

    def read(self, root: Path, path: Path, text: str) -> Plan:
        name = shown(root, path)
        document = parse(text, name)
        units = self.units(document)
        ids = Ids([unit.id for unit in units], [unit.line for unit in units])
        siblings = read_documents(
            root, [file for file in self.siblings(root, path, document) if file != path]
        )
        plan = Plan(
            path=name,
            format=self.name,
            name=plan_name(root, path),
            digest=digest_of(document.unmarked),
            tasks=tuple(unit.task(id) for unit, id in zip(units, ids.ids, strict=True)),
            title=re.sub(r"^(?:implementation plan|plan|tasks)\s*[:—–-]\s+", "", document.title, flags=re.I),
            context="\n\n".join(filter(None, [*_around(document, units), siblings.text])),
            documents=(name, *siblings.paths),
            policy=self.policy,
            warnings=(*ids.warnings, *siblings.warnings, *_stray_boxes(document, units)),
            faults=tuple(_hidden_tasks(document)),
        )
        plan = self.understand(root, plan, document, units, ids)
        return replace(plan, faults=(*plan.faults, *ids.faults))

    def mark(self, data: bytes, done: Sequence[Task]) -> bytes:
        text = decode(data)
        if not _OPEN_BOX.search(text):
            return data
        units = self.units(parse(text))
        present = list(
            zip(distinct([unit.id for unit in units]), [unit.title for unit in units], strict=True)
        )
        boxes = [box for place in places_of(done, present) for box in units[place].boxes if not box.ticked]
        return patched(data, [tick(box, self.tick_mark) for box in dict.fromkeys(boxes)])


def title_of(text: str) -> str:
    """A title is one line, and a mark that somebody adds to it on finishing is no part of it."""
    return plain(text).strip("✅✔✓ \ufe0f")


def _around(document: Document, units: list[Unit]) -> Iterator[str]:
    """The text outside every task, but for headings that had only tasks beneath them."""
    start = document.whole.start
    for end, after in [*((unit.line, unit.body.end) for unit in units), (document.whole.end, 0)]:
        if start < end:
            lines = document.between(start, end).text.split("\n")
            if any(line.strip(" -") and not line.startswith("#") for line in lines):
                yield "\n".join(lines)
        start = max(start, after)


def _stray_boxes(document: Document, units: list[Unit]) -> Iterator[Remark]:
    owned = {box.line for unit in units for box in unit.body.boxes}
    stray = [box.line for box in document.whole.boxes if not box.ticked and box.line not in owned]
    if stray:
        text = f"This checkbox is part of no task, so it makes no work ({len(stray)} in all)."
        yield Remark(text, stray[0])


def _hidden_tasks(document: Document) -> Iterator[Remark]:
    """A fence or a comment that is never closed swallows the rest of the file."""
    blocks = document.blocks
    unclosed = [(fence, "code fence") for fence in blocks.fences if not fence.closed]
    unclosed += [(comment, "comment") for comment in blocks.comments if "-->" not in comment.text]
    for block, kind in unclosed:
        lines = enumerate(document.lines[block.line : block.end - 1], start=block.line + 1)
        if hidden := next((number for number, line in lines if _TASK_LIKE.match(line)), None):
            text = f"This {kind} is never closed, so what looks like work on line {hidden} is hidden."
            yield Remark(text, block.line, mend=f"Close the {kind}.")
