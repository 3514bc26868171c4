"""Finds the tests that a change adds, edits, moves or removes, without running them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from planproof.changes.diff import ChangedFile, as_text, indexed
from planproof.languages.table import TOOLING, syntax_of
from planproof.model.judgement import Finding
from planproof.model.suite_run import CaseResult
from planproof.syntax.assertions import Assertion
from planproof.syntax.formatting import same_code
from planproof.syntax.inline_tests import without_tests
from planproof.syntax.names import defined_in
from planproof.syntax.source import parse
from planproof.syntax.tests import SourceTest, helpers_in, tests_in
from planproof.workspace.tooling import matches_path

_WORD = re.compile(r"[\w-]+")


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

    def finding(self, text: str) -> Finding:
        return Finding(f"{self.test.name} {text}", self.path, self.test.line)


class Tests:
    """Tests, indexed so that finding one does not take a pass over all."""

    def __init__(self, tests: Sequence[Written]) -> None:
        self._tests = tests
        self._by_name = indexed(tests, lambda each: [(each.path, each.test.name), (None, each.test.name)])
        self._by_place = indexed(tests, lambda each: [each.place])
        self.by_fingerprint = indexed(tests, lambda each: [each.test.fingerprint])

    def at(self, place: tuple[str, tuple[str, ...], str]) -> list[Written]:
        return self._by_place.get(place, [])

    def called(self, name: str) -> list[Written]:
        return self._by_name.get((None, name), [])

    def run_as(self, case: CaseResult) -> list[Written]:
        return self._by_name.get((case.file, case.name or ""), [])

    def extending(self, old: SourceTest) -> Iterator[Written]:
        # Such a test has every step of the old one, so it is among those that have the rarest.
        fewest = min((self._by_step.get(step, []) for step in old.steps), key=len, default=self._tests)
        yield from (each for each in fewest if each.test.extends(old))

    @cached_property
    def _by_step(self) -> dict[str, list[Written]]:
        return indexed(self._tests, lambda each: set(each.test.steps))


class Edits:
    """The tests in the changed files, before and after, and which became which."""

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
        return list(filter(self.is_fresh, self.new))

    @cached_property
    def holders(self) -> set[str]:
        """The test-side files that declare tests, before or after."""
        return {each.path for each in (*self.old, *self.new)}

    def successor(self, old: Written) -> Written | None:
        """The new version of an old test, which may have been moved, renamed or extended."""
        stayed, arrived = self._new.at(old.place), self._arrived
        unchanged = (each for each in stayed if each.test.fingerprint == old.test.fingerprint)
        namesakes = arrived.called(old.test.name)
        moved = (each for each in namesakes if each.test.fingerprint == old.test.fingerprint)
        alike = arrived.by_fingerprint.get(old.test.fingerprint, [])
        return next(chain(unchanged, stayed, moved, alike, namesakes, arrived.extending(old.test)), None)

    def predecessor(self, new: Written) -> Written | None:
        return next(iter(self._old.at(new.place)), None)

    def is_fresh(self, written: Written) -> bool:
        """Whether a test is new or changed. One that was only moved, renamed or reformatted is neither."""
        return written.test.fingerprint not in self._old.by_fingerprint

    @cached_property
    def helpers(self) -> dict[str, dict[str, tuple[int, tuple[Assertion, ...]]]]:
        """The helper functions of each test-side file after the change."""
        return {file.path: helpers_in(file.path, file.new) for file in self.test_side}

    def helpers_called(self, name: str) -> list[tuple[Assertion, ...]]:
        """The assertions of each helper with this name."""
        return [helpers[name][1] for helpers in self._helpers_by_name.get(name, [])]

    @cached_property
    def _helpers_by_name(self) -> dict[str, list[dict[str, tuple[int, tuple[Assertion, ...]]]]]:
        return indexed(self.helpers.values(), dict.keys)

    def calls_new_code(self, written: Written) -> bool:
        return any(call.rpartition(".")[2] in self._added_names for call in written.test.calls)

    @cached_property
    def _added_names(self) -> set[str]:
        kinds = ("function", "class")
        now = {name for file in self.source for name in defined_in(file.path, file.new, kinds)}
        return now - {name for file in self.source for name in defined_in(file.path, file.old)}

    @cached_property
    def _old(self) -> Tests:
        return Tests(self.old)

    @cached_property
    def _new(self) -> Tests:
        return Tests(self.new)

    @cached_property
    def _arrived(self) -> Tests:
        return Tests([each for each in self.new if not self._old.at(each.place)])

    def only_follows_a_move(self, case: CaseResult) -> bool:
        """Whether a test is as it was, in a file whose other new lines all name where source has moved."""
        written = self.written(case)
        return bool(written) and not any(map(self.is_fresh, written)) and case.file in self._following_a_move

    @cached_property
    def _following_a_move(self) -> set[str]:
        return {file.path for file in self.test_side if self._names_only_moves(file)}

    def _names_only_moves(self, file: ChangedFile) -> bool:
        gone = {word for each in self.source if each.new is None for word in _words(each.path)}
        come = {word for each in self.source if each.old is None for word in _words(each.path)}
        if not gone:
            return False
        tests = (each.test for each in self.new if each.path == file.path)
        lines = as_text(file.new).split("\n")
        around = file.added_lines - {n for test in tests for n in range(test.line, test.last_line + 1)}
        said = [lines[n - 1] for n in around if lines[n - 1].strip()[:1] not in ("", "@", ")", "#")]
        return bool(said) and all(_words(line) & (come - gone) for line in said)

    def lacks_a_dropped_dependency(self, failure: CaseResult) -> bool:
        """Whether a test could not load, and its error quotes a package that the change drops."""
        quoted = re.findall(r"""['"`]([\w-]+)['"`]""", failure.message)
        return failure.cause == "load" and any(map(self.drops_dependency, quoted))

    def drops_dependency(self, name: str) -> bool:
        """Whether the manifests name it less often than they did. Its settings may stay behind in them."""
        return name in self._dropped_from_manifests

    @cached_property
    def _dropped_from_manifests(self) -> Counter[str]:
        manifests = [file for file in self.source if matches_path(file.path, TOOLING.manifests)]
        old = Counter(word for file in manifests for word in _WORD.findall(as_text(file.old)))
        return old - Counter(word for file in manifests for word in _WORD.findall(as_text(file.new)))

    @cached_property
    def only_moves_the_source_root(self) -> bool:
        """Whether the tests are untouched, and all source that is gone went into or out of a `src` folder."""
        gone = [file.path for file in self.source if file.new is None and syntax_of(file.path)]
        come = {file.path for file in self.source if file.old is None}
        below = {path.partition("/")[2] for path in come}
        moved = all(path in below or path.partition("/")[2] in come for path in gone)
        return bool(gone) and moved and not self.test_side

    def written(self, case: CaseResult) -> list[Written]:
        """The tests of the changed files, after the change, that may be this case."""
        return self._new.run_as(case)

    def written_before(self, case: CaseResult) -> list[Written]:
        return self._old.run_as(case)


