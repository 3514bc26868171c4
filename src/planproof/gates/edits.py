"""What a change does to the tests, as far as reading it can tell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename

from planproof.gates.diff import ChangedFile
from planproof.gates.syntax.formatting import same_code
from planproof.gates.syntax.inline_tests import without_tests
from planproof.gates.syntax.source import language_of, parse
from planproof.gates.syntax.tests import SourceTest, tests_in
from planproof.model.evidence import CaseResult

_INLINE_SIGNS = (b"#[test]", b"::test]", b"#[cfg(test)]", b"import.meta.vitest")


@dataclass(frozen=True, eq=False)
class Written:
    """A test in one version of a file."""

    path: str
    test: SourceTest

    @property
    def place(self) -> tuple[str, tuple[str, ...], str]:
        return self.path, self.test.groups, self.test.name

    @property
    def id(self) -> str:
        return "::".join((self.path, *self.test.groups, self.test.name))

    def is_run_as(self, case: CaseResult) -> bool:
        return case.name == self.test.name and case.file in (self.path, None)


class Edits:
    def __init__(self, files: Sequence[ChangedFile]) -> None:
        self._files = [file for file in files if file.old != file.new]

    @cached_property
    def test_side(self) -> list[ChangedFile]:
        """The changed files that hold tests or support them. A source file with inline tests is one."""
        return [file for file in self._files if file.is_test or has_inline_tests(file)]

    @cached_property
    def source(self) -> list[ChangedFile]:
        """The files in which something other than tests changed."""
        return [file for file in self._files if not file.is_test and not _only_inline_tests_differ(file)]

    @cached_property
    def old(self) -> list[Written]:
        readable = (file for file in self.test_side if not is_unreadable(file))
        return [Written(file.path, test) for file in readable for test in tests_in(file.path, file.old) or ()]

    @cached_property
    def new(self) -> list[Written]:
        return [
            Written(file.path, test)
            for file in self.test_side
            for test in tests_in(file.path, file.new) or ()
        ]

    @cached_property
    def fresh(self) -> list[Written]:
        """The tests that are new or changed. One that was only moved, renamed or reformatted is neither."""
        known = {each.test.fingerprint for each in self.old}
        return [each for each in self.new if each.test.fingerprint not in known]

    @cached_property
    def holders(self) -> set[str]:
        """The test-side files that declare tests, before or after."""
        return {each.path for each in (*self.old, *self.new)}

    def successor(self, old: Written) -> Written | None:
        """What became of a test: it stayed, or it was moved or renamed, and perhaps added to."""
        return next(self._successors(old), None)

    def _successors(self, old: Written) -> Iterator[Written]:
        stayed = [each for each in self.new if each.place == old.place]
        yield from (each for each in stayed if each.test.fingerprint == old.test.fingerprint)
        yield from stayed
        alike = [each for each in self._arrived if each.test.fingerprint == old.test.fingerprint]
        yield from (each for each in alike if each.test.name == old.test.name)
        yield from alike
        yield from (each for each in self._arrived if each.test.name == old.test.name)
        yield from (each for each in self._arrived if each.test.extends(old.test))

    @cached_property
    def _arrived(self) -> list[Written]:
        places = {each.place for each in self.old}
        return [each for each in self.new if each.place not in places]

    def written(self, case: CaseResult) -> list[Written]:
        return [each for each in self.new if each.is_run_as(case)]


def has_inline_tests(file: ChangedFile) -> bool:
    if file.is_test or language_of(file.path) is None or file.path.endswith((".py", ".go")):
        return False
    return any(sign in content for content in (file.old, file.new) if content for sign in _INLINE_SIGNS)


def is_unreadable(file: ChangedFile) -> bool:
    return file.new is not None and parse(file.path, file.new) is None


def is_reformatted(file: ChangedFile) -> bool:
    return bool(same_code(file.path, file.old, file.new))


def is_hook(path: str) -> bool:
    """Whether a test runner loads this file unasked."""
    name = basename(path)
    return name in ("conftest.py", "sitecustomize.py") or ".setup." in name or "__mocks__/" in path


def _only_inline_tests_differ(file: ChangedFile) -> bool:
    if not has_inline_tests(file):
        return False
    return bool(same_code(file.path, without_tests(file.path, file.old), without_tests(file.path, file.new)))
