"""Parses a file. Tree-sitter and each grammar are loaded when first needed."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from planproof.languages.go.syntax import Go
from planproof.languages.node.syntax import JavaScript, Tsx, TypeScript
from planproof.languages.python.syntax import Python
from planproof.languages.rust.syntax import Rust
from planproof.syntax.language import Language
from planproof.syntax.node import Node

if TYPE_CHECKING:
    import tree_sitter

LANGUAGES: dict[str, Language] = {
    ".py": Python(),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JavaScript()),
    **dict.fromkeys((".ts", ".mts", ".cts"), TypeScript()),
    ".tsx": Tsx(),
    ".go": Go(),
    ".rs": Rust(),
}
_LARGEST = 1_000_000  # bytes; anything larger is generated
_DEEPEST = 200  # keeps every recursion over a tree within Python's limit
_INTERPOLATIONS = ("interpolation", "template_substitution")
_QUOTED = re.compile(r"""([A-Za-z]*)(#*)("{3}|'{3}|["'`])(.*)\3\2""", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Source:
    data: bytes
    language: Language
    root: Node
    comments: list[Node]
    sound: bool
    """False when parts of it could not be parsed."""


def language_of(path: str) -> Language | None:
    return LANGUAGES.get(PurePosixPath(path).suffix)


def parse(path: str, data: bytes | None, *, tolerant: bool = False) -> Source | None:
    """None for an unknown language, a huge file and, unless `tolerant`, a syntax error."""
    language = language_of(path)
    if language is None or data is None or len(data) > _LARGEST:
        return None
    source = _parsed(language, data)
    return source if source and (source.sound or tolerant) else None


@lru_cache(maxsize=32)
def _parsed(language: Language, data: bytes) -> Source | None:
    import tree_sitter

    parser = tree_sitter.Parser(tree_sitter.Language(language.grammar()))
    for spelling in language.spellings(data):
        tree = parser.parse(spelling)
        if not tree.root_node.has_error:
            break
    builder = _Builder(language, data)
    try:
        (root,) = builder.build(tree.root_node, None, 0)
    except RecursionError:
        return None
    return Source(data, language, root, builder.comments, not tree.root_node.has_error)


class _Builder:
    def __init__(self, language: Language, data: bytes) -> None:
        self.language = language
        self.data = data
        self.comments: list[Node] = []
        self.line_starts = [0, *(match.end() for match in re.finditer(b"\n", data))]

    def build(self, raw: "tree_sitter.Node", role: str | None, depth: int) -> list[Node]:
        if depth > _DEEPEST:
            raise RecursionError
        kind = self.language.kinds.get(raw.type, "other") if raw.is_named else "token"
        start, end = raw.start_byte, raw.end_byte
        lines = bisect_right(self.line_starts, start), bisect_right(self.line_starts, max(start, end - 1))
        node = Node(raw.type, kind, start, end, *lines, role=role)
        if raw.type.endswith("comment") or raw.type == "line_continuation":
            node.value = self._written(node)
            self.comments.append(node)
            return []
        if kind == "string" and not any(child.type in _INTERPOLATIONS for child in raw.children):
            node.value = _unquoted(self._written(node))
        elif kind != "block" and (kind == "token" or not raw.child_count or raw.type == "string_content"):
            node.value = _word(node, self._written(node))
        else:
            for index, child in enumerate(raw.children):
                node.children += self.build(child, raw.field_name_for_child(index), depth + 1)
            only_parentheses = raw.type == "tuple_pattern" and len(node.children) == 3
            if raw.type in self.language.wrappers or only_parentheses:
                return _unwrapped(node)
            _drop_punctuation(node)
        return self._finished(node)

    def _finished(self, node: Node) -> list[Node]:
        if node.kind == "string" and node.value is None:
            node.kind = "other"
        elif node.kind == "unary" and node.operator == "-" and node.children[-1].kind == "number":
            node.kind, node.value, node.children = "number", f"-{node.children[-1].value}", []
        elif (
            node.kind == "binary"
            and node.operator == "+"
            and {part.kind for part in node.parts} == {"string"}
        ):
            node.kind, node.value, node.children = (
                "string",
                "".join(part.value or "" for part in node.parts),
                [],
            )
        tidied = self.language.tidy(node)
        if tidied is None:
            return []
        tidied.role = node.role
        for child in tidied.children:
            child.parent = tidied
        return [tidied]

    def _written(self, node: Node) -> str:
        return self.data[node.start : node.end].decode(errors="replace").replace("\r\n", "\n")


def _unwrapped(wrapper: Node) -> list[Node]:
    inner = [child for child in wrapper.children if child.kind != "token" or child.value not in ("(", ")")]
    if len(inner) == 1:
        inner[0].role, inner[0].start, inner[0].end = wrapper.role, wrapper.start, wrapper.end
    return inner


def _drop_punctuation(node: Node) -> None:
    children = node.children
    if node.kind == "block":
        node.children = [child for child in children if child.type not in ("{", "}")]
    elif children and children[-1].type == ",":
        del children[-1]
    elif len(children) > 2 and children[-2].type == "," and children[-1].kind == "token":
        del children[-2]


def _word(node: Node, written: str) -> str:
    if node.type in ("string_content", "string_fragment"):
        return written
    if node.kind != "number":
        return " ".join(written.split())
    digits = written.lower().replace("_", "")
    try:
        return str(int(digits, 0))
    except ValueError:
        try:
            return digits if digits.isdigit() else repr(float(digits))
        except ValueError:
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
