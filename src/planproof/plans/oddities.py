"""What looks like work in a Markdown plan and is part of no task, so that none is dropped in silence."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from planproof.model.plan import Remark
from planproof.plans.markdown import Document
from planproof.plans.unit import Unit

_TASK_LIKE = re.compile(r"\s*(?:#{1,6}\s*\W{0,2}(?:task|iteration|step|phase)\s|[-*+] \[.\] )", re.I)
_NUMBER = re.compile(r"(\D*)(\d{1,6})")


def hidden_tasks(document: Document, units: list[Unit]) -> list[Remark]:
    return [*_left_open(document), *_fenced_in(document, units)]


def stray_boxes(document: Document, units: list[Unit]) -> Iterator[Remark]:
    owned = {box.line for unit in units for box in unit.body.boxes}
    stray = [box.line for box in document.whole.boxes if not box.ticked and box.line not in owned]
    if stray:
        text = f"This checkbox is part of no task, so it makes no work ({len(stray)} in all)."
        yield Remark(text, stray[0])


def _left_open(document: Document) -> Iterator[Remark]:
    """A fence or a comment that is never closed swallows the rest of the file."""
    blocks = document.blocks
    unclosed = [(fence.line, fence.end, "code fence") for fence in blocks.fences if not fence.closed]
    unclosed += [(note.line, note.end, "comment") for note in blocks.comments if "-->" not in note.text]
    for start, end, kind in unclosed:
        lines = enumerate(document.lines[start : end - 1], start=start + 1)
        if hidden := next((number for number, line in lines if _TASK_LIKE.match(line)), None):
            text = f"This {kind} is never closed, so what looks like work on line {hidden} is hidden."
            yield Remark(text, start, mend=f"Close the {kind}.")


def _fenced_in(document: Document, units: list[Unit]) -> Iterator[Remark]:
    """A fence that lacks its end pairs up with the next one. The sign is a gap in the numbering."""
    lines = [unit.line for unit in units]
    for fence in document.blocks.fences:
        place = bisect_left(lines, fence.line)
        before = _NUMBER.fullmatch(units[place - 1].id) if place else None
        if not before or not fence.closed:
            continue
        next_id = f"{before[1]}{int(before[2]) + 1:0{len(before[2])}}"
        follows = place < len(units) and units[place].id == next_id
        heading = re.search(rf"^#+ (?:task|step) {re.escape(next_id)}\b", fence.text, re.I | re.M)
        reopens = heading and re.search(r"^```\w", fence.text[heading.end() :], re.M)
        if (
            heading
            and not follows
            and (place < len(units) or (reopens and fence.language not in ("md", "markdown")))
        ):
            text = f"Task {next_id} lies within this code fence, so it would not be done."
            yield Remark(
                text, fence.line, mend="Close the fence before it. If it is an example, renumber it."
            )
