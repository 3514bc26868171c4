"""Finds the assertions that a change removes from tests, their helpers and doctests."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from planproof.changes.diff import ChangedFile, indexed
from planproof.changes.edits import Edits, Written
from planproof.languages.table import syntax_of
from planproof.model.judgement import Finding
from planproof.syntax.assertions import Assertion
from planproof.syntax.tests import SourceTest, helpers_in

# Literals, comparisons, constants and what is called: all of an assertion but the names of its variables.
_EXPECTED = re.compile(
    r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|-?\b\d[\w.]*|[=!<>]=+|[<>]|\w+(?= ?\()|\b[A-Z]\w*"""
    r"|\b(?:not|in|is|true|false|nil|null|undefined)\b"
)
_LENIENT = re.compile(
    r"\b(?:or|if|approx|abs|round|isclose|any|bool|len|type|toBeCloseTo)\b|\|\|"
    r"|\b(?:sorted|set|lower|upper|casefold|strip)\("
)
_DOCTEST_LAYOUT = re.compile(r" +# (?!doctest:)[^'\"\n]*$|\s|^ *\.\.\. |,(?=\s*[)\]}])", re.MULTILINE)
_MOST_COMPARED = 20

_Bag = frozenset[tuple[str, int]]
"""Words with their repeats numbered, so that a subset has each word no more often."""


class Weakening:
    """Tells what each old test has lost. The new tests are indexed, so the cost is linear in their number."""

    def __init__(self, edits: Edits) -> None:
        self._edits = edits

    def of(self, old: Written) -> Finding | None:
        """A finding if the change removes this old test, or one of its assertions."""
        successor = self._edits.successor(old)
        if successor is None and _likeness(old) in self._likenesses:
            return None
        able = (each for each in old.test.assertions if each.can_fail)
        lost = successor.test.lost_from(old.test) if successor else tuple(able)
        gone = next((each for each in lost if not self._is_kept(each, old, successor)), None)
        if successor is None:
            return old.finding("was removed") if gone or not lost else None
        text = gone and f"{old.test.name} no longer asserts `{gone.text}`"
        return Finding(text, successor.path, successor.test.line) if text else None

    def _is_kept(self, assertion: Assertion, old: Written, successor: Written | None) -> bool:
        """Whether a new or changed test asserts as much. A test may be split up, or merged into another."""
        if self._kept.uphold(assertion):
            return True
        if successor and successor.test.marks and self._made_by([successor.test]).uphold(assertion):
            return True
        return any(test.restates(old.test, assertion) for test in self._most_alike(old.test, assertion))

    def _most_alike(self, old: SourceTest, assertion: Assertion) -> Iterable[SourceTest]:
        """The tests that may restate an assertion: those that share its rarest words come first."""
        sharing = sorted((self._by_word.get(word, []) for word in sorted(old.words_of([assertion]))), key=len)
        return dict.fromkeys(islice(chain(*sharing, self._unmarked), _MOST_COMPARED))

    def _made_by(self, tests: Iterable[SourceTest]) -> "_Kept":
        direct = [assertion for test in tests for assertion in test.assertions if assertion.can_fail]
        return _Kept(
            [*direct, *(inner for call in direct for inner in _through_another_file(call, self._edits))]
        )

    @cached_property
    def _unmarked(self) -> list[SourceTest]:
        return [each.test for each in self._edits.fresh if not each.test.marks]

    @cached_property
    def _kept(self) -> "_Kept":
        return self._made_by(self._unmarked)

    @cached_property
    def _by_word(self) -> dict[str, list[SourceTest]]:
        return indexed(self._unmarked, lambda test: test.words_of(test.assertions))

    @cached_property
    def _likenesses(self) -> set[Hashable]:
        return set(map(_likeness, self._edits.new))


class _Kept:
    """Assertions of the new code, indexed by what they expect."""

    def __init__(self, assertions: Iterable[Assertion]) -> None:
        assertions = list(assertions)
        self._texts = {each.text for each in assertions}
        self._by_value = indexed(dict.fromkeys(map(_Expectation.of, assertions)), lambda each: each.values)

    def uphold(self, old: Assertion) -> bool:
        """Whether one of them expects the same, under other names or through a helper."""
        if old.text in self._texts:
            return True
        then = _Expectation.of(old)
        fewest = min((self._by_value.get(value, []) for value in then.values), key=len, default=[])
        return any(now.upholds(then) for now in fewest)


