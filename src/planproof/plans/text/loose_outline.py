"""Finds the tasks of a plan that follows no format."""

import re
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from planproof.markdown.blocks import Heading, Item
from planproof.markdown.document import Document, Section, plain
from planproof.plans.inference.task_kinds import is_an_order, only_looks
from planproof.plans.text.outline import (
    Label,
    TaskSpan,
    heading_spans,
    in_a_box,
    labelled,
    list_spans,
    numbered,
    task_headings,
    task_title,
)

SERIES = re.compile(
    r"\W{0,4}(?P<word>[^\W\d_]{1,12}) ?[#№-]?(?P<number>\d+(?:\.\d+)*[a-z]?)"
    r"(?:[^\W\d_]{1,2}(?=[:：]))?\s*(?:[:：.)—–]|-\s|$)\s*(?P<title>.*)"
)
"""A heading like `Tarefa 2: …` or `T2 — …`: one word of any language, and a number."""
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
_TRANSLATED = r"(?:crit[éè]r\w+|criteri(?:os)?|\w*kriterien|kryteria|критерии|[验驗]收[标標][准準])\b.{0,40}"
"""“Criteria” in other languages. Nothing in a checklist's structure tells criteria from tasks."""
ACCEPTANCE = re.compile(
    rf"\W*(?:\d+[.)]\s*)?(?:{_TRANSLATED}|(?:(?:acceptance|success|done|exit|completion) )?criteria"
    r"|acceptance(?: tests| checks)?|definition of done|done when)(?: \([^()]*\))?\W*$",
    re.I,
)
NOT_WORK = re.compile(
    r"\W*(?:\d+[.)]\s*)?(?:(?:acceptance|success|done|exit|completion) criteria|definition of done"
    rf"|acceptance$|{_TRANSLATED}"
    r"|(?:verification|validation|testing|context|overview|summary|background|goals?|notes?|risks?)$"
    r"|open questions|out of scope|non-goals|prerequisites|post-completion|future|references|test plan)",
    re.I,
)


def _any_label(text: str) -> Label | None:
    found = _LETTERED.fullmatch(text)
    return (found[1] or found[2], found[3]) if found else numbered(text)


def loose_spans(document: Document) -> list[TaskSpan]:
    """The tasks of a plan in no format: steps, numbered headings, a checklist or a numbered list."""
    aside = _lines_under(document, NOT_WORK)
    work = _lines_under(document, _WORK)
    boxes = [item for item in document.whole.boxes if item.line not in aside and not in_a_box(item)]
    ordered = [i for i in document.blocks.items if i.number and not i.parent and i.line not in aside]
    steps = [item for item in ordered if item.line in work]
    # Headings without boxes are not the tasks of a plan that has a `Tasks` checklist.
    has_checklist = any(box.line in work for box in boxes)
    for spans in (
        task_headings(document, labelled("step")),
        task_headings(document, labelled("phase", "stage", "milestone", "part", "iteration")),
        _series(document, aside, work),
        _numbered_headings(document, work, aside),
    ):
        if any(span.boxes for span in spans) or (spans and not has_checklist):
            return spans
    items = boxes or steps or (ordered if len(document.blocks.headings) <= 1 else [])
    if steps and not has_checklist:
        items = steps
    if not items:
        return _work_headings(document, aside)
    labels = [_any_label(plain(item.text.split("\n")[0])) or ("", item.text) for item in items]
    if not all(id for id, _ in labels):
        if items is boxes and not has_checklist and _may_be_criteria(document, boxes):
            return _work_headings(document, aside) or [whole_span(document)]
        labels = [("", title) for _, title in labels]
    return list_spans(document, zip(items, labels, strict=True))


def whole_span(document: Document, id: str = "1", title: str = "") -> TaskSpan:
    """The whole file as one task. Its boxes are its steps and its criteria, but not its notes."""
    notes = {
        line
        for heading in document.blocks.headings
        if heading.level > 1 and (NOT_WORK.match(text := plain(heading.text)) or only_looks(text))
        for line in range(heading.line, heading.end)
    } - criteria_lines(document)
    boxes = [box for box in document.whole.boxes if box.line not in notes]
    title = task_title(title or document.title) or "Carry out the plan"
    return TaskSpan(id, title, document.whole.start, document.whole, boxes)


