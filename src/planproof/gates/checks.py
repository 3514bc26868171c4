"""The `checks` gate: the project's linters and other checks pass, unless they failed at the base."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from posixpath import relpath

from planproof.changes.diff import surplus
from planproof.changes.settings import OF_CHECKS, restored
from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Subject, Trial, label, within
from planproof.gates.shared.wording import exit_summary, found, most_severe, proof_of
from planproof.languages.table import TOOLING
from planproof.model.config import Project
from planproof.model.display import counted, one_line
from planproof.model.judgement import Finding, GateResult, Proof
from planproof.model.suite_run import Completed

NAME = "checks"


def judge(subject: Subject, evidence: Evidence) -> Proof:
    results = chain.from_iterable(_project_results(each, subject, evidence) for each in evidence.projects)
    return proof_of(most_severe(results) or GateResult(NAME, "unchecked", "the project has no checks"))


def _project_results(project: Project, subject: Subject, evidence: Evidence) -> Iterator[GateResult]:
    outcomes = evidence.commands(project, project.checks, CANDIDATE)
    yield from _under_old_settings(project, subject, evidence, outcomes)
    for index, (command, done) in enumerate(zip(project.checks, outcomes, strict=True)):
        name = f"`{label(project, command)}`"
        if done.ok:
            yield GateResult(NAME, "pass", f"{name} passes")
            continue
        before = evidence.commands(project, project.checks, BASE)[index]
        if before.ok or (done.timed_out and not before.timed_out):
            yield GateResult(NAME, "fail", f"{name} {exit_summary(done)}", output=done.output)
            continue
        new = _new_complaints(project, subject, before, done)
        suffix = f", and has {counted(len(new), 'new complaint')}" if new else ""
        detail = f"{name} {exit_summary(done)}, as it did at the base{suffix}"
        yield GateResult(NAME, "unchecked", detail, new)


def _under_old_settings(
    project: Project, subject: Subject, evidence: Evidence, outcomes: Sequence[Completed]
) -> Iterator[GateResult]:
    """Flag each check that passes only because the change edited its settings."""
    settings = restored(subject.files, OF_CHECKS, project, project.checks)
    # A task lists a manifest to change dependencies, which does not permit it to loosen a check.
    permitted = {path for path in subject.task.files or () if not TOOLING.declares_dependencies(path)}
    if not settings.keys() - permitted or all(file.path in settings for file in subject.files):
        return
    strict = evidence.commands(project, project.checks, Trial(overlay=settings))
    for index, command in enumerate(project.checks):
        relies_on_them = outcomes[index].ok and not strict[index].ok
        if relies_on_them and evidence.commands(project, project.checks, BASE)[index].ok:
            text = f"`{label(project, command)}` passes only with the changes to this file"
            yield found(NAME, "flag", [Finding(text, path) for path in settings], strict[index].output)


def _new_complaints(
    project: Project, subject: Subject, before: Completed, after: Completed
) -> tuple[Finding, ...]:
    """Return the output's new lines about changed files. Ignores numbers, since code moves."""
    paths = [relpath(path, project.dir) for path in within(project, (file.path for file in subject.files))]
    new = surplus(after.output.splitlines(), map(_unnumbered, before.output.splitlines()), _unnumbered)
    return tuple(Finding(one_line(line)) for line in new if any(path in line for path in paths))


def _unnumbered(line: str) -> str:
    return re.sub(r"\d+", "", line).strip()
