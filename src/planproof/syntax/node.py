"""A syntax tree without layout, whose kinds of node are the same for all languages."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from operator import attrgetter
from typing import Literal

Kind = Literal[
    "alias", "arguments", "assign", "attribute", "await", "binary", "block", "break", "call", "case", "cast",
    "class", "comment", "composite", "comprehension", "continue", "decorated", "decorator", "defer", "else",
    "export", "false", "function", "generator", "global", "handler", "if", "import", "index", "interpolation",
    "keyword", "list", "loop", "map", "member", "module", "name", "null", "number", "other", "pair", "pass",
    "raise", "range", "record", "regex", "resource", "return", "spread", "string", "struct", "switch",
    "ternary", "text", "token", "true", "try", "unary", "unsafe", "update", "with", "yield",
]  # fmt: skip

Trait = Literal[
    "alternatives",  # a list of values, any of which selects a case
    "binding",  # binds names without being an assignment, as a loop does
    "destructuring",  # a case whose patterns together match one value
    "directive",  # not a comment, but may switch a linter off
    "interface",  # a class whose methods are there to be overridden
    "macro",  # a call of a macro
    "method",  # a function that belongs to an object
    "new",  # a call that builds an object
    "nonlocal",  # an assignment that declares no local variable
    "selective",  # a handler that can name the errors that it catches
    "statement",  # has no value
    "tuple",  # a pattern whose parentheses only group when it has one element
    "valued",  # a block, `if` or switch that has the value of its last expression
    "variable",  # declares a variable, which may hold a function that is never called
]

LITERALS = ("string", "number", "true", "false", "null")
_OPERATIONS = ("binary", "unary", "ternary", "function", "assign")
_TIGHT = ("call", "member", "index", "keyword")


@dataclass(slots=True, eq=False, repr=False)
class Node:
    type: str
    """The grammar's own name for it. Only that language's modules may read it."""
    kind: Kind
    start: int
    end: int
    line: int
    last_line: int
    value: str | None = None
    """Of a leaf: a name, a token, a number, or a string without its quotes."""
    role: str | None = None
    """The field of its parent that it fills."""
    parent: "Node | None" = None
    children: "list[Node]" = field(default_factory=list)
    traits: frozenset[Trait] = frozenset()
    _text: str | None = None
    _dotted: str | None = None

    @property
    def parts(self) -> "list[Node]":
        """The children other than keywords and punctuation."""
        return [child for child in self.children if child.kind != "token"]

    def get(self, *roles: str) -> "Node | None":
        return next((child for child in self.children if child.role in roles), None)

    def text_of(self, *roles: str) -> str:
        child = self.get(*roles)
        return child.text if child else ""

    def walk(self, *, stop: tuple[Kind, ...] = ()) -> "Iterator[Node]":
        """Itself and all below it in source order, without entering inner nodes of the `stop` kinds."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node is self or node.kind not in stop:
                pending.extend(reversed(node.children))

    def find(self, *kinds: Kind, stop: tuple[Kind, ...] = ()) -> "Iterator[Node]":
        return (node for node in self.walk(stop=stop) if node.kind in kinds)

    def ancestors(self) -> "Iterator[Node]":
        node = self.parent
        while node:
            yield node
            node = node.parent

    def enclosing(self, *kinds: Kind) -> "Node | None":
        return next((node for node in self.ancestors() if node.kind in kinds), None)

    def holds(self, other: "Node") -> bool:
        return self.start <= other.start and other.end <= self.end

    def before(self) -> "Iterator[Node]":
        """Earlier siblings, nearest first."""
        siblings = self.parent.children if self.parent else []
        count = bisect_left(siblings, self.start, key=attrgetter("start"))
        return (siblings[index] for index in reversed(range(count)) if siblings[index].kind != "token")

    @property
    def statement(self) -> "Node":
        """The statement that it is, or is part of."""
        around = (self, *self.ancestors())
        return next((each for each in around if each.parent and each.parent.kind == "block"), self)

    @property
    def decorators(self) -> "list[Node]":
        around = self.parent.parts if self.parent and self.parent.kind == "decorated" else []
        return [part.parts[0] for part in around if part.kind == "decorator" and part.parts]

    @property
    def attributes(self) -> "list[Node]":
        """The attributes that stand directly above it, in source order."""
        above = self.before() if self.parent and self.parent.kind == "block" else ()
        return [*takewhile(lambda each: each.kind == "attribute", above)][::-1]

    @property
    def compact(self) -> str:
        return self.text.replace(" ", "")

    @property
    def names(self) -> set[str]:
        return {node.text for node in self.find("name")}

    @property
    def operator(self) -> str:
        return " ".join(child.text for child in self.children if child.kind == "token")

    @property
    def dotted(self) -> str:
        """A chain of names with arguments left out, such as `expect().not.toBe`."""
        if self.kind == "member":
            self._dotted = self._dotted or ".".join([part.dotted for part in self.parts]) or "?"
            return self._dotted
        if self.kind == "call":
            return f"{self.callee}()"
        return self.text if self.kind == "name" else "?"

    @property
    def callee(self) -> str:
        if self.kind != "call" or not self.parts:
            return ""
        return self.parts[0].dotted + ("!" if "macro" in self.traits else "")

    @property
    def method(self) -> str:
        """The last name of what a call calls."""
        return self.callee.rpartition(".")[2]

    @property
    def arguments(self) -> "list[Node]":
        given = self.parts[1:][-1:]
        return given[0].parts if given and given[0].kind == "arguments" else given

    @property
    def target(self) -> "Node | None":
        """What an assignment, a pair or a keyword argument binds."""
        named = self.get("left", "name", "pattern", "key", "property", "argument")
        return named or next(iter(self.parts), None)

    @property
    def assigned(self) -> "Node | None":
        return self.get("right", "value")

    @property
    def statements(self) -> "list[Node]":
        return self.parts if self.kind == "block" else [self]

    @property
    def text(self) -> str:
        """The code in one canonical spelling: equal for all ways of formatting it."""
        if self._text is None:
            self._text = self._spelled() if self.value is None else self._leaf(self.value)
        return self._text

    def _leaf(self, value: str) -> str:
        return '"' + value.replace('"', '\\"') + '"' if self.kind == "string" else value

    def _spelled(self) -> str:
        if self.kind == "block":
            return "{" + "; ".join([child.text for child in self.children]) + "}"
        pieces, space = [], ""
        for child in self.children:
            text = child.text
            if child.kind in _OPERATIONS and self._needs_parentheses(child):
                text = f"({text})"
            pieces += [text] if text in (",", ")", "]", ":") else [space, text]
            space = "" if self.kind in _TIGHT or text in ("(", "[", "!", "&") else " "
        return "".join(pieces)

    def _needs_parentheses(self, child: "Node") -> bool:
        """Whether leaving out parentheses around the child could change the meaning."""
        if self.kind in ("call", "member", "index", "await", "cast"):
            return child is self.parts[0]
        return self.kind in ("binary", "unary", "ternary")
