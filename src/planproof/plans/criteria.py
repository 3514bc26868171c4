"""Finds a task's criteria in its text, whichever format its plan has."""

import re
from collections.abc import Iterable, Sequence
from textwrap import dedent

from msgspec.structs import replace

from planproof.markdown.blocks import Field, Item
from planproof.markdown.document import Document, Section, code_spans, plain
from planproof.model.errors import PlanproofError
from planproof.model.plan import Check, Criterion, Task
from planproof.plans.formats.native_fields import FIELDS
from planproof.plans.inference.checks import read_check
from planproof.plans.inference.instructions import CLOSING
from planproof.plans.inference.paths import is_path
from planproof.plans.text.loose_outline import ACCEPTANCE
from planproof.plans.workflows.improve.criteria import is_settled_by, words_around

_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]", re.M)
_STEP = re.compile(r"\W*step \d", re.I)
_REFERENCES = re.compile(r"_[^_]+:.*_")
"""An entry such as `_Requirements: 1.2_`, which points to another document."""


def criteria_of(task: Task) -> tuple[Criterion, ...]:
    """The criteria that the task's format gave it, or its acceptance list, or else the lists in its text."""
    if task.listed_criteria or not _LIST_ITEM.search(task.text):
        return task.listed_criteria
    try:
        whole = Document(dedent(task.text), task.id).whole
    except PlanproofError:  # text from a JSON plan need not be Markdown that can be read
        return ()
    items = _acceptance_list(whole) or _other_lists(whole, task.title)
    return with_criteria(task, [_text(item, whole) for item in items]).listed_criteria


def with_criteria(task: Task, texts: Iterable[str]) -> Task:
    """The task with these criteria added to its list."""
    new = (Criterion(plain(text), task.title, _commands(text, task)) for text in texts if text)
    return replace(task, listed_criteria=tuple(dict.fromkeys((*task.listed_criteria, *new))))


def with_closing_criteria(tasks: Sequence[Task], texts: Sequence[str]) -> tuple[Task, ...]:
    """The tasks, with the criteria of the whole plan given to its last change: only then can they hold."""
    last = last_change(tasks)
    return tuple(
        with_criteria(replace(task, listed_criteria=criteria_of(task)), texts) if task is last else task
        for task in tasks
    )


def with_own_criteria(task: Task, document: Document) -> Task:
    """A task that is a whole file, with the file's criteria. Its other lists are background.

    If no heading names them, they are its open boxes, since those are ticked when the task lands.
    """
    listed = acceptance_criteria(document.whole)
    closing = document.whole.sections(f"{CLOSING}|test plan$|.* and acceptance$")
    listed = listed or [text for section in closing for text in list_entries(section)]
    listed = listed or [box.text for box in document.whole.boxes if not box.ticked]
    return with_criteria(task, listed or [task.title])


def last_change(tasks: Sequence[Task]) -> Task | None:
    """The last change that is left to make or, if none is, the last of all."""
    changes = [task for task in tasks if task.kind == "change"]
    left = [task for task in changes if task.status not in ("done", "skipped")]
    return next(reversed(left or changes), None)


def acceptance_criteria(section: Section) -> list[str]:
    """The entries under every heading like `Acceptance criteria`, or else under such a label."""
    parts = section.sections(ACCEPTANCE.pattern)
    listed = [text for part in parts for text in list_entries(part) or _rows(part)]
    return listed or [_text(item, section) for item in _acceptance_list(section)]


def list_entries(section: Section) -> list[str]:
    return [_text(item, section) for item in _outermost(section.items)]


def _rows(section: Section) -> list[str]:
    return [" — ".join(filter(None, row.cells)) for table in section.tables for row in table.rows]


def _acceptance_list(whole: Section) -> list[Item]:
    for section in whole.sections(ACCEPTANCE.pattern):
        if items := _outermost(section.items):
            return items
    for paragraph in whole.paragraphs:
        is_label = ACCEPTANCE.match(plain(paragraph.text.rpartition("\n")[2]))
        if is_label and (items := whole.following(paragraph)[0]):
            return items
    return []


def _other_lists(whole: Section, title: str) -> list[Item]:
    """The entries that say what the task is to achieve, without its fields, steps and lists of files."""
    fields = [field for field in whole.fields() if field.name in FIELDS or _names_only_files(field.value)]
    settings = {field.item for field in fields} | {item for field in fields for item in _values(field)}
    # In a plan that is one long list, the text of a task begins with the entry that is the task.
    entries = (item for item in whole.items if not (item.line == 1 and item.mark and _is_titled(item, title)))
    items = [
        item for item in _outermost(entries) if item not in settings and not _names_only_files(item.text)
    ]
    return [item for item in items if not (_STEP.match(item.text) or _REFERENCES.fullmatch(item.text))]


def _is_titled(item: Item, title: str) -> bool:
    return title.rstrip("….")[:40] in plain(item.text)


def _values(field: Field) -> list[Item]:
    """The list under a bare label. A list that follows a field with a value is not part of it."""
    return [] if field.value else [item for item in field.items if not item.mark]


def _names_only_files(text: str) -> bool:
    spans = code_spans(text)
    rest = re.sub(r"`[^`]*`|\([^()]*\)|\W", "", text)
    return bool(spans) and not rest and all(is_path(span.partition(":")[0]) for span in spans)


def _outermost(items: Iterable[Item]) -> list[Item]:
    among = dict.fromkeys(items)
    return [item for item in among if item.parent not in among]


def _text(item: Item, whole: Section) -> str:
    """The entry on one line, with the entries beneath it."""
    beneath = whole.document.between(item.line + 1, item.end).items
    details = [each.text for each in beneath if not _REFERENCES.fullmatch(each.text)]
    joint = " " if item.text.rstrip("*").endswith((":", ".")) or not details else ": "
    return " ".join(f"{item.text}{joint}{'; '.join(details)}".split())


def _is_spelled(check: Check, code: str) -> bool:
    """Whether the code is the check's command, perhaps with an ending such as `| tail` that was dropped."""
    as_read = read_check(code) if code.startswith(check.command) else None
    return check.command in (code, as_read and as_read.command)


def _commands(text: str, task: Task) -> tuple[Check, ...]:
    """The task's commands that the criterion names, provided that it asks for nothing else."""
    named = [check for check in task.verify if any(_is_spelled(check, span) for span in code_spans(text))]
    for check in named:
        meant = read_check(check.command, words_around(check.command, text)[1])
        if meant is None or (meant.expect, meant.output) not in (
            (check.expect, check.output),
            (check.expect, None),
        ):
            return ()
    return tuple(named) if is_settled_by(text, named) else ()