def has_inline_tests(file: ChangedFile) -> bool:
    syntax = None if file.is_test else syntax_of(file.path)
    signs = syntax.words.inline_test_signs if syntax else ()
    return any(sign in content for content in (file.old, file.new) if content for sign in signs)


def is_unreadable(file: ChangedFile) -> bool:
    return file.new is not None and parse(file.path, file.new) is None


def is_reformatted(file: ChangedFile) -> bool:
    return bool(same_code(file.path, file.old, file.new))


def acts_on_import(file: ChangedFile) -> bool:
    """Whether loading it now does more than bind names, in a process that all test files share."""
    source = parse(file.path, file.new)
    if source is None or not source.syntax.words.tests_share_a_process:
        return False
    return any(
        node.line in file.added_lines
        and (
            (node.kind == "call" and node.parent is not None and node.parent.kind == "block")
            or (node.kind == "assign" and node.target is not None and node.target.kind in ("member", "index"))
        )
        for statement in source.root.parts
        if not source.syntax.words.main_guard.search(statement.text_of("condition"))
        for node in statement.walk(stop=("function",))
        if node.enclosing("function") is None
    )


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def _only_inline_tests_differ(file: ChangedFile) -> bool:
    versions = (without_tests(file.path, content) for content in (file.old, file.new))
    return has_inline_tests(file) and bool(same_code(file.path, *versions))
