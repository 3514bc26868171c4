"""Finds the questions that a plan leaves to its owner."""

import re

from planproof.markdown.document import Document, plain
from planproof.model.display import one_line
from planproof.model.plan import Remark

_NONE = re.compile(r"\W*(?:none|n/a)?\W*", re.I)


def open_questions(document: Document) -> tuple[Remark, ...]:
    """The entries under `Open questions` that are not ticked off, and any other paragraph there that asks."""
    return tuple(
        Remark(f"An open question: {one_line(plain(paragraph.text), 500)}", paragraph.line)
        for section in document.whole.sections(r"\W*(?:\d+\.\s*)?open questions?\W*$")
        for paragraph in section.paragraphs
        if (not paragraph.item.ticked if paragraph.item else "?" in paragraph.text)
        and not _NONE.fullmatch(paragraph.text)
    )
