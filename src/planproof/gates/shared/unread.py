"""Keeps a gate from passing when it could not read a file that it needed."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from planproof.changes.diff import ChangedFile
from planproof.gates.inputs import Subject
from planproof.languages.table import syntax_of
from planproof.model.display import listed
from planproof.model.judgement import Finding, GateResult
from planproof.syntax.source import why_unreadable

Unread = Mapping[str, str]
"""For each path, why the file was not read."""


def too_large(files: Iterable[ChangedFile]) -> Unread:
    """Return the files whose new content was not even loaded."""
    return {file.path: file.too_large for file in files if file.too_large and file.new}


def unparsed(files: Iterable[ChangedFile], *, both_versions: bool = False) -> Unread:
    """Return the files with code whose new version, or else whose old one, could not be parsed."""
    reasons = {
        file.path: file.too_large
        or why_unreadable(file.path, file.new)
        or (why_unreadable(file.path, file.old) if both_versions else None)
        for file in files
        if file.new and file.is_code
    }
    return {path: why for path, why in reasons.items() if why}


def unread_tests(subject: Subject, ids: Iterable[str]) -> Unread:
    """Return the changed test files that could not be parsed, of which `ids` are the tests that ran.

    A file with no grammar may be mere data. It counts if it holds one of those, or if no test was read.
    """
    edits, holders = subject.edits, {id.partition("::")[0] for id in ids}
    return unparsed(f for f in edits.test_side if syntax_of(f.path) or f.path in holders or not edits.fresh)


def could_not_read(unread: Unread) -> str:
    return f"could not read {listed(f'{path} ({why})' for path, why in unread.items())}"


def allowing_for(unread: Unread, gate: GateResult) -> GateResult:
    """Return the result with these files named in it. A pass becomes `unchecked`."""
    if not unread:
        return gate
    if gate.result in ("fail", "flag"):
        return replace(gate, detail=f"{gate.detail}; {could_not_read(unread)}")
    each = tuple(Finding(f"was not read: {why}", path) for path, why in unread.items() if len(unread) > 1)
    detail = f"{could_not_read(unread)}; {'otherwise, ' * (gate.result == 'pass')}{gate.detail}"
    return replace(gate, result="unchecked", detail=detail, findings=(*gate.findings, *each))
