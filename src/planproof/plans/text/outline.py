"""Finds the tasks of a plan that is laid out in headings or in a list."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from planproof.markdown.blocks import Heading, Item
from planproof.markdown.document import Document, Section, plain
from planproof.model.plan import Task
from planproof.plans.inference.task_kinds import is_an_order, is_by_hand

Label = tuple[str, str]
"""An id, which may be empty, and a title."""

_MARK = re.compile(r"\[([ xX])\]\s*")
_NUMBERED = re.compile(r"(\d+(?:\.\d+)*[a-z]?)(?:\s*[:.)]\s+|\s+[—–-]\s+|(?<=\.\d)\s+|(?<=\.\d\d)\s+)(.+)")


@dataclass
class TaskSpan:
    """The place of one task in a Markdown plan."""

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

    @cached_property
    def steps_for_a_person(self) -> set[Item]:
        """The entries that say they are done by hand, or whose parent, label or heading says so."""
        body = self.body
        sections = [body.document.under(heading) for heading in body.headings if is_by_hand(heading.text)]
        labels = [p for p in body.paragraphs if not p.item and is_by_hand(p.text.rpartition("\n")[2])]
        beneath = [item for section in sections for item in section.items]
        beneath += [item for label in labels for item in body.following(label)[0]]
        found = {item for item in beneath if not is_an_order(item.text)}
        for item in body.items:
            if item is not self.item and (item.parent in found or is_by_hand(item.text)):
                found.add(item)
        return found

    def task(self, id: str) -> Task:
        if self.item and self.item.mark:
            own = [self.item]
        elif any(box.ticked for box in self.boxes):
            # A step for a person stays unticked when the rest of its task has landed.
            own = [box for box in self.boxes if box.ticked or box not in self.steps_for_a_person]
        else:
            own = []
        done = bool(own) and all(box.ticked for box in own)
        text = self.body.text
        return Task(id, self.title, text, self.line, "done" if done else "pending", phase=self.phase)


def labelled(*words: str) -> Callable[[str], Label | None]:
    """A reader of titles like `Task T1: Title`. An id with no digit needs a separator, unlike `Task list`."""
    separator = r"(?:\s*[:：]\s*|\s*[—–]\s*|\s+--?\s+|[.)]\s+)"
    pattern = re.compile(
        rf"\W{{0,4}}(?:{'|'.join(words)})(?:{separator}|\s+#?(?P<word>\w[\w./+-]*?){separator}"
        rf"|s? (?P<range>\d+[–-]\d+){separator}"
        rf"|\s*#?(?P<number>(?:[A-Za-z]+[-_]?)?\d[\w.-]*?)(?:{separator}|\s+|$))",
        re.I,
    )

    def read(text: str) -> Label | None:
        found = pattern.match(text[:200])
        if not found:
            return None
        return found["word"] or found["range"] or found["number"] or "", text[found.end() :]

    return read


def numbered(text: str) -> Label | None:
    found = _NUMBERED.fullmatch(text)
    return (found[1], found[2]) if found else None


def task_headings(document: Document, read: Callable[[str], Label | None]) -> list[TaskSpan]:
    """The tasks whose headings `read` accepts.

    Each ends at the next, or at a heading of its rank or above.
    """
    found: list[tuple[Heading, Label]] = []
    tops = sum(heading.level == 1 for heading in document.blocks.headings)
    for place, heading in enumerate(document.blocks.headings):
        label = read(_MARK.sub("", plain(heading.text), count=1))
        names_the_plan = place == 0 and heading.level == 1 and tops == 1
        if label and not names_the_plan and not (found and _is_part(heading, label[0], *found[-1])):
            found.append((heading, label))
    return heading_spans(document, found)


def task_title(text: str) -> str:
    """A title as one line, without a tick that somebody added on finishing."""
    return plain(text).strip("✅✔✓ \ufe0f")


def _is_part(heading: Heading, id: str, parent: Heading, label: Label) -> bool:
    """Whether a heading is a step of the task above it, as `Task 2.1` is beneath `Task 2`."""
    within = heading.line < parent.end
    return within and (not id or bool(re.match(rf"{re.escape(label[0])}[.a-z-]", id)))


def heading_spans(document: Document, found: list[tuple[Heading, Label]]) -> list[TaskSpan]:
    spans = []
    phases = _phases(document, [heading.line for heading, _ in found], {heading.line for heading, _ in found})
    for place, ((heading, (id, title)), phase) in enumerate(zip(found, phases, strict=True), start=1):
        end = _end_of_steps(document, heading)
        end = min(end, found[place][0].line) if place < len(found) else end
        body = document.between(heading.line + 1, end)
        id = id or str(place)
        spans.append(TaskSpan(id, task_title(title) or f"Task {id}", heading.line, body, body.boxes, phase))
    if spans and not any(span.boxes for span in spans):
        _add_index_boxes(document, spans, [heading for heading, _ in found])
    return spans


def _add_index_boxes(document: Document, spans: list[TaskSpan], headings: list[Heading]) -> None:
    """Give each task its box in a checklist that names them all in order, like `- [x] Milestone 1: …`."""
    names = [_name(heading.text) for heading in headings]
    known = set(names)
    boxes = [box for box in document.whole.boxes if _name(box.text) in known]
    if [_name(box.text) for box in boxes] == names:
        for span, box in zip(spans, boxes, strict=True):
            span.boxes = [box]


def _name(title: str) -> str:
    """What a title says before its colon or dash."""
    return re.split(r"[:：—–]| - ", plain(title).lower(), maxsplit=1)[0].strip()


def _end_of_steps(document: Document, task: Heading) -> int:
    """The line after a task, counting headings like `Step 1` as part of it even at its own rank."""
    end, number = task.end, 1
    while steps := document.between(end, end + 1).sections(rf"step {number}\b"):
        end, number = steps[0].end, number + 1
    return end


def list_spans(
    document: Document, found: Iterable[tuple[Item, Label]], *, deepest: int = 6
) -> list[TaskSpan]:
    """The tasks that these list entries begin. Headings down to level `deepest` are their phases."""
    entries = list(found)
    lines = [item.line for item, _ in entries]
    phases, innermost = _phases(document, lines, set(), deepest), _phases(document, lines, set())
    places = zip(entries, phases, innermost, strict=True)
    spans = []
    for place, ((item, (id, title)), phase, under) in enumerate(places, start=1):
        body = document.between(item.line, min(item.end, lines[place]) if place < len(lines) else item.end)
        id = id or str(place)
        name = task_title(title.split("\n")[0]) or f"Task {id}"
        spans.append(TaskSpan(id, name, item.line, body, body.boxes, phase, item, under or ""))
    return spans


def _phases(document: Document, lines: list[int], tasks: set[int], deepest: int = 6) -> Iterator[str | None]:
    """The title of the innermost heading above each line. A repeated title is numbered."""
    headings = [h for h in document.blocks.headings if 1 < h.level <= deepest and h.line not in tasks]
    around: list[tuple[int, str]] = []
    seen, place = Counter[str](), 0
    for line in lines:
        while place < len(headings) and headings[place].line < line:
            title = plain(headings[place].text)
            seen[title] += 1
            around.append((headings[place].end, title if seen[title] == 1 else f"{title} ({seen[title]})"))
            place += 1
        while around and around[-1][0] <= line:
            around.pop()
        yield around[-1][1] if around else None


def in_a_box(item: Item) -> bool:
    return item.parent is not None and (item.parent.mark is not None or in_a_box(item.parent))
