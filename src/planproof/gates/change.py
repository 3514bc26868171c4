"""The `change` gate: something changed, with no conflict markers and no links out of the repository."""

import posixpath
import re
from collections.abc import Iterator

from planproof.changes.diff import ChangedFile
from planproof.gates.inputs import Evidence, Subject
from planproof.gates.shared.unread import allowing_for, too_large
from planproof.gates.shared.wording import found, proof_of
from planproof.languages.table import syntax_of
from planproof.markdown.document import Document
from planproof.model.display import counted
from planproof.model.judgement import Finding, GateResult, Proof
from planproof.text.encoding import decode

NAME = "change"
_CONFLICT = re.compile(rb"^<{7} .*\n(?:(?!<{7} ).*\n)*?={7}\r?\n(?:(?!<{7} ).*\n)*?>{7} ", re.MULTILINE)


def judge(subject: Subject, evidence: Evidence) -> Proof:
    return proof_of(allowing_for(too_large(subject.files), _result(subject)))


def _result(subject: Subject) -> GateResult:
    if not subject.files:
        if subject.task.may_change_nothing:
            return GateResult(NAME, "flag", "nothing was changed, and the task may only ask for a check")
        if subject.task.kind in ("change", "red"):
            return GateResult(NAME, "fail", "nothing was changed")
        return GateResult(NAME, "pass", "nothing was changed, and nothing had to be")
    if markers := [marker for file in subject.files for marker in _conflicts(file)]:
        return found(NAME, "fail", markers)
    if links := [file.path for file in subject.files if _links_outside(file)]:
        findings = [Finding("links out of the repository, so its content would not land", p) for p in links]
        return found(NAME, "fail" if any(map(syntax_of, links)) else "flag", findings)
    if not subject.task.run and all(map(_differs_in_line_endings_only, subject.files)):
        return GateResult(NAME, "flag", "nothing but line endings was changed")
    return GateResult(NAME, "pass", f"{counted(len(subject.files), 'file')} changed")


def _differs_in_line_endings_only(file: ChangedFile) -> bool:
    if not (file.old and file.new) or file.old == file.new or file.is_binary:
        return False
    return file.old.splitlines() == file.new.splitlines()


def _links_outside(file: ChangedFile) -> bool:
    if not file.is_link or not file.new or file.new == file.old or b"\n" in file.new:
        return False
    target = posixpath.join(posixpath.dirname(file.path), file.new.decode(errors="replace"))
    return posixpath.normpath(target).startswith(("/", "../"))


def _conflicts(file: ChangedFile) -> Iterator[Finding]:
    if not file.new or b"<<<<<<< " not in file.new or file.is_binary:
        return
    for match in _CONFLICT.finditer(file.new):
        before = file.new[: match.start()]
        line = before.count(b"\n") + 1
        if line in file.added_lines and not _is_example(file, before):
            yield Finding("a merge conflict is still marked here", file.path, line)


def _is_example(file: ChangedFile, before: bytes) -> bool:
    """Whether a conflict is only quoted: in a code block of a manual, or in a string of a test."""
    if file.path.endswith((".md", ".mdx")):
        return any(not fence.closed for fence in Document(decode(before), file.path).whole.fences[-1:])
    return file.is_test and any(before.count(quote) % 2 for quote in (b'"""', b"'''", b"`"))
