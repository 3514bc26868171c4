"""Finds the tasks of a plan that is laid out in headings or in a list."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from planproof.markdown.blocks import Heading, Item
from planproof.markdown.document import Document, Section, plain
from planproof.model.plan import Task

Label = tuple[str, str]
"""An id, which may be empty, and a title."""

_MARK = re.compile(r"\[([ xX])\]\s*")
_NUMBERED = re.compile(r"(\d+(?:\.\d+)*[a-z]?)(?:\s*[:.)]\s+|\s+[—–-]\s+|(?<=\.\d)\s+|(?<=\.\d\d)\s+)(.+)")
_LETTERED = re.compile(
    r"(?:([A-Z]{1,2}-?\d+(?:\.\d+)*[a-z]?)|(?:Unit|Slice|Batch|Change|Fix|Commit) (\d+))"
    r"(?:[:.)]|\s+[—–-])\s+(.+)"
)
_OPENING = re.compile(
    r"(?:purpose|context|overview|(?:executive )?summary|background|goals?|problem|outcome|introduction)$",
    re.I,
)
_ORDER = re.compile(
    r"^(?:add|create|implement|update|write|remove|delete|fix|move|rename|replace|refactor|wire|use)\b"
    r"|\w changes$",
    re.I,
)
_WORK = re.compile(
    r"\W*(?:\d+[.)]\s*)?(?:(?:detailed|proposed|planned|required|implementation|execution|work|action|the)\s+)*"
    r"(?:steps|tasks?|task (?:list|breakdown)|implementation|plan|changes|to-?dos?|checklist|phases|items)\b",
    re.I,
)
_ONLY_WORK = re.compile(rf"{_WORK.pattern}(?: units| slices)?:?", re.I)
_NOT_WORK = re.compile(
    r"\W*(?:\d+[.)]\s*)?(?:(?:acceptance|success|done|exit|completion) criteria|definition of done"
    r"|acceptance$"
    r"|(?:verification|validation|testing|context|overview|summary|background|goals?|notes?|risks?)$"
    r"|open questions|out of scope|non-goals|prerequisites|post-completion|future|references|test plan)",
    re.I,
)


@dataclass(slots=True)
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

    def task(self, id: str) -> Task:
        own = [self.item] if self.item and self.item.mark else self.boxes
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


def _any_label(text: str) -> Label | None:
    found = _LETTERED.fullmatch(text)
    return (found[1] or found[2], found[3]) if found else numbered(text)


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
    return _heading_spans(document, found)


def _title(text: str) -> str:
    """A title as one line, without a tick that somebody added on finishing."""
    return plain(text).strip("✅✔✓ \ufe0f")


def _is_part(heading: Heading, id: str, parent: Heading, label: Label) -> bool:
    """Whether a heading is a step of the task above it, as `Task 2.1` is beneath `Task 2`."""
    within = heading.line < parent.end
    return within and (not id or bool(re.match(rf"{re.escape(label[0])}[.a-z-]", id)))


def _heading_spans(document: Document, found: list[tuple[Heading, Label]]) -> list[TaskSpan]:
    spans = []
    phases = _phases(document, [heading.line for heading, _ in found], {heading.line for heading, _ in found})
    for place, ((heading, (id, title)), phase) in enumerate(zip(found, phases, strict=True), start=1):
        end = _end_of_steps(document, heading)
        end = min(end, found[place][0].line) if place < len(found) else end
        body = document.between(heading.line + 1, end)
        id = id or str(place)
        spans.append(TaskSpan(id, _title(title) or f"Task {id}", heading.line, body, body.boxes, phase))
    return spans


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
        name = _title(title.split("\n")[0]) or f"Task {id}"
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


def loose_spans(document: Document) -> list[TaskSpan]:
    """The tasks of a plan in no format: steps, numbered headings, a checklist or a numbered list."""
    aside = _lines_under(document, _NOT_WORK)
    work = _lines_under(document, _WORK)
    # Headings without boxes are not the tasks of a plan that has a `Tasks` checklist.
    has_checklist = any(box.line in work and box.line not in aside for box in document.whole.boxes)
    for read in (labelled("step"), labelled("phase", "stage", "milestone", "part", "iteration")):
        spans = task_headings(document, read)
        if any(span.boxes for span in spans) or (spans and not has_checklist):
            return spans
    spans = _numbered_headings(document, work, aside)
    if any(span.boxes for span in spans) or (spans and not has_checklist):
        return spans
    boxes = [item for item in document.whole.boxes if item.line not in aside and not in_a_box(item)]
    ordered = [i for i in document.blocks.items if i.number and not i.parent and i.line not in aside]
    steps = [item for item in ordered if item.line in work]
    items = boxes or steps or (ordered if len(document.blocks.headings) <= 1 else [])
    if steps and not any(box.line in work for box in boxes):
        items = steps
    if not items:
        return _work_headings(document, aside)
    labels = [_any_label(plain(item.text.split("\n")[0])) or ("", item.text) for item in items]
    if not all(id for id, _ in labels):
        labels = [("", title) for _, title in labels]
    return list_spans(document, zip(items, labels, strict=True))


def _numbered_headings(document: Document, work: set[int], aside: set[int]) -> list[TaskSpan]:
    headings = [h for h in document.blocks.headings if h.level > 1]
    found = [(heading, label) for heading in headings if (label := _any_label(plain(heading.text)))]
    # "1. Purpose" opens a document's chapters, unless the others say what to do.
    opens = found and _OPENING.match(found[0][1][1])
    chapters = found[0][0].level if opens and not any(_ORDER.search(title) for _, (_, title) in found) else 0
    found = [
        (heading, label)
        for heading, label in found
        if heading.line not in aside or (heading.line - 1 in work and label[1].lower() == "testing")
    ]
    within = [(h, label) for h, label in found if {h.line - 1, h.line} <= work and h.level > chapters]
    # A letter may as well number decisions or questions.
    found = within or [
        (heading, label)
        for heading, label in found
        if document.under(heading).boxes or (numbered(plain(heading.text)) and not chapters)
    ]
    top: list[tuple[Heading, Label]] = []
    for heading, label in found:
        if not top or heading.line >= top[-1][0].end:
            top.append((heading, label))
    return _heading_spans(document, top)


def _work_headings(document: Document, aside: set[int]) -> list[TaskSpan]:
    """The headings right beneath one like `Changes`, which a plan mode often leaves unnumbered."""
    parents = [h for h in document.blocks.headings if h.level > 1 and _ONLY_WORK.fullmatch(plain(h.text))]
    found = [
        (heading, ("", plain(heading.text)))
        for parent in parents[:1]
        for heading in document.under(parent).headings
        if heading.level == parent.level + 1 and heading.line not in aside
    ]
    return _heading_spans(document, found)


def _lines_under(document: Document, title: re.Pattern[str]) -> set[int]:
    found = [h for h in document.blocks.headings if h.level > 1 and title.match(plain(h.text))]
    return {line for heading in found for line in range(heading.line, heading.end)}


def in_a_box(item: Item) -> bool:
    return item.parent is not None and (item.parent.mark is not None or in_a_box(item.parent))
