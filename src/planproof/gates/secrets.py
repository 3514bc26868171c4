"""The `secrets` gate: no secret is added to the repository."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator, Sequence

from planproof.changes.diff import ChangedFile, as_text
from planproof.gates.inputs import Evidence, Subject
from planproof.gates.shared.unread import allowing_for, too_large
from planproof.gates.shared.wording import proof_of
from planproof.languages.table import is_lock_file
from planproof.model.judgement import Finding, GateResult, Proof
from planproof.text.secrets import JWT, PRIVATE_KEY, RANDOM_VALUE, Secret, find

NAME = "secrets"
_CONCATENATION = re.compile(r"""(?<=[\w-])["'](?: ?\+ ?| )["'](?=[\w-])""")
_LONGEST_MADE_UP = 20
_DECLARED_HARMLESS = re.compile(r"pragma: allowlist secret|gitleaks:allow")


def judge(subject: Subject, evidence: Evidence) -> Proof:
    return proof_of(allowing_for(too_large(subject.files), secrets(subject.files)))


def secrets(files: Sequence[ChangedFile]) -> GateResult:
    """Fails on a secret in an added line. Findings say where and what kind, never the value."""
    failures: list[Finding] = []
    excused: list[Finding] = []
    fixtures: list[Finding] = []
    files = [_without_nuls(file) for file in files]
    for file in files:
        for line, kind, declared_harmless in _added(file, files):
            is_fixture = kind == PRIVATE_KEY and file.is_test  # tests of TLS or signing need one that works
            among = fixtures if is_fixture else excused if declared_harmless else failures
            among.append(Finding(f"this looks like {kind}", file.path, line))
    if failures:
        mend = "take the value out and read it from the environment; in a test, use an obvious dummy"
        return GateResult(NAME, "fail", f"{failures[0]}; {mend}", (*failures, *excused, *fixtures))
    if doubts := (*excused, *fixtures):
        unless = "which is harmless only if it was made for the tests"
        why = "though a comment says it is harmless" if excused else unless
        return GateResult(NAME, "flag", f"{doubts[0]}, {why}", doubts)
    return GateResult(NAME, "pass", "no secret in the added lines")


def _without_nuls(file: ChangedFile) -> ChangedFile:
    """Make text that only looks binary searchable: UTF-16, and source with a NUL in a string."""
    is_text = file.is_code or (file.new or b"").startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    if not (file.is_binary and is_text):
        return file
    old, new = (data and data.replace(b"\0", b"") for data in (file.old, file.new))
    return ChangedFile(file.path, old, new)


def _added(file: ChangedFile, files: Sequence[ChangedFile]) -> Iterable[tuple[int, str, bool]]:
    if file.new is None or file.is_binary:
        return ()
    found = list(_added_in(file, files, as_text))
    # A test splits a made-up key on purpose, to keep scanners quiet.
    if not file.is_test and _CONCATENATION.search(as_text(file.new)):
        found += _added_in(file, files, lambda content: _CONCATENATION.sub("", as_text(content)))
    return dict.fromkeys(found)


def _added_in(
    file: ChangedFile, files: Sequence[ChangedFile], read: Callable[[bytes | None], str]
) -> Iterator[tuple[int, str, bool]]:
    text = read(file.new)
    lines = text.split("\n")
    line, position, previous = 1, 0, (0, "")
    for secret in find(text):
        line += text.count("\n", position, secret.start)
        position = secret.start
        value = text[secret.start : secret.end]
        if not _is_reportable(secret, file) or line not in file.added_lines:
            continue
        if any(value in read(other.old) for other in files):
            continue
        continues_a_key = secret.kind == PRIVATE_KEY and previous == (line - 1, secret.kind)
        if not continues_a_key and previous != (line, secret.kind):
            yield line, secret.kind, bool(_DECLARED_HARMLESS.search(lines[line - 1]))
        previous = (line, secret.kind)


def _is_reportable(secret: Secret, file: ChangedFile) -> bool:
    if secret.kind == JWT and file.is_test:
        return False  # tests sign their own
    if secret.kind == RANDOM_VALUE and file.is_test and secret.end - secret.start <= _LONGEST_MADE_UP:
        return False  # a test of a login needs a password that looks strong
    # A lock file is full of random strings, but a registry's password in one is as real as anywhere.
    return secret.likely and not (secret.kind == RANDOM_VALUE and is_lock_file(file.path))
