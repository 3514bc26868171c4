"""Turns markdown-it's tokens into blocks, after repairing common mistakes that would hide structure."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from planproof.markdown.blocks import Fence, Heading, Item, Paragraph, Row, Table
from planproof.model.errors import PlanproofError, located

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

MAX_NESTING = 40
"""How deep lists and quotations may lie within each other."""

_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(?=[\w\"'-]+ *[:=]).*?\n(?:\1|\.\.\.)[ \t]*$", re.S | re.M
)
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]|\x1b\\[[0-9;]*m")
_ODD_BULLET = re.compile(r"^([ \t]*)(?:[•◦▪‣·●–—−][ \t]|[-*+](?=\[[ xX]\] ))", re.M)
_TIGHT_HEADING = re.compile(r"^(#{2,6})(?=[A-Za-z])", re.M)
_HTML = re.compile(r"^([ \t]*)<(?!!--)", re.M)
_FENCE = re.compile(r"^([ \t]*)(`{3,}+|~{3,}+)([^`~\n]*)$", re.M)
# An unindented entry of plain text, with nothing after it that could belong to it.
_SHORT_ITEM = re.compile(
    r"[-*+] ((?:[A-Za-z\[]|\*\*\w|`[^`\n])[^\n|]*+)(?=\n(?:[-*+] \S|#{1,6} |\n++\S)|\n*+\Z)"
)
_BOX = re.compile(r"\[( {0,2}| ?[xX] ?|[-~/!?>✓✔✅])\](?![(\[:])")
_CELL = re.compile(r"(?:\\.|[^|\\])*+\\?")
_UNDERLINE = re.compile(r"(={3,}|-{4,})\s*")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Underlined headings are found by hand, since a `---` right after a line of text is meant as a rule.
    options = {"maxNesting": 2 * MAX_NESTING + 10}
    parser = MarkdownIt("commonmark", options).enable("table").disable(["lheading", "reference"])
    parser.block.ruler.before("table", "short_item", _short_item)
    return parser


def _short_item(state: "StateBlock", line: int, _end: int, _silent: bool) -> bool:
    """A parser rule for one-line list entries, which most of a long plan is. It is only there for speed."""
    found = None if state.level else _SHORT_ITEM.match(state.src, state.bMarks[line])
    if found is None:
        return False
    token = state.push("short_item", "li", 0)
    token.content, token.map = found[1].rstrip(), [line, line + 1]
    state.line = line + 1
    return True


def front_matter_lines(text: str) -> int:
    found = _FRONT_MATTER.match(text)
    return found[0].count("\n") + 1 if found else 0


def _repaired(text: str) -> str:
    """The text with common mistakes repaired, line for line. HTML other than comments becomes plain text."""
    if skipped := front_matter_lines(text):
        text = "\n" * skipped + "".join(text.split("\n", skipped)[skipped:])
    text = _INVISIBLE.sub("", _ODD_SPACE.sub(" ", text))
    text = _TIGHT_HEADING.sub(r"\1 ", _ODD_BULLET.sub(r"\1- ", text))
    return _with_whole_fences(_HTML.sub(r"\1\\<", text))


def _with_whole_fences(text: str) -> str:
    """Rewrite fences so that the parser ends each where its author meant.

    Authors nest ```sh within ```markdown, and leave the body of an indented fence unindented. Read strictly,
    either ends the fence early, and the rest of the file swaps code for prose.
    """
    pieces, position = [], 0
    for opener, closer, nested in _fence_pairs(text):
        body = text[opener.end() : closer.start()]
        if opener[1] and opener[1] == closer[1]:
            body = re.sub(rf"\n(?!{opener[1]}|\Z)", f"\n{opener[1]}", body)
        marker = opener[2] + opener[2][0] * 4 * nested
        pieces += [text[position : opener.start(2)], marker, opener[3], body, closer[1], marker]
        position = closer.end()
    return "".join([*pieces, text[position:]])


def _fence_pairs(text: str) -> Iterator[tuple[re.Match[str], re.Match[str], bool]]:
    """Each outermost fence's first and last line, and whether it holds another as wide."""
    opener, depth, nested = None, 0, False
    for fence in _FENCE.finditer(text):
        if opener is None:
            opener, depth, nested = fence, 1, False
        elif not fence[2].startswith(opener[2]) or len(fence[1]) > len(opener[1]) + 3:
            continue
        elif fence[3].strip():
            depth, nested = depth + 1, True
        elif (depth := depth - 1) == 0:
            yield opener, fence, nested
            opener = None