def criteria_lines(document: Document) -> set[int]:
    """The lines under a heading like `Acceptance criteria`."""
    return _lines_under(document, ACCEPTANCE)


def checklist_spans(section: Section, more: Iterable[Item] = ()) -> list[TaskSpan]:
    """The tasks of a checklist: its headings like `Task 2:` that hold boxes, and its other outer boxes.

    `more` has boxes that count as part of the checklist, wherever they stand.
    """
    document, read = section.document, labelled("task")
    headed = [s for s in task_headings(document, read) if section.start <= s.line < section.end and s.boxes]
    taken = criteria_lines(document) | {box.line for span in headed for box in span.boxes}
    boxes = sorted({*section.boxes, *more}, key=attrgetter("line"))
    items = [box for box in boxes if box.line not in taken and not in_a_box(box)]
    texts = (plain(item.text.split("\n")[0]) for item in items)
    labels = [read(text) or _any_label(text) or ("", text) for text in texts]
    spans = sorted([*headed, *list_spans(document, zip(items, labels, strict=True))], key=attrgetter("line"))
    written = {item.line: id for item, (id, _) in zip(items, labels, strict=True)}
    for place, span in enumerate(spans, start=1):
        span.id = written.get(span.line, span.id) or str(place)
    return spans


def are_certain(document: Document, spans: list[TaskSpan]) -> bool:
    """Whether these are surely the plan's tasks, and not its chapters, its findings or its options."""
    work = _lines_under(document, _WORK)
    names_work = labelled("task", "step", "phase", "stage", "milestone")
    # Where the section for the work is one numbered chapter among others, the next may ask for work too.
    return 0 < len({span.id for span in spans}) == len(spans) and all(
        span.boxes
        or names_work(plain(document.lines[span.line - 1]).lstrip("# "))
        or (span.line in work and not numbered(span.phase or ""))
        for span in spans
    )


def _may_be_criteria(document: Document, boxes: list[Item]) -> bool:
    """Whether a checklist follows the sections that describe the work, and orders nothing itself."""
    before = [h for h in document.blocks.headings if h.level > 1 and h.end <= boxes[0].line]
    return len(before) > 1 and not any(is_an_order(box.text) for box in boxes)


def _series(document: Document, aside: set[int], work: set[int]) -> list[TaskSpan]:
    """The longest run of headings that share a word and count on, if the plan's work lies under them.

    It does if they hold checkboxes or, in a plan with no section for its work, a good part of the text.
    """
    groups: defaultdict[tuple[int, str], list[tuple[Heading, Label]]] = defaultdict(list)
    for heading in document.blocks.headings:
        text = plain(heading.text)
        if heading.line not in aside and (found := SERIES.match(text)):
            label = _any_label(text) or (found["number"], found["title"])
            groups[heading.level, found["word"].lower()].append((heading, label))
    for group in sorted(groups.values(), key=len, reverse=True):
        if len({id for _, (id, _) in group}) < len(group):
            continue  # numbers that start again are those of steps within tasks
        spans = heading_spans(document, group)
        boxes = [plain(box.text) for span in spans for box in span.boxes]
        if any(map(is_an_order, boxes)):
            continue  # the plan is in English, where a word like `Week` only groups a checklist
        has_steps = bool(boxes) and all(map(SERIES.match, boxes))
        share = sum(span.body.end - span.line for span in spans) / len(document.lines)
        if (len(group) > 1 or has_steps) and share > 1 / 3 and (boxes or not work):
            return spans
    return []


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
    return heading_spans(document, top)


def _work_headings(document: Document, aside: set[int]) -> list[TaskSpan]:
    """The headings right beneath one like `Changes`, which a plan mode often leaves unnumbered."""
    parents = [h for h in document.blocks.headings if h.level > 1 and _ONLY_WORK.fullmatch(plain(h.text))]
    found = [
        (heading, ("", plain(heading.text)))
        for parent in parents[:1]
        for heading in document.under(parent).headings
        if heading.level == parent.level + 1 and heading.line not in aside
    ]
    return heading_spans(document, found)


def _lines_under(document: Document, title: re.Pattern[str]) -> set[int]:
    found = [h for h in document.blocks.headings if h.level > 1 and title.match(plain(h.text))]
    return {line for heading in found for line in range(heading.line, heading.end)}
