"""The `lint` gate: what formatters and linters say of tests that are written first, before they are frozen.

It only flags, since a complaint may be about nothing but the implementation that is still missing.
"""

import re
from collections.abc import Iterator

from planproof.gates.complaints import complaints_about
from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Subject, label, within
from planproof.gates.shared.wording import most_severe, proof_of
from planproof.languages.checkers import starts_tests, tools_named_in
from planproof.languages.table import LANGUAGES
from planproof.model.config import Project
from planproof.model.judgement import LINT_GATE, Finding, GateResult, Proof

_NEEDS_IMPLEMENTATION = re.compile(
    "|".join(pattern for language in LANGUAGES for pattern in language.commands.needs_implementation)
)


def judge(subject: Subject, evidence: Evidence) -> Proof:
    paths = [file.path for file in subject.edits.test_side]
    projects = (project for project in evidence.projects if within(project, paths))
    return proof_of(most_severe(gate for each in projects for gate in _objections(each, subject, evidence)))


def _objections(project: Project, subject: Subject, evidence: Evidence) -> Iterator[GateResult]:
    commands = [
        command
        for command in project.checks
        if not any(map(_needs_implementation, evidence.commands_within(project, command)))
    ]
    for command, done in zip(commands, evidence.commands(project, commands, CANDIDATE), strict=True):
        if done.ok:
            continue
        before = evidence.commands(project, project.checks, BASE)[project.checks.index(command)]
        complaints = complaints_about(subject.edits.test_side, before.output, done.output)
        if findings := [Finding(text) for text in complaints if not _NEEDS_IMPLEMENTATION.search(text)]:
            detail = f"`{label(project, command)}` objects to the tests"
            yield GateResult(LINT_GATE, "flag", detail, tuple(findings))


def _needs_implementation(command: str) -> bool:
    checks_types = any(tool.kind == "types" for tool in tools_named_in(command))
    return checks_types or starts_tests(command) or bool(_NEEDS_IMPLEMENTATION.search(command))
