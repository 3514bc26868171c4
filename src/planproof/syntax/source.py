"""Parses a file. Tree-sitter and each grammar are loaded when first needed."""

import re
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from planproof.languages.table import syntax_of
from planproof.syntax.interface import Syntax
from planproof.syntax.node import Node, Trait

if TYPE_CHECKING:
    import tree_sitter

_LARGEST = 1_000_000  # bytes; anything larger is generated
_DEEPEST = 200  # keeps every recursion over a tree within Python's limit
_QUOTED = re.compile(r"""([A-Za-z]*)(#*)("{3}|'{3}|["'`])(.*)\3\2""", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Source:
    data: bytes
    syntax: Syntax
    root: Node
    comments: list[Node]
    docstrings: list[Node]
    """The strings that only document, and so are not in the tree."""
    sound: bool
    """False when parts of it could not be parsed."""


def parse(path: str, data: bytes | None, *, tolerant: bool = False) -> Source | None:
    """Parse a file. None for an unknown language, a huge file and, unless `tolerant`, a syntax error."""
    syntax = syntax_of(path)
    if syntax is None or data is None or len(data) > _LARGEST:
        return None
    source = _parsed(syntax, data)
    return source if source and (source.sound or tolerant) else None


@lru_cache(maxsize=32)
def _parsed(syntax: Syntax, data: bytes) -> Source | None:
    import tree_sitter

    parser = tree_sitter.Parser(tree_sitter.Language(resolve_name(syntax.grammar)()))
    for spelling in syntax.spellings(data):
        tree = parser.parse(spelling)
        if not tree.root_node.has_error:
            break
    builder = _Builder(syntax, data)
    try:
        (root,) = builder.build(tree.root_node, None, 0)
    except RecursionError:
        return None
    return Source(data, syntax, root, builder.comments, builder.docstrings, not tree.root_node.has_error)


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
        self.line_starts = [0, *(match.end() for match in re.finditer(b"\n", data))]

    def build(self, raw: "tree_sitter.Node", role: str | None, depth: int) -> list[Node]:
        if depth > _DEEPEST:
            raise RecursionError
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
            for index, child in enumerate(raw.children):
                node.children += self.build(child, raw.field_name_for_child(index), depth + 1)
            only_parentheses = "tuple" in node.traits and len(node.children) == 3
            if raw.type in self.syntax.wrappers or only_parentheses:
                return _unwrapped(node)
            _drop_punctuation(node)
        return self._finished(node)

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
