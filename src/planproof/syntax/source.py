"""Parses a file. Tree-sitter and each grammar are loaded when first needed."""

import re
import threading
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from planproof.languages.table import is_vendored, syntax_of
from planproof.model.limits import BUNDLE_SIZE, PARSED_NODES, PARSED_SIZE
from planproof.syntax.interface import Syntax
from planproof.syntax.node import Node, Trait

if TYPE_CHECKING:
    import tree_sitter

# A chain, such as a long sum, nests once for each link. From this depth on, a node that is taller than
# `_TALLEST` gives way to its children. So no tree is deeper than the two together, and code may recurse.
_FLAT_FROM = 100
_TALLEST = 50
_MOST_CACHED_NODES = 300_000
_MOST_CACHED_FILES = 64
_MINIFIED_CALLS_PER_LINE = 50
_QUOTED = re.compile(r"""([A-Za-z]*)(#*)("{3}|'{3}|["'`])(.*)\3\2""", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Source:
    data: bytes
    syntax: Syntax
    root: Node
    comments: list[Node]
    docstrings: list[Node]
    """The strings that only document, and so are not in the tree."""
    flaw: str | None
    """Why parts of it are not in the tree as they are in the file, if any are not."""
    nodes: int


def parse(path: str, data: bytes | None, *, tolerant: bool = False) -> Source | None:
    """Parse a file. None if `why_unreadable` has a reason, but `tolerant` takes a tree with a flaw."""
    source = None if data is None else _read(path, data)
    return source if isinstance(source, Source) and (tolerant or not source.flaw) else None


def why_unreadable(path: str, data: bytes | None) -> str | None:
    """Return what keeps a file from being parsed whole. None if nothing does, or if it is absent."""
    source = None if data is None else _read(path, data)
    return source.flaw if isinstance(source, Source) else source


def is_bundle(path: str, data: bytes) -> bool:
    """Whether a file is large, and vendored or minified. Nobody here wrote it, and it is costly to read."""
    if len(data) <= BUNDLE_SIZE.most:
        return False
    return is_vendored(path) or data.count(b"(") > _MINIFIED_CALLS_PER_LINE * (data.count(b"\n") + 1)


def _read(path: str, data: bytes) -> Source | str:
    syntax = syntax_of(path)
    if syntax is None:
        return "no grammar for its language"
    if is_bundle(path, data):
        return "vendored or minified"
    if len(data) > PARSED_SIZE.most:
        return f"over the limit of {PARSED_SIZE}"
    return _CACHE.parsed(syntax, data)


class _Cache:
    """The latest results of parsing. A tree takes a hundred times its file's memory, so nodes are counted."""

    def __init__(self) -> None:
        self._results: dict[tuple[Syntax, bytes], Source | str] = {}
        self._lock = threading.Lock()

    def parsed(self, syntax: Syntax, data: bytes) -> Source | str:
        with self._lock:
            results, key = self._results, (syntax, data)
            if key in results:
                results[key] = results.pop(key)
                return results[key]
            results[key] = _parsed(syntax, data)
            while len(results) > 2 and self._is_full():  # two, for both versions of a file
                del results[next(iter(results))]
            return results[key]

    def _is_full(self) -> bool:
        nodes = sum(each.nodes for each in self._results.values() if isinstance(each, Source))
        return nodes > _MOST_CACHED_NODES or len(self._results) > _MOST_CACHED_FILES


_CACHE = _Cache()


def _parsed(syntax: Syntax, data: bytes) -> Source | str:
    import tree_sitter

    parser = tree_sitter.Parser(tree_sitter.Language(resolve_name(syntax.grammar)()))
    for spelling in syntax.spellings(data):
        raw = parser.parse(spelling).root_node
        if not raw.has_error:
            break
    if raw.descendant_count > PARSED_NODES.most:
        return f"over the limit of {PARSED_NODES}"
    builder = _Builder(syntax, data)
    (root,) = builder.build(raw, None, 0)
    flaw = "a syntax error" if raw.has_error else builder.flaw
    return Source(data, syntax, root, builder.comments, builder.docstrings, flaw, raw.descendant_count)


def _heights(top: "tree_sitter.Node") -> dict[int, int]:
    """Return the number of levels below each node, by its id."""
    nodes = [top]
    for node in nodes:
        nodes += node.children
    heights: dict[int, int] = {}
    for node in reversed(nodes):
        heights[node.id] = max((heights[child.id] + 1 for child in node.children), default=0)
    return heights


@cache
def _traits(syntax: Syntax, type_: str) -> frozenset[Trait]:
    return frozenset(trait for trait, types in syntax.traits.items() if re.fullmatch(types, type_))


class _Builder:
    """Turns tree-sitter's nodes into ours."""

    def __init__(self, syntax: Syntax, data: bytes) -> None:
        self.syntax = syntax
        self.data = data
        self.comments: list[Node] = []
        self.docstrings: list[Node] = []
        self.flaw: str | None = None
        self.line_starts = [0, *(match.end() for match in re.finditer(b"\n", data))]

    def build(self, raw: "tree_sitter.Node", role: str | None, depth: int) -> list[Node]:
        kinds = self.syntax.kinds
        kind = kinds.get(raw.type, "other") if raw.is_named else "token"
        start, end = raw.start_byte, raw.end_byte
        lines = bisect_right(self.line_starts, start), bisect_right(self.line_starts, max(start, end - 1))
        node = Node(raw.type, kind, start, end, *lines, role=role, traits=_traits(self.syntax, raw.type))
        if kind == "comment":
            node.value = self._written(node)
            self.comments.append(node)
            return []
        inner = raw.children if kind == "string" else ()
        if kind == "string" and all(kinds.get(raw_child.type) != "interpolation" for raw_child in inner):
            node.value = _unquoted(self._written(node))
        elif kind != "block" and (kind in ("token", "text") or not raw.child_count):
            node.value = _word(node, self._written(node))
        else:
            if depth == _FLAT_FROM and (heights := _heights(raw))[raw.id] > _TALLEST:
                return self._finished(self._flattened(node, raw, heights))
            for index, child in enumerate(raw.children):
                node.children += self.build(child, raw.field_name_for_child(index), depth + 1)
            only_parentheses = "tuple" in node.traits and len(node.children) == 3
            if raw.type in self.syntax.wrappers or only_parentheses:
                return _unwrapped(node)
            _drop_punctuation(node)
        return self._finished(node)

    def _flattened(self, node: Node, raw: "tree_sitter.Node", heights: dict[int, int]) -> Node:
        """Make the rest of a chain one node, whose children are the operands, arguments and tokens."""
        node = Node("chain", "other", node.start, node.end, node.line, node.last_line, role=node.role)
        pending = [raw]
        while pending:
            raw = pending.pop()
            if heights[raw.id] <= _TALLEST:
                node.children += self.build(raw, None, _FLAT_FROM + 1)
                continue
            if self.syntax.kinds.get(raw.type) in ("function", "class", "block"):
                self.flaw = f"code nested over {_FLAT_FROM + _TALLEST} levels deep"
            pending += reversed(raw.children)
        return node

    def _finished(self, node: Node) -> list[Node]:
        if node.kind == "string" and node.value is None:
            node.kind = "other"
        elif node.kind == "unary" and node.operator == "-" and node.children[-1].kind == "number":
            node.kind, node.value, node.children = "number", f"-{node.children[-1].value}", []
        elif node.kind == "binary" and node.operator == "+" and {p.kind for p in node.parts} == {"string"}:
            joined = "".join(part.value or "" for part in node.parts)
            node.kind, node.value, node.children = "string", joined, []
        strings = [child for child in node.children if child.kind == "string"] if node.kind == "block" else ()
        tidied = self.syntax.tidy(node)
        self.docstrings += [each for each in strings if each not in node.children]
        if tidied is None:
            return []
        tidied.role = node.role
        for child in tidied.children:
            child.parent = tidied
        return [tidied]

    def _written(self, node: Node) -> str:
        return self.data[node.start : node.end].decode(errors="replace").replace("\r\n", "\n")


def _is_token(node: Node, *words: str) -> bool:
    return node.kind == "token" and node.value in words


def _unwrapped(wrapper: Node) -> list[Node]:
    inner = [child for child in wrapper.children if not _is_token(child, "(", ")")]
    if len(inner) == 1:
        inner[0].role, inner[0].start, inner[0].end = wrapper.role, wrapper.start, wrapper.end
    return inner


def _drop_punctuation(node: Node) -> None:
    children = node.children
    if node.kind == "block":
        node.children = [child for child in children if not _is_token(child, "{", "}")]
    elif children and _is_token(children[-1], ","):
        del children[-1]
    elif len(children) > 2 and _is_token(children[-2], ",") and children[-1].kind == "token":
        del children[-2]


def _word(node: Node, written: str) -> str:
    if node.kind == "text":
        return written
    if node.kind != "number":
        return " ".join(written.split())
    digits = written.lower().replace("_", "")
    with suppress(ValueError):
        return str(int(digits, 0))
    with suppress(ValueError):
        return digits if digits.isdigit() else repr(float(digits))
    return digits


def _unquoted(written: str) -> str:
    match = _QUOTED.fullmatch(written)
    if not match:
        return written
    prefix, content = match[1].lower(), match[4]
    if "r" in prefix:
        content = content.replace("\\", "\\\\")
    content = re.sub(r"\\(.)", lambda escape: escape[1] if escape[1] in "'\"`" else escape[0], content)
    content = re.sub(r"\\(?:x\w{2}|u\w{4})", lambda escape: escape[0].lower(), content)
    return ("b:" if "b" in prefix else "") + content
