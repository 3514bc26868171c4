"""Finds tasks that a slip in a Markdown plan hides, such as a code fence that is never closed."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from planproof.markdown.document import Document, plain
from planproof.model.plan import Remark
from planproof.plans.text.outline import TaskSpan

_TASK_LIKE = re.compile(
    r"\s*(?:#{1,6}\s*\W{0,2}(?:task|iteration|step|phase)\s|[-*+] \[.\] |<task[\s>])", re.I
)
_LABELLED = re.compile(r"(?:step |[tk][a-z]{2,4} )?([A-Za-z]?\d+) ?[:.—–-] ", re.I)
_NUMBER = re.compile(r"(\D*)(\d{1,6})")


def hidden_tasks(document: Document, spans: list[TaskSpan]) -> Iterator[Remark]:
    yield from _hidden_by_unclosed_block(document)
    yield from _hidden_in_fence(document, spans)
    yield from _mislabelled(document, spans)


def _hidden_by_unclosed_block(document: Document) -> Iterator[Remark]:
    """Report a fence or a comment that is never closed, and so hides tasks after it."""
    blocks = document.blocks
    unclosed = [(fence.line, fence.end, "code fence") for fence in blocks.fences if not fence.closed]
    unclosed += [(note.line, note.end, "comment") for note in blocks.comments if "-->" not in note.text]
    for start, end, kind in unclosed:
        lines = enumerate(document.lines[start : end - 1], start=start + 1)
        if hidden := next((number for number, line in lines if _TASK_LIKE.match(line)), None):
            text = f"This {kind} is never closed, so what looks like work on line {hidden} is hidden."
            yield Remark(text, start, mend=f"Close the {kind}.")


def _hidden_in_fence(document: Document, spans: list[TaskSpan]) -> Iterator[Remark]:
    """Report a task within a fence that lacks its end, and so runs on to the next fence.

    The sign of that is a gap in the numbering.
    """
    lines = [span.line for span in spans]
    for fence in document.blocks.fences:
        place = bisect_left(lines, fence.line)
        next_id = _next_id(spans[place - 1].id) if place else None
        if not next_id or not fence.closed:
            continue
        follows = place < len(spans) and spans[place].id == next_id
        heading = re.search(rf"^#+ (?:task|step) {re.escape(next_id)}\b", fence.text, re.I | re.M)
        reopens = heading and re.search(r"^```\w", fence.text[heading.end() :], re.M)
        ran_on = place < len(spans) or (reopens and fence.language not in ("md", "markdown"))
        if heading and ran_on and not follows:
            text = f"Task {next_id} lies within this code fence, so it would not be done."
            mend = "Close the fence before it. If it is an example, renumber it."
            yield Remark(text, fence.line, mend=mend)


def _mislabelled(document: Document, spans: list[TaskSpan]) -> Iterator[Remark]:
    """Report a heading like `Tsak 3:` that stands beside a task and goes on with its numbering."""
    by_end = {span.body.end: span for span in spans if not span.item}
    lines = {span.line for span in spans}
    levels = {heading.line: heading.level for heading in document.blocks.headings}
    for heading in document.blocks.headings:
        before = None if heading.line in lines else by_end.get(heading.line)
        label = _LABELLED.match(plain(heading.text)) if before else None
        if not before or not label or heading.level != levels[before.line]:
            continue
        # Numbered sections such as `5. Risks` may follow numbered tasks.
        if label[1] == _next_id(before.id) and not heading.text[0].isdigit():
            text = f"This heading looks like task {label[1]}, but is not written like the others."
            yield Remark(text, heading.line, mend="Begin it as they do. If it is no task, drop its number.")


def _next_id(id: str) -> str | None:
    number = _NUMBER.fullmatch(id)
    return f"{number[1]}{int(number[2]) + 1:0{len(number[2])}}" if number else None
