"""A Markdown file as sections, fields, lists, tables and fences, each with its lines."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from typing import TypeVar

from planproof.markdown.blocks import Fence, Field, Heading, Item, Paragraph, Row, Table
from planproof.markdown.parser import BlockReader, front_matter_lines
from planproof.text.encoding import Edit

Block = TypeVar("Block", Heading, Item, Paragraph, Fence, Table)

_LINE = attrgetter("line")
_FIELD = re.compile(
    r"(?P<open>[*_`]{0,3})(?P<name>[^\W\d_](?:[^\W_]|[ ()/&'-]|(?<=\w)_(?=[^\W_])){0,39}?)"
    r"(?:(?P=open) ?[:：]| ?[:：](?P=open))(?!//)"
)
_CODE = re.compile(r"(?<!`)(`{1,3})(?!`)(.{1,4000}?)(?<!`)\1(?!`)", re.S)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_BOLD = re.compile(r"\*\*(?=\S)([^*]+)\*\*")


class Document:
    """A parsed Markdown file. Make one with `parse`, from text that `decode` gave."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))
        self.blocks = BlockReader(text, self.lines, self.starts, name)
        self.whole = Section(self, front_matter_lines(text) + 1, len(self.lines) + 1)
        unclosed: list[Heading] = []
        for heading in self.blocks.headings:
            while unclosed and unclosed[-1].level >= heading.level:
                unclosed.pop().end = heading.line
            heading.end = self.whole.end
            unclosed.append(heading)

    @property
    def title(self) -> str:
        return next((plain(heading.text) for heading in self.blocks.headings if heading.level == 1), "")

    @cached_property
    def unmarked(self) -> str:
        """The text with every checkbox empty, which stays the same as work is ticked off."""
        boxes = [item.box for item in self.blocks.items if item.mark is not None]
        kept = zip([0, *(end for _, end in boxes)], [*(start for start, _ in boxes), None], strict=True)
        return " ".join(self.text[start:end] for start, end in kept)

    @cached_property
    def unmarked_lines(self) -> list[str]:
        return self.unmarked.split("\n")

    @cached_property
    def text_lines(self) -> list[tuple[int, str]]:
        """The lines outside code fences, comments and the front matter, with their numbers."""
        hidden = {line for fence in self.blocks.fences for line in range(fence.line, fence.end)}
        hidden |= {line for note in self.blocks.comments for line in range(note.line, note.end)}
        lines = enumerate(self.lines[self.whole.start - 1 :], start=self.whole.start)
        return [(number, text) for number, text in lines if number not in hidden]

    def under(self, heading: Heading) -> "Section":
        return Section(self, heading.line + 1, heading.end, heading)

    def between(self, start: int, end: int) -> "Section":
        return Section(self, start, end)


class Section:
    """The lines from `start` up to `end`, and the blocks that begin there. Its heading lies just before.

    `items` has the list entries at every depth, and `paragraphs` also those of entries and quotations.
    """

    def __init__(self, document: Document, start: int, end: int, heading: Heading | None = None) -> None:
        self.document, self.start, self.end = document, start, end
        self.line = heading.line if heading else start
        self.headings = self._within(document.blocks.headings)
        self.items = self._within(document.blocks.items)
        self.boxes = [item for item in self.items if item.mark is not None]
        self.paragraphs = self._within(document.blocks.paragraphs)
        self.fences = self._within(document.blocks.fences)
        self.tables = self._within(document.blocks.tables)
        self.comments = self._within(document.blocks.comments)

    @property
    def text(self) -> str:
        """The text as written, but with every checkbox empty."""
        return "\n".join(self.document.unmarked_lines[self.start - 1 : self.end - 1]).strip("\n").rstrip()

    def sections(self, pattern: str) -> "list[Section]":
        """The sections whose plain title begins with a match of this pattern, ignoring case."""
        matches = re.compile(pattern, re.I).match
        return [self.document.under(heading) for heading in self.headings if matches(plain(heading.text))]

    def section(self, pattern: str) -> "Section | None":
        return next(iter(self.sections(pattern)), None)

    def fields(self) -> list[Field]:
        return [field for paragraph in self.paragraphs for field in self._fields_of(paragraph)]

    def field(self, *names: str) -> Field | None:
        """The first field with one of these lower-case names."""
        return next((field for field in self.fields() if field.name in names), None)

    def _within(self, blocks: list[Block]) -> list[Block]:
        return blocks[bisect_left(blocks, self.start, key=_LINE) : bisect_left(blocks, self.end, key=_LINE)]

    def _fields_of(self, paragraph: Paragraph) -> Iterator[Field]:
        lines = [line.strip() for line in paragraph.text.split("\n")]
        labels = [(index, label) for index, line in enumerate(lines) if (label := _FIELD.match(line))]
        for place, (index, label) in enumerate(labels, start=1):
            last = place == len(labels)
            rest = lines[index + 1 : None if last else labels[place][0]]
            line = paragraph.line + index
            item = paragraph.item if paragraph.item and paragraph.item.line == line else None
            value = "\n".join([lines[index][label.end() :], *rest]).strip()
            name = " ".join(label["name"].lower().replace("_", " ").split())
            items, fence = self.following(paragraph) if last else ([], None)
            yield Field(line, name, value, item, items, fence)

    def following(self, paragraph: Paragraph) -> tuple[list[Item], Fence | None]:
        """The list or the code block that comes straight after a paragraph."""
        line = self._next_text(paragraph.end)
        if fence := _starting_at(self.document.blocks.fences, line):
            return [], fence
        items = []
        item = _starting_at(self.items, line)
        while item and item.parent is paragraph.item:
            items.append(item)
            item = _starting_at(self.items, self._next_text(item.end))
            if item and item.mark and not items[-1].mark and not self.document.lines[item.line - 2].strip():
                break  # steps that follow a list of files are a list of their own to the eye
        return items, None

    def _next_text(self, line: int) -> int:
        while line < self.end and not self.document.lines[line - 1].strip():
            line += 1
        return line


def _starting_at(blocks: list[Block], line: int) -> Block | None:
    index = bisect_left(blocks, line, key=_LINE)
    return blocks[index] if index < len(blocks) and blocks[index].line == line else None


_latest: dict[str, Document] = {}


def parse(text: str, name: str = "The plan") -> Document:
    """The document for this text, which callers must not change. `name` is what messages call the file.

    Every plan format asks about the same text in turn, so the latest result is kept.
    """
    document = _latest.get(text)
    if document is None:
        document = Document(text, name)
        _latest.clear()
        _latest[text] = document
    return document


def plain(text: str) -> str:
    """One line without links or bold type. Backticks stay."""
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    if "**" in text:
        text = _BOLD.sub(r"\1", text)
    return " ".join(text.split())


def code_spans(text: str) -> list[str]:
    return split_code(text)[1::2]


def split_code(text: str) -> list[str]:
    """Split text at its code spans: prose and code in turn, beginning and ending with prose."""
    parts = _CODE.split(text)
    del parts[1::3]
    parts[1::2] = [code.replace("\n", " ").strip() for code in parts[1::2]]
    return parts


def set_cell(row: Row, column: int, text: str) -> Edit:
    """An edit that puts text in one cell, whatever the text holds. A short row gains the cells it lacks."""
    text = re.sub(r"(\\*)\|", lambda pipe: "\\|", " ".join(text.split()))
    if column < len(row.spans):
        return Edit(*row.spans[column], text)
    end = row.spans[-1][1]
    return Edit(end, end, " | " * (column + 1 - len(row.spans)) + text)
