"""The parts of a Markdown file. Lines count from 1, and `end` is the first line after a part."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Heading:
    line: int
    level: int
    text: str
    end: int = 0
    """Where its section ends: at the next heading of equal or higher rank."""


@dataclass(slots=True, eq=False)
class Item:
    """An entry of a list."""

    line: int
    end: int
    parent: "Item | None" = field(repr=False)
    number: str | None
    """Its number, in an ordered list."""
    text: str = ""
    """Its first paragraph, without the bullet and the box."""
    mark: str | None = None
    """What its checkbox holds, if it has one."""
    box: tuple[int, int] = (0, 0)
    """The offsets of the mark in the file's text."""

    @property
    def ticked(self) -> bool:
        return self.mark in ("x", "X", "✓", "✔", "✅")


@dataclass(slots=True)
class Paragraph:
    line: int
    end: int
    text: str
    item: Item | None
    """The innermost list entry that holds it."""
    depth: int
    """Greater the deeper it lies within lists and quotations, and 0 outside them."""


@dataclass(slots=True)
class Fence:
    line: int
    end: int
    language: str
    text: str
    closed: bool


@dataclass(slots=True)
class Row:
    line: int
    cells: list[str]
    """As written, without the padding. A short row has fewer cells than the header."""
    spans: list[tuple[int, int]]
    """The offsets of each cell in the file's text."""

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(slots=True)
class Table:
    line: int
    end: int
    header: Row
    rows: list[Row]

    def column(self, *names: str) -> int | None:
        """The column with the first of these lower-case names that the table has."""
        titles = [cell.strip("*_` ").lower() for cell in self.header.cells]
        return next((titles.index(name) for name in names if name in titles), None)


@dataclass(slots=True)
class Field:
    """A line like `- **Depends on:** T1`."""

    line: int
    name: str
    """In lower case, without emphasis."""
    value: str
    """With the lines that continue it."""
    item: Item | None
    """The list entry that it begins, if it does."""
    items: list[Item]
    """The list beneath it."""
    fence: Fence | None
    """The code block right after it."""
