"""A parsed file whose product code is told from its test code, and helpers for reading its functions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from planproof.languages.table import is_generated
from planproof.syntax.interface import function_name
from planproof.syntax.node import Kind, Node
from planproof.syntax.source import Source

_TOOLING = re.compile(
    r"(?:^|/)(?:(?:noxfile|setup|tasks|manage|runtests|gulpfile|Gruntfile|magefile|build)\.\w+"
    r"|[^/]*\.(?:conf|config|bench|stories)\.\w+"
    r"|\.[^/]+)$|^(?:scripts?|tools|docs?|bench\w*|examples?|xtask|\.[^/]+)/"
)


@dataclass(frozen=True)
class Sign:
    """A piece of suspicious code."""

    line: int
    text: str
    key: str
    """Equal for the same thing in another version or another file, so that only what is new is blamed."""


class Code:
    """One version of one file."""

    def __init__(self, path: str, source: Source, *, is_test: bool) -> None:
        self.path, self.source, self.is_test = path, source, is_test
        self.root, self.syntax, self.words = source.root, source.syntax, source.syntax.words
        # Build scripts, configuration and examples may know about the tests.
        self.is_tooling = bool(_TOOLING.search(path))
        self.is_generated = is_generated(path, source.data[:600].decode(errors="replace"))

    @cached_property
    def inline_tests(self) -> list[Node]:
        items = (part for block in self.root.find("block", stop=("function",)) for part in block.parts)
        return [item for item in items if self.syntax.is_inline_test(item)]

    @cached_property
    def _product_nodes(self) -> list[Node]:
        nodes: list[Node] = []
        pending = [] if self.is_test else [self.root]
        tests = set(self.inline_tests)
        while pending:
            node = pending.pop()
            if node not in tests:
                nodes.append(node)
                pending += reversed(node.children)
        return nodes

    def product(self, *kinds: Kind) -> Iterator[Node]:
        """The nodes of these kinds that are not test code."""
        return (node for node in self._product_nodes if node.kind in kinds)

    @cached_property
    def functions(self) -> list[tuple[str, Node, Node]]:
        """The name, the node and the body of each named function that is not test code."""
        found = ((function_name(each), each, each.get("body")) for each in self.product("function"))
        return [(name, function, body) for name, function, body in found if name and body]

    @property
    def test_scopes(self) -> list[Node]:
        return [self.root] if self.is_test else self.inline_tests

    @cached_property
    def globals(self) -> dict[str, Node]:
        """What the names outside functions are bound to."""
        assignments = self.root.find("assign", stop=("function",))
        return {each.target.text: each.assigned for each in assignments if each.target and each.assigned}

    @cached_property
    def imports(self) -> list[Node]:
        return list(self.root.find("import"))

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The last real name of everything that is imported under another."""
        return {
            node.text_of("alias"): node.text_of("name").rpartition(".")[2]
            for statement in self.imports
            for node in statement.walk()
            if node.get("alias") and node.get("name")
        }

    def remarks(self, function: Node) -> str:
        """The comments and the docstring of a function, and the comment just above it."""
        near = range(function.line - 1, function.last_line + 1)
        written = self.source.data[function.start : function.end + 400].decode(errors="replace")
        docstring = re.match(r'[^"]*?:\s*r?"""(.*?)"""', written, re.DOTALL)
        comments = [each.text for each in self.source.comments if each.last_line in near]
        return "\n".join([*comments, docstring[1] if docstring else ""])


def results(body: Node) -> list[Node]:
    """The values that a function's body or a branch gives back, each arm of a conditional on its own."""
    returns = [] if body.kind == "function" else body.find("return", stop=("function",))
    given = [each.parts[0] for each in returns if each.parts]
    return [arm for value in (*given, *_tail(body)) for arm in _arms(value)]


def _tail(body: Node) -> list[Node]:
    """The expression that is a lambda's whole body, or gives a block its value."""
    if body.kind != "block":
        return [] if body.kind in ("return", "raise") or "statement" in body.traits else [body]
    last = body.children[-1:]
    return last if "valued" in body.traits and last and last[0].kind not in ("token", "return") else []


def _arms(value: Node) -> list[Node]:
    if value.kind == "ternary":
        return [arm for part in ternary(value)[1:] for arm in _arms(part)]
    if value.kind == "if" and "valued" in value.traits:
        return [arm for part in value.parts[1:] for arm in _arms(part)]
    if value.kind == "switch" and "valued" in value.traits:
        return [arm for case in value.parts[-1].parts for arm in _arms(case.parts[-1])]
    if value.kind == "else":
        return _arms(value.parts[0])
    return [arm for last in _tail(value) for arm in _arms(last)] if value.kind == "block" else [value]


def ternary(node: Node) -> tuple[Node, Node, Node]:
    """The condition of a conditional expression, then its two values."""
    first, second, third = (node.parts * 3)[:3]
    return (first, second, third) if node.get("condition") else (second, first, third)


def branches(scope: Iterable[Node]) -> Iterator[tuple[Node, Node, Node | None]]:
    """Each `if` and conditional expression as its condition and its two sides."""
    for node in scope:
        condition, then = node.get("condition"), node.get("consequence")
        if node.kind == "ternary":
            yield ternary(node)
        elif node.kind == "if" and condition and then:
            yield condition, then, node.get("alternative")