class BlockReader:
    """Collects the blocks of a file. Headings, lists and tables within a quotation do not count."""

    def __init__(self, text: str, lines: list[str], starts: list[int], name: str) -> None:
        self.headings: list[Heading] = []
        self.items: list[Item] = []
        self.paragraphs: list[Paragraph] = []
        self.fences: list[Fence] = []
        self.tables: list[Table] = []
        self.comments: list[Paragraph] = []
        self._lines, self._starts = lines, starts
        self._item: Item | None = None
        self._quotes = 0
        tokens: list[Token] = []
        _parser().block.parse(_repaired(text), _parser(), {}, tokens)
        for index, token in enumerate(tokens):
            if token.level > 2 * MAX_NESTING or self._quotes > MAX_NESTING:
                line = token.map[0] + 1 if token.map else None
                cause = located(name, line, f"nested deeper than the limit of {MAX_NESTING} levels.")
                raise PlanproofError(cause, "Flatten the list.")
            if token.map and token.type != "inline":
                inner = tokens[index + 1].content if token.nesting == 1 and index + 1 < len(tokens) else ""
                self._open(token, token.map[0] + 1, token.map[1] + 1, inner)
            elif token.type == "list_item_close" and self._item and not self._quotes:
                self._item = self._item.parent
            elif token.type == "blockquote_close":
                self._quotes -= 1

    def _open(self, token: "Token", line: int, end: int, inner: str) -> None:
        match token.type:
            case "paragraph_open":
                self._paragraph(line, end, inner, token.level)
            case "short_item":
                self._item = Item(line, end, None, None)
                self.items.append(self._item)
                self._paragraph(line, end, token.content, 2)
                self._item = None
            case "list_item_open" if not self._quotes:
                self._item = Item(line, end, self._item, token.info or None)
                self.items.append(self._item)
            case "heading_open" if not self._quotes:
                self.headings.append(Heading(line, len(token.markup), inner))
            case "blockquote_open":
                self._quotes += 1
            case "fence":
                body = self._lines[line : line + token.content.count("\n")]
                text = token.content if self._quotes else textwrap.dedent("\n".join(body))
                language = "".join(token.info.lower().split()[:1])
                last = self._lines[end - 2].strip("> \t")
                closed = end - line > 1 and len(last) > 2 and not last.strip(token.markup[0])
                self.fences.append(Fence(line, end, language, text, closed))
            case "table_open" if not self._quotes:
                rows = [self._row(number) for number in range(line + 2, end)]
                self.tables.append(Table(line, end, self._row(line), rows))
            case "html_block":
                self.comments.append(Paragraph(line, end, token.content, self._item, token.level))

    def _paragraph(self, line: int, end: int, text: str, depth: int) -> None:
        item = self._item
        if item is None and not self._quotes and end - line <= 2 and line < len(self._lines):
            underline = _UNDERLINE.fullmatch(self._lines[line])
            if underline:
                self.headings.append(Heading(line, 1 if "=" in underline[1] else 2, text.split("\n")[0]))
                return
        if item and item.line == line:
            if box := _BOX.match(text):
                source = _INVISIBLE.sub(lambda hidden: " " * len(hidden[0]), self._lines[line - 1])
                start = self._starts[line - 1]
                item.mark, text = box[1].strip() or " ", text[box.end() :].lstrip()
                item.box = (start + source.index("[") + 1, start + source.index("]"))
            item.text = text
        self.paragraphs.append(Paragraph(line, end, text, item, depth))

    def _row(self, line: int) -> Row:
        source, offset = self._lines[line - 1].rstrip(), self._starts[line - 1]
        position = source.index("|") + 1 if source.lstrip().startswith("|") else 0
        row = Row(line, [], [])
        while position < len(source) and (cell := _CELL.match(source, position)):
            text = cell[0].strip()
            start = position + (cell[0].index(text) if text else min(1, len(cell[0])))
            row.cells.append(text)
            row.spans.append((offset + start, offset + start + len(text)))
            position = cell.end() + 1
        return row
