"""The three generations of pi-workflow-kit plans, and the tasks and tags of each."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from planproof.markdown.blocks import Heading
from planproof.markdown.document import Document, Section, plain
from planproof.model.plan import Remark, Task
from planproof.model.policy import Checkpoints, Policy, ReviewMode
from planproof.plans.inference.paths import FileList, read_scope
from planproof.plans.inference.task_kinds import may_change_nothing
from planproof.plans.records import fit
from planproof.plans.text.outline import TaskSpan

POLICY = Policy(
    land="current",
    tests="first",
    checkpoints="full",
    review="parallel",
    failures_in_a_row=None,
    ordered=True,
    new_tests_in_scope=True,
    block_waits=True,
    follow_ups=True,
    shows_evidence=True,
    stop_resets=True,
    records_progress=True,
    lessons="docs/lessons.md",
    commit_documents="docs: add implementation plan",
)


class Dialect(NamedTuple):
    heading: re.Pattern[str]
    noun: str
    policy: Policy
    checkpoints: dict[str, Checkpoints]


def _heading(word: str) -> re.Pattern[str]:
    return re.compile(rf"{word} ?(\d+(?:\.\d+)?[a-z]?)\s*(?:[:.—–-]\s*(.*)|$)", re.I)


REQUIREMENTS = Dialect(
    _heading("requirement"), "Requirement", POLICY, {"full": "full", "spec": "spec", "none": "none"}
)
"""1.x."""
DESIGN = Dialect(
    _heading("R"),
    "Requirement",
    replace(POLICY, checkpoints="none", review="none"),
    {"full": "full", "spec": "none", "none": "none"},
)
"""2.x, where the design is the plan."""
TASKS = Dialect(
    _heading("task"),
    "Task",
    replace(POLICY, checkpoints="none", review="inline"),
    {"done": "full", "test": "spec", **REQUIREMENTS.checkpoints},
)
"""Before 1.0."""
NUMBERS = TASKS._replace(heading=re.compile(r"(\d+[a-z]?)\s*[:.—–-]\s+(.*)"))
"""The same, with headings like `### 1 — Title` beneath `## Tasks`."""

_REVIEWS: dict[str, ReviewMode] = {"parallel": "parallel", "inline": "inline", "skip": "none"}
_TAG = re.compile(r"(checkpoints?|review|feature review)\s*:\W*(\w*)", re.I)
_OWN_SECTION = re.compile(r"setup$|feature acceptance", re.I)


def dialect_of(document: Document) -> Dialect | None:
    dialects = (REQUIREMENTS, DESIGN, TASKS, NUMBERS)
    return next((dialect for dialect in dialects if _headings(document, dialect)), None)


def _headings(document: Document, dialect: Dialect) -> list[tuple[Heading, re.Match[str]]]:
    section = document.whole.section("tasks$") if dialect is NUMBERS else document.whole
    headings = (heading for heading in (section.headings if section else ()) if heading.level in (2, 3))
    return [(heading, found) for heading in headings if (found := dialect.heading.match(plain(heading.text)))]


def spans_of(document: Document, dialect: Dialect) -> list[TaskSpan]:
    """Where each requirement lies. In 2.x its tags are headings of its own rank, and do not end it."""
    found = _headings(document, dialect)
    starts = {heading.line for heading, _ in found}
    spans = []
    for heading, name in found:
        ends = (
            other.line
            for other in document.between(heading.line + 1, document.whole.end).headings
            if other.line in starts
            or (other.level <= 2 and not _TAG.match(plain(other.text)))
            or (other.level <= heading.level and _OWN_SECTION.match(plain(other.text)))
        )
        section = Section(document, heading.line + 1, next(ends, document.whole.end), heading)
        title = name[2] or f"{dialect.noun} {name[1]}"
        spans.append(TaskSpan(name[1], title, heading.line, section, section.boxes))
    return spans


def tags_of(section: Section) -> list[tuple[str, str, int]]:
    """Each tag's name (`checkpoint`, `review`), its value and its line."""
    texts = [(plain(heading.text), heading.line) for heading in section.headings]
    texts += [(line.strip("<!-> "), c.line) for c in section.comments for line in c.text.split("\n")]
    fields = (field for field in section.fields() if re.fullmatch(r"\W*\w+\W*", field.value))
    texts += [(f"{field.name}: {field.value}", field.line) for field in fields]
    tags = ((_TAG.match(text), line) for text, line in texts)
    return [(tag[1].lower().removesuffix("s"), tag[2].lower(), line) for tag, line in tags if tag]


def task_of(span: TaskSpan, dialect: Dialect, faults: list[Remark]) -> Task:
    name = f"{dialect.noun} {span.id}"
    tags = tags_of(span.body)
    for tag, value, line in tags:
        known = {"checkpoint": list(dialect.checkpoints), "review": list(_REVIEWS)}.get(tag)
        if known and value not in known:
            mend = f"Use one of {', '.join(known)}."
            faults.append(Remark(f"{name} has the unknown {tag} tag '{fit(value, 40)}'.", line, mend=mend))
    stops = {dialect.checkpoints.get(value) for tag, value, _ in tags if tag == "checkpoint"}
    strictest_first: tuple[Checkpoints, ...] = ("full", "spec", "none")
    checkpoints = next((stop for stop in strictest_first if stop in stops), None)
    review = next((_REVIEWS.get(value) for tag, value, _ in tags if tag == "review"), None)
    if (checkpoints, review) == ("spec", "none"):
        text = (
            f"{name} has `Checkpoints: spec` with `Review: skip`, so nobody would look at its implementation."
        )
        faults.append(Remark(text, span.line, mend="Use `Review: inline`, or other checkpoints."))
    scope = _files(span.body) if dialect.noun == TASKS.noun else FileList((), True)
    trivial = any(re.search(r"tdd:\s*trivial", comment.text) for comment in span.body.comments)
    task = Task(
        id=span.id,
        title=span.title,
        text=span.body.text,
        line=span.line,
        files=scope.files or None,
        files_complete=scope.complete,
        tests="optional" if trivial else None,
        checkpoints=checkpoints,
        review=review,
    )
    return replace(task, may_change_nothing=trivial and may_change_nothing(task))


def _files(section: Section) -> FileList:
    fields = [field for field in section.fields() if field.name in ("files", "file")]
    return read_scope(
        entry for field in fields for entry in (field.value, *(item.text for item in field.items))
    )
