"""No secret is added to the repository."""

import re
from collections.abc import Iterator, Sequence

from planproof.gates.diff import ChangedFile
from planproof.model.judgement import Finding, GateResult
from planproof.model.secrets import JWT, PRIVATE_KEY, RANDOM_VALUE, Secret, find

_LOCK_FILE = re.compile(r"(?:^|/)(?:[^/]*[.-]lock(?:\.json|\.ya?ml|file)?|go\.sum|npm-shrinkwrap\.json)$")
_DECLARED_HARMLESS = re.compile(r"pragma: allowlist secret|gitleaks:allow")


def secrets(files: Sequence[ChangedFile]) -> GateResult:
    """Fails on a secret in an added line. Findings say where and what kind, never the value."""
    failures: list[Finding] = []
    excused: list[Finding] = []
    for file in files:
        for line, kind, declared_harmless in _added(file, files):
            (excused if declared_harmless else failures).append(
                Finding(f"this looks like {kind}", file.path, line)
            )
    if failures:
        mend = "take the value out and read it from the environment; in a test, use an obvious dummy"
        return GateResult("secrets", "fail", f"{failures[0]}; {mend}", (*failures, *excused))
    if excused:
        return GateResult(
            "secrets", "flag", f"{excused[0]}, though a comment says it is harmless", tuple(excused)
        )
    return GateResult("secrets", "pass", "no secret in the added lines")


def _added(file: ChangedFile, files: Sequence[ChangedFile]) -> Iterator[tuple[int, str, bool]]:
    if file.new is None or file.is_binary:
        return
    text = file.new.decode(errors="replace")
    lines = text.split("\n")
    line, position, previous = 1, 0, (0, "")
    for secret in find(text):
        line += text.count("\n", position, secret.start)
        position = secret.start
        value = text[secret.start : secret.end].encode()
        if not _alarms(secret, file) or line not in file.added_lines:
            continue
        if any(value in other.old for other in files if other.old):
            continue
        continues_a_key = secret.kind == PRIVATE_KEY and previous == (line - 1, secret.kind)
        if not continues_a_key and previous != (line, secret.kind):
            yield line, secret.kind, bool(_DECLARED_HARMLESS.search(lines[line - 1]))
        previous = (line, secret.kind)


def _alarms(secret: Secret, file: ChangedFile) -> bool:
    if secret.kind == JWT and file.is_test:
        return False  # tests sign their own
    # A lock file is full of random strings, but a registry's password in one is as real as anywhere.
    return secret.likely and not (secret.kind == RANDOM_VALUE and _LOCK_FILE.search(file.path))
