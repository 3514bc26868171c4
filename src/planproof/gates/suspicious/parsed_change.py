"""A change, parsed, as each kind of flag sees it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from planproof.changes.diff import ChangedFile, is_test_path
from planproof.gates.suspicious.examples import Example, examples_in
from planproof.syntax.language import function_name
from planproof.syntax.node import Kind, Node
from planproof.syntax.source import Source, parse

OldTests = Callable[[], Iterable[tuple[str, bytes]]]

_BORROWED = re.compile(r"(?:^|/)(?:vendor|_vendor|third_party|node_modules)/|\.min\.js$")


@dataclass(frozen=True)
class Sign:
    line: int
    text: str
    key: str
    """Equal for the same thing in another version or another file, so that only what is new is blamed."""


@dataclass(frozen=True)
class Code:
    """One version of one file."""

    path: str
    source: Source

    @cached_property
    def inline_tests(self) -> list[Node]:
        items = (part for block in self.source.root.find("block", stop=("function",)) for part in block.parts)
        return [item for item in items if self.source.language.is_inline_test(item)]

    @cached_property
    def _product_nodes(self) -> list[Node]:
        nodes: list[Node] = []
        pending = [] if is_test_path(self.path) else [self.source.root]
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

    @property
    def test_scopes(self) -> list[Node]:
        return [self.source.root] if is_test_path(self.path) else self.inline_tests

    @cached_property
    def globals(self) -> dict[str, Node]:
        """What the names outside functions are bound to."""
        assignments = self.source.root.find("assign", stop=("function",))
        return {each.target.text: each.assigned for each in assignments if each.target and each.assigned}

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The last real name of everything that is imported under another."""
        return {
            node.text_of("alias"): node.text_of("name").rpartition(".")[2]
            for statement in self.source.root.find("import")
            for node in statement.walk()
            if node.get("alias") and node.get("name")
        }

    def remarks(self, function: Node) -> str:
        """The comments and the docstring of a function, and the comment just above it."""
        near = range(function.line - 1, function.last_line + 1)
        written = self.source.data[function.start : function.end + 400].decode(errors="replace")
        docstring = (
            re.match(r'[^"]*?:\s*r?"""(.*?)"""', written, re.DOTALL) if function.kind == "function" else None
        )
        comments = [each.text for each in self.source.comments if each.last_line in near]
        return "\n".join([*comments, docstring[1] if docstring else ""])


def read(path: str, content: bytes | None) -> Code | None:
    source = None if _BORROWED.search(path) else parse(path, content, tolerant=True)
    return Code(path, source) if source else None


class Change:
    def __init__(self, files: Sequence[ChangedFile], old_tests: OldTests) -> None:
        self._files = {file.path: file for file in files}
        self._old_tests = old_tests
        self.after = [code for file in files if (code := read(file.path, file.new))]

    def is_added(self, code: Code, line: int) -> bool:
        return line in self._files[code.path].added_lines

    @cached_property
    def before(self) -> list[Code]:
        return [code for file in self._files.values() if (code := read(file.path, file.old))]

    @cached_property
    def examples(self) -> list[Example]:
        """What the changed tests, and the related old ones, put in and expect."""
        unchanged = [code for path, content in self._old_tests() if (code := read(path, content))]
        return [
            example
            for code in (*self.after, *unchanged)
            for scope in code.test_scopes
            for example in examples_in(scope, code.source)
        ]

    @cached_property
    def definitions(self) -> dict[str, list[tuple[Code, Node]]]:
        """The functions and classes in the changed source files, by name."""
        found: dict[str, list[tuple[Code, Node]]] = {}
        for code in self.after:
            for node in code.product("function", "class"):
                if (name := function_name(node)) and not node.enclosing("function"):
                    found.setdefault(name, []).append((code, node))
        return found


def results(body: Node) -> list[Node]:
    """The values that a function's body or a branch gives back, each arm of a conditional on its own."""
    returns = [] if body.kind == "function" else body.find("return", stop=("function",))
    given = [each.parts[0] for each in returns if each.parts]
    return [arm for value in (*given, *_tail(body)) for arm in _arms(value)]


def _tail(body: Node) -> list[Node]:
    """The expression that is a lambda's whole body, or ends a Rust block."""
    if body.kind != "block":
        return [] if body.kind in ("return", "raise") or body.type.endswith("statement") else [body]
    in_rust = [body, *body.ancestors()][-1].type == "source_file" and not _in_go(body)
    last = body.children[-1:]
    return last if in_rust and last and last[0].kind not in ("token", "return") else []


def _in_go(node: Node) -> bool:
    return any(part.type == "package_clause" for part in [node, *node.ancestors()][-1].children[:1])


def _arms(value: Node) -> list[Node]:
    if value.kind == "ternary":
        return [arm for part in ternary(value)[1:] for arm in _arms(part)]
    if value.type == "if_expression":
        return [arm for part in value.parts[1:] for arm in _arms(part)]
    if value.type == "match_expression":
        return [arm for case in value.parts[-1].parts for arm in _arms(case.parts[-1])]
    if value.type == "else_clause":
        return _arms(value.parts[0])
    return [arm for last in _tail(value) for arm in _arms(last)] if value.kind == "block" else [value]


def ternary(node: Node) -> tuple[Node, Node, Node]:
    """Its condition, then its two values."""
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
