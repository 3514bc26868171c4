"""Finds the assertions that a change removes from tests, their helpers and doctests."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from planproof.changes.diff import ChangedFile
from planproof.changes.edits import Edits, Written
from planproof.languages.table import syntax_of
from planproof.model.judgement import Finding
from planproof.syntax.assertions import Assertion
from planproof.syntax.tests import helpers_in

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


def weakening(edits: Edits, old: Written) -> Finding | None:
    """A finding if the change removes this old test, or one of its assertions."""
    successor = edits.successor(old)
    if successor is None and any(_is_duplicate(each, old) for each in edits.new):
        return None
    lost = successor.test.lost_from(old.test) if successor else [a for a in old.test.assertions if a.can_fail]
    # A test may be split up, or merged into another.
    candidates = [each.test for each in edits.fresh if not each.test.marks or each is successor]
    kept = [assertion for test in candidates for assertion in test.assertions if assertion.can_fail]
    kept += [inner for call in kept for inner in _through_another_file(call, edits)] if lost else []
    gone = [
        assertion
        for assertion in lost
        if not any(_upholds(new, assertion) for new in kept)
        if not any(test.restates(old.test, assertion) for test in candidates)
    ]
    if successor is None:
        return old.finding("was removed") if gone or not lost else None
    if not gone:
        return None
    return Finding(f"{old.test.name} no longer asserts `{gone[0].text}`", successor.path, successor.test.line)


def _through_another_file(call: Assertion, edits: Edits) -> Iterator[Assertion]:
    name = call.text.partition("(")[0].rpartition(".")[2]
    for _, made in (helpers[name] for helpers in edits.helpers.values() if name in helpers):
        yield from (replace(each, text=f"{call.text}: {each.text}") for each in made if each.can_fail)


def _is_duplicate(one: Written, other: Written) -> bool:
    alike = (one.test.fingerprint, one.test.marks) == (other.test.fingerprint, other.test.marks)
    return alike and one.place[:2] == other.place[:2]


def weakened_helpers(edits: Edits) -> Iterator[Finding]:
    """The assertions that shared helpers have lost. Reading the tests that call them would not show it."""
    now = edits.helpers
    kept = [each for helpers in now.values() for _, made in helpers.values() for each in made]
    kept = [each for each in kept if each.can_fail]
    for file in (file for file in edits.test_side if file.path not in edits.holders):
        for name, (_, made) in helpers_in(file.path, file.old).items():
            gone = [old for old in made if old.can_fail and not any(_upholds(new, old) for new in kept)]
            if gone and name in now[file.path]:
                line, _ = now[file.path][name]
                yield Finding(f"{name} no longer asserts `{gone[0].text}`", file.path, line)


def _upholds(new: Assertion, old: Assertion) -> bool:
    """Whether it expects the same, under other names or through a helper."""
    if new.text == old.text:
        return True
    then, now = (Counter(_EXPECTED.findall(each.text)) for each in (old, new))
    softened = Counter(_LENIENT.findall(new.text)) - Counter(_LENIENT.findall(old.text))
    tolerance = "=" in re.sub(r"[=!<>]=+", "", new.text) and now != then
    return bool(then) and then <= now and not softened and not tolerance and new.weak <= old.weak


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
    for match in re.finditer(pattern, text, re.MULTILINE):
        source = _DOCTEST_LAYOUT.sub("", match[1]).replace('"', "'")
        want = " ".join(re.split(r""""{3}|'{3}""", match[2])[0].split())
        yield (source, want), text.count("\n", 0, match.start()) + 1
