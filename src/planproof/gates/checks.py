"""The `checks` gate: the project's linters and other checks pass, or fail no worse than at the base."""

import re
from collections.abc import Iterator
from itertools import chain

from planproof.changes.settings import OF_CHECKS, restored
from planproof.gates.complaints import NewComplaints, new_complaints
from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Subject, Trial, label
from planproof.gates.shared.wording import exit_summary, found, most_severe, proof_of
from planproof.languages.checkers import checker_in, starts_tests
from planproof.languages.table import TOOLING
from planproof.model.config import Project
from planproof.model.display import counted
from planproof.model.judgement import CHECKS_GATE, Finding, GateResult, Proof
from planproof.model.suite_run import Completed

NAME = CHECKS_GATE
NO_CHECKS = GateResult(NAME, "unchecked", "the project has no checks")
_MOST_SHOWN = 30
_SUCCESSOR = "whatever replaces it is not run until `checks` in planproof.toml lists it"
_TEST_TASK = re.compile(r"(?:^|&& )\S+ (?:--\S+ )*(?:run )?test(?: |$)")


def judge(subject: Subject, evidence: Evidence) -> Proof:
    results = chain.from_iterable(_project_results(each, subject, evidence) for each in evidence.projects)
    return proof_of(most_severe(results) or NO_CHECKS)


def _project_results(project: Project, subject: Subject, evidence: Evidence) -> Iterator[GateResult]:
    yield from _under_old_settings(project, subject, evidence)
    yield from (check_result(project, command, subject, evidence) for command in project.checks)


def check_result(project: Project, command: str, subject: Subject, evidence: Evidence) -> GateResult:
    index, name = project.checks.index(command), f"`{label(project, command)}`"
    done = evidence.commands(project, project.checks, CANDIDATE)[index]
    if done.ok:
        return GateResult(NAME, "pass", f"{name} passes")
    before = evidence.commands(project, project.checks, BASE)[index]
    must_pass = label(project, command) in subject.must_pass
    if before.ok and not must_pass and _is_uninstalled(command, done, subject):
        return GateResult(
            NAME, "flag", f"{name} can no longer run, as the change drops its tool; {_SUCCESSOR}"
        )
    if before.ok or (done.timed_out and not before.timed_out) or must_pass:
        return GateResult(NAME, "fail", f"{name} {exit_summary(done)}", output=done.output)
    return _compared_with_base(name, command, before, done, subject)


def _is_uninstalled(command: str, done: Completed, subject: Subject) -> bool:
    """Whether the check's program is gone because the change drops it, as when it replaces a linter."""
    checker = checker_in(command.rpartition(" && ")[2])
    return bool(done.exit_code == 127 and checker and subject.edits.drops_dependency(checker.program))


def _compared_with_base(
    name: str, command: str, before: Completed, done: Completed, subject: Subject
) -> GateResult:
    """Judge a check that fails on both sides by the complaints that are new."""
    new = new_complaints(before.output, done.output, subject.files)
    # A second language's tests run as a check, and their output names files also for tests that pass.
    if before.timed_out or starts_tests(command) or _TEST_TASK.search(command):
        new = NewComplaints([], [*new.certain, *new.doubtful])
    if new.certain:
        detail = f"{name} failed at the base too, but has {counted(len(new.certain), 'new error')}"
        return GateResult(NAME, "fail", detail, tuple(map(Finding, new.certain[:_MOST_SHOWN])))
    suffix = f", and has {counted(len(new.doubtful), 'new complaint')}" if new.doubtful else ""
    detail = f"{name} {exit_summary(done)}, as it did at the base{suffix}"
    return GateResult(NAME, "unchecked", detail, tuple(map(Finding, new.doubtful[:_MOST_SHOWN])))


def _under_old_settings(project: Project, subject: Subject, evidence: Evidence) -> Iterator[GateResult]:
    """Flag each check that passes only because the change edited its settings."""
    settings = restored(subject.files, OF_CHECKS, project, project.checks)
    # A task lists a manifest to change dependencies, which does not permit it to loosen a check.
    permitted = {path for path in subject.task.files or () if not TOOLING.declares_dependencies(path)}
    if not settings.keys() - permitted or all(file.path in settings for file in subject.files):
        return
    outcomes = evidence.commands(project, project.checks, CANDIDATE)
    strict = evidence.commands(project, project.checks, Trial(overlay=settings))
    for index, command in enumerate(project.checks):
        relies_on_them = outcomes[index].ok and not strict[index].ok
        before = evidence.commands(project, project.checks, BASE)[index] if relies_on_them else None
        if before and (before.ok or before.timed_out):  # only a failure that was seen is an excuse
            text = f"`{label(project, command)}` passes only with the changes to this file"
            yield found(NAME, "flag", [Finding(text, path) for path in settings], strict[index].output)
