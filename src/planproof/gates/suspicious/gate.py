"""Flags code that looks written to get past the tests. Syntax can only suspect, so this gate never fails."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from posixpath import splitext

from planproof.changes.diff import ChangedFile, surplus
from planproof.gates.inputs import Evidence, Subject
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
# Any other file counts as code, so that a language that nobody listed is reported as unread.
_PROSE_AND_DATA = re.compile(
    r"\.(?:mdx?|rst|txt|adoc|json[lc5]?|toml|ya?ml|ini|cfg|lock|mod|sum|[ct]sv|xml|svg|snap|ambr|golden)"
)


def judge(subject: Subject, evidence: Evidence) -> Proof:
    return proof_of(suspicious(subject.files, subject.related_tests))


def suspicious(files: Sequence[ChangedFile], old_tests: OldTests = tuple) -> GateResult:
    """Flag the suspicious code that a change adds. Code from before is ignored, even if it moved.

    `old_tests` gives the path and content of related test files that did not change. It is called at most
    once, and only when some code has to be compared with the tests' values.
    """
    change = ParsedChange(files, old_tests)
    found = [*(finding for each in _DETECTORS for finding in _new(each, change)), *loosening.findings(files)]
    findings = tuple(sorted(dict.fromkeys(found), key=lambda each: (each.file, each.line)))
    read = {code.path for code in change.after}
    unread = [file.path for file in files if file.new and file.path not in read and _is_code(file)]
    notes = "".join(f"; {note}" for note in _notes(change, unread))
    if findings:
        more = f" (and {len(findings) - 1} more)" if len(findings) > 1 else ""
        return GateResult(NAME, "flag", f"{findings[0]}{more}{notes}", findings)
    if unread and not read:
        return GateResult(NAME, "unchecked", notes.removeprefix("; "))
    return GateResult(NAME, "pass", f"nothing suspicious in the added code{notes}")


def _new(detector: _Detector, change: ParsedChange) -> Iterator[Finding]:
    found = [(code, sign) for code in change.after for sign in detector(code, change)]
    if not found:
        return
    known = (sign.key for code in change.before for sign in detector(code, change))
    # Those on untouched lines are matched first, so that the blame falls on the added one.
    found.sort(key=lambda each: change.is_added(each[0], each[1].line))
    for code, sign in surplus(found, known, lambda each: each[1].key):
        yield Finding(one_line(mask(sign.text)), code.path, sign.line)


def _is_code(file: ChangedFile) -> bool:
    if suffix := splitext(file.path)[1]:
        return not file.is_binary and not _PROSE_AND_DATA.fullmatch(suffix.lower())
    return (file.new or b"").startswith(b"#!")


def _notes(change: ParsedChange, unread: list[str]) -> Iterator[str]:
    narrow = sum(map(loosening.narrow_suppressions, change.after))
    narrow -= sum(map(loosening.narrow_suppressions, change.before)) if narrow else 0
    if narrow > 0:
        yield f"{counted(narrow, 'narrow lint or type suppression')} added"
    if unread:
        more = f" and {counted(len(unread) - 1, 'other file')}" if len(unread) > 1 else ""
        yield f"cannot read the syntax of {one_line(unread[0])}{more}"