class _Expectation(NamedTuple):
    """All of an assertion but the names of its variables."""

    values: _Bag
    leniencies: _Bag
    has_keywords: bool
    """It has a keyword argument, which could set a tolerance."""
    weak: bool

    @classmethod
    def of(cls, assertion: Assertion) -> "_Expectation":
        text = assertion.text
        has_keywords = "=" in re.sub(r"[=!<>]=+", "", text)
        return cls(_bag(_EXPECTED.findall(text)), _bag(_LENIENT.findall(text)), has_keywords, assertion.weak)

    def upholds(self, old: "_Expectation") -> bool:
        as_much = old.values == self.values if self.has_keywords else old.values <= self.values
        return as_much and self.leniencies <= old.leniencies and self.weak <= old.weak


def _bag(words: Iterable[str]) -> _Bag:
    return frozenset((word, copy) for word, count in Counter(words).items() for copy in range(count))


def _through_another_file(call: Assertion, edits: Edits) -> Iterator[Assertion]:
    name = call.text.partition("(")[0].rpartition(".")[2]
    for made in edits.helpers_called(name):
        yield from (replace(each, text=f"{call.text}: {each.text}") for each in made if each.can_fail)


def _likeness(written: Written) -> Hashable:
    """Equal for tests that are duplicates of each other."""
    return written.path, written.test.groups, written.test.fingerprint, written.test.marks


def weakened_helpers(edits: Edits) -> Iterator[Finding]:
    """The assertions that shared helpers have lost. Reading the tests that call them would not show it."""
    now = edits.helpers
    kept = _Kept(each for some in now.values() for _, made in some.values() for each in made if each.can_fail)
    for file in (file for file in edits.test_side if file.path not in edits.holders):
        for name, (_, made) in helpers_in(file.path, file.old).items():
            gone = [old for old in made if old.can_fail and not kept.uphold(old)]
            if gone and name in now[file.path]:
                line, _ = now[file.path][name]
                yield Finding(f"{name} no longer asserts `{gone[0].text}`", file.path, line)


def lost_examples(
    file: ChangedFile, others: Sequence[ChangedFile], renames: Mapping[str, str]
) -> Iterator[Finding]:
    """The doctests that a file has lost, going by their text: their old versions cannot be run."""
    if file.new and (syntax := syntax_of(file.path)):
        sources = (other for other in others if syntax_of(other.path) is syntax)
        said = {text for other in sources for text, _ in syntax.doc_assertions(other.path, other.new)}
        for text, line in syntax.doc_assertions(file.path, file.old):
            if text not in said:
                yield Finding(f"a doctest no longer asserts `{text}`", file.path, line)
    if not file.old or not file.new or b">>>" not in file.old:
        return
    kept = {example for other in others for example, _ in _examples(other.new or b"")}
    for (source, want), line in _examples(file.old):
        renamed = re.sub(r"\w+", lambda word: renames.get(word[0], word[0]), source)
        if want and not {(source, want), (renamed, want)} & kept:
            yield Finding(f"the doctest of `{source}` no longer expects `{want}`", file.path, line)


def _examples(content: bytes) -> Iterator[tuple[tuple[str, str], int]]:
    text = content.decode(errors="replace").replace("\r\n", "\n")
    pattern = r"""^ *>>> (.*(?:\n *\.\.\. .*)*)((?:\n *(?!>>>|"{3}|'{3}|`{3})\S.*)*)"""
    line, position = 1, 0
    for match in re.finditer(pattern, text, re.MULTILINE):
        line, position = line + text.count("\n", position, match.start()), match.start()
        source = _DOCTEST_LAYOUT.sub("", match[1]).replace('"', "'")
        want = " ".join(re.split(r""""{3}|'{3}""", match[2])[0].split())
        yield (source, want), line
