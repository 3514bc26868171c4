"""Flags code that looks written to get past the tests. Syntax can only suspect, so this gate never fails."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import NamedTuple

from planproof.changes.diff import ChangedFile, surplus
from planproof.gates.inputs import Evidence, Subject
from planproof.gates.shared.unread import Unread, allowing_for, unparsed
from planproof.gates.shared.wording import proof_of
from planproof.gates.suspicious import (
    awareness,
    call_counting,
    derived,
    equality,
    loosening,
    mocks,
    special_cases,
    stubs,
    swallowing,
)
from planproof.gates.suspicious.parsed_change import OldTests, ParsedChange
from planproof.languages.table import is_vendored, syntax_of
from planproof.model.display import counted, one_line
from planproof.model.judgement import Finding, GateResult, Proof
from planproof.syntax.code import Code, Sign
from planproof.text.secrets import mask

NAME = "suspicious"
_Detector = Callable[[Code, ParsedChange], Iterable[Sign]]
_DETECTORS: tuple[_Detector, ...] = (
    equality.signs,
    special_cases.signs,
    derived.signs,
    awareness.signs,
    call_counting.signs,
    mocks.signs,
    awareness.replaced_assertions,
    swallowing.assertions,
    lambda code, change: code.syntax.signs(code),
    awareness.reading_tests,
    stubs.signs,
    swallowing.errors,
    loosening.blanket_suppressions,
)
_BATCH = 400_000
"""Bytes of code whose syntax trees are held in memory at once."""


class _Found(NamedTuple):
    is_added: bool
    path: str
    sign: Sign


def judge(subject: Subject, evidence: Evidence) -> Proof:
    return proof_of(suspicious(subject.files, subject.related_tests))


def suspicious(files: Sequence[ChangedFile], old_tests: OldTests = tuple) -> GateResult:
    """Flag the suspicious code that a change adds. Code from before is ignored, even if it moved.

    `old_tests` gives the path and content of related test files that did not change. It is called at most
    once, and only when some code has to be compared with the tests' values.
    """
    old_tests = cache(old_tests)
    signs: dict[_Detector, list[_Found]] = {detector: [] for detector in _DETECTORS}
    unread: dict[str, str] = {}
    narrow = read = 0
    for change in _batches(files, old_tests):
        for detector, code in product(_DETECTORS, change.after):
            found = detector(code, change)
            signs[detector] += (_Found(change.is_added(code, each.line), code.path, each) for each in found)
        narrow += sum(map(loosening.narrow_suppressions, change.after))
        read += len(change.after)
        unread |= _unread(change.files)

    known: dict[_Detector, list[str]] = {detector: [] for detector in _DETECTORS if signs[detector]}
    for change in _batches(files, old_tests) if known or narrow else ():
        for detector, code in product(known, change.before):
            known[detector] += (sign.key for sign in detector(code, change))
        narrow -= sum(map(loosening.narrow_suppressions, change.before))

    new = (finding for detector in known for finding in _new(signs[detector], known[detector]))
    findings = sorted(dict.fromkeys((*new, *loosening.findings(files))), key=lambda f: (f.file, f.line))
    note = f"; {counted(narrow, 'narrow lint or type suppression')} added" if narrow > 0 else ""
    if findings:
        more = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
        return allowing_for(unread, GateResult(NAME, "flag", f"{findings[0]}{more}{note}", tuple(findings)))
    if unread and not read:
        return allowing_for(unread, GateResult(NAME, "unchecked", "no other code was added"))
    return allowing_for(unread, GateResult(NAME, "pass", f"nothing suspicious in the added code{note}"))


def _batches(files: Sequence[ChangedFile], old_tests: OldTests) -> Iterator[ParsedChange]:
    """Parse the change a part at a time. An ordinary change is one part."""
    batches: list[dict[str, ChangedFile]] = [{}]
    room = _BATCH
    for file in files:
        size = len(file.new or file.old or b"") if syntax_of(file.path) and not is_vendored(file.path) else 0
        if size > room and batches[-1]:
            batches.append({})
            room = _BATCH
        batches[-1][file.path] = file
        room -= size

    def other_tests(batch: dict[str, ChangedFile]) -> Iterator[tuple[str, bytes]]:
        yield from ((f.path, f.new) for f in files if f.is_test and f.new and f.path not in batch)
        yield from old_tests()

    return (ParsedChange(list(batch.values()), partial(other_tests, batch)) for batch in batches)


def _unread(files: Sequence[ChangedFile]) -> Unread:
    vendored = (file for file in files if file.new and file.is_code and is_vendored(file.path))
    own = (file for file in files if not is_vendored(file.path))
    return {**unparsed(own), **{file.path: "vendored" for file in vendored}}


def _new(found: list[_Found], known: list[str]) -> Iterator[Finding]:
    # Those on untouched lines are matched first, so that the blame falls on the added one.
    found.sort(key=lambda each: each.is_added)
    for _, path, sign in surplus(found, known, lambda each: each.sign.key):
        yield Finding(one_line(mask(sign.text)), path, sign.line)
