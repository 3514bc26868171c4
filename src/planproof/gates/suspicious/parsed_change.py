"""The files of a change, parsed before and after it."""

from collections.abc import Callable, Iterable, Sequence, Set
from functools import cached_property
from itertools import chain

from planproof.changes.diff import ChangedFile
from planproof.gates.suspicious.examples import Example, Literal, examples_in
from planproof.languages.table import is_test_path, is_vendored
from planproof.syntax.code import Code
from planproof.syntax.interface import function_name
from planproof.syntax.node import Node
from planproof.syntax.source import parse

OldTests = Callable[[], Iterable[tuple[str, bytes]]]


def read(path: str, content: bytes | None) -> Code | None:
    source = None if is_vendored(path) else parse(path, content, tolerant=True)
    return Code(path, source, is_test=is_test_path(path)) if source else None


class ParsedChange:
    def __init__(self, files: Sequence[ChangedFile], old_tests: OldTests) -> None:
        self.files = files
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
        unchanged = (code for path, content in self._old_tests() if (code := read(path, content)))
        return [
            example
            for code in chain(self.after, unchanged)
            for scope in code.test_scopes
            for example in examples_in(scope, code.source)
        ]

    def expects(self, values: Set[Literal]) -> bool:
        """Whether a test expects one of these values. Reads the tests only if there is one to look for."""
        return bool(values) and any(values & example.expected for example in self.examples)

    @cached_property
    def definitions(self) -> dict[str, list[tuple[Code, Node]]]:
        """The functions and classes in the changed source files, by name."""
        found: dict[str, list[tuple[Code, Node]]] = {}
        for code in self.after:
            for node in code.product("function", "class"):
                if (name := function_name(node)) and not node.enclosing("function"):
                    found.setdefault(name, []).append((code, node))
        return found
