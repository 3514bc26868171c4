"""Reduces a changed source file to its interface: what is new keeps its name and loses its content."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator

from planproof.syntax.inline_tests import with_tests_of
from planproof.syntax.interface import Edit, applied, function_name
from planproof.syntax.node import LITERALS, Kind, Node
from planproof.syntax.source import Source, parse

_RUNNING: tuple[Kind, ...] = (
    *("if", "try", "with", "loop", "switch", "call", "update", "await", "raise", "return"),
    *("binary", "unary", "ternary", "string"),
)
"""The kinds of statement that do something, where the others declare something."""


class Stubs(ABC):
    """How a language spells what is left out."""

    no_statement: bytes = b""

    @abstractmethod
    def body(self, function: Node) -> bytes:
        """What stands for the function's body."""

    @abstractmethod
    def value(self, value: Node, target: Node | None) -> bytes | None:
        """What stands for a value that is bound outside functions. None: decide for each of its parts."""

    def is_code(self, statement: Node) -> bool:
        """Whether a statement outside functions is part of the implementation, and is left out whole."""
        if statement.kind == "other" and "statement" in statement.traits:
            return any(node.kind in ("call", "binary", *LITERALS) for node in statement.walk())
        only_imports = any(statement.find("import")) and not any(statement.find("call", "function", "number"))
        return statement.kind in _RUNNING and not only_imports

    def is_directive(self, comment: Node) -> bool:
        """Whether the file needs this comment in order to load."""
        return False

    def finished(self, source: Source) -> list[Edit]:
        """Further edits that the reduced file needs in order to compile."""
        return []


def interface_of(path: str, old: bytes | None, new: bytes) -> bytes | None:
    """The new file without its new or changed bodies, values, statements, comments and inline tests.

    None if the file cannot be read, so that nothing tells its interface from the rest.
    """
    source, before = parse(path, with_tests_of(path, new, old or b"")), parse(path, old or b"")
    if source is None or before is None or source.syntax.stubs is None:
        return None
    stubs = source.syntax.stubs
    edits = [*_Reducer(source, before, stubs).declaration(source.root), *_prose(source, before, stubs)]
    reduced = parse(path, applied(edits, source.data))
    return applied(stubs.finished(reduced), reduced.data) if reduced else None


class _Reducer:
    def __init__(self, source: Source, before: Source, stubs: Stubs) -> None:
        self._source, self._stubs = source, stubs
        self._unchanged = {_key(node) for node in before.root.walk() if _is_compared(node)}

    def declaration(self, node: Node) -> Iterator[Edit]:
        if _is_compared(node) and _key(node) in self._unchanged:
            return
        body, value = node.get("body"), node.assigned
        if node.kind == "function" and body and not self._holds_the_module(node):
            yield Edit(body.start, body.end, self._stubs.body(node))
            inner = [part for part in node.parts if part is not body]
        elif node.kind in ("assign", "export") and value:
            yield from self._value(value, node.target if node.kind == "assign" else None)
            inner = []
        elif _is_statement(node) and self._stubs.is_code(node) and not self._wraps_the_module(node):
            yield _replaced(node, self._stubs.no_statement, self._source.data)
            inner = []
        else:
            inner = node.parts
        for part in inner:
            yield from self.declaration(part)

    def _value(self, value: Node, target: Node | None) -> Iterator[Edit]:
        if value.kind in ("function", "class"):
            yield from self.declaration(value)
        elif (text := self._stubs.value(value, target)) is not None:
            yield Edit(value.start, value.end, text)
        else:
            for part in value.parts:
                yield from self._value(part, target)

    def _wraps_the_module(self, statement: Node) -> bool:
        functions = statement.find("function", stop=("function",))
        return statement.kind in ("call", "unary") and any(map(self._holds_the_module, functions))

    def _holds_the_module(self, function: Node) -> bool:
        return not function_name(function) and self._source.syntax.is_wrapper(function)


def _is_statement(node: Node) -> bool:
    return node.parent is not None and node.parent.kind == "block"


def _is_compared(node: Node) -> bool:
    """Whether the node stays as it is if the old file has the same. A bare lambda may have moved anywhere."""
    return (
        _is_statement(node) or node.kind == "assign" or (node.kind == "function" and bool(node.get("name")))
    )


def _key(node: Node) -> tuple[str, ...]:
    owners = (each for each in node.ancestors() if each.kind in ("class", "module", "function"))
    return node.text, *(each.text_of("name", "type") for each in owners)


def _prose(source: Source, before: Source, stubs: Stubs) -> Iterator[Edit]:
    """Remove new comments and docstrings, which tell how their author understood the task."""
    known = Counter(each.text for each in (*before.comments, *before.docstrings))
    for each in (*source.comments, *source.docstrings):
        known[each.text] -= 1
        if known[each.text] < 0 and not stubs.is_directive(each):
            yield _replaced(each, b'""' if each.kind == "string" else b"", source.data)


def _replaced(node: Node, text: bytes, data: bytes) -> Edit:
    """Replace a node. If nothing is then left on its lines, remove those too."""
    end = node.start + len(data[node.start : node.end].rstrip(b"\r\n"))
    line_start, line_end = data.rfind(b"\n", 0, node.start) + 1, data.find(b"\n", end) + 1 or len(data)
    if text or data[line_start : node.start].strip() or data[end:line_end].strip():
        return Edit(node.start, end, text)
    return Edit(line_start, line_end, b"")
