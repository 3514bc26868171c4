"""Runs on the final tree the checks that tasks left out, and traces each new failure to a task's commit."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial

from planproof.gates.checks import check_result
from planproof.gates.inputs import Trial, label
from planproof.gates.shared.matching import failing, failing_except, failures
from planproof.gates.shared.wording import most_severe
from planproof.model.config import Project
from planproof.model.judgement import GateResult
from planproof.model.plan import Task
from planproof.model.steps import Change, Finish, Traced
from planproof.steps.context import StepContext
from planproof.steps.verify.evidence_runner import EvidenceRunner
from planproof.steps.verify.subject import read_change

Failure = tuple[str, Callable[[str], bool]]
"""The name of a test or a check, and whether it fails at a commit."""


def final_checks(step: Finish, context: StepContext, final: EvidenceRunner) -> GateResult | None:
    checks = ((project, command) for project in final.projects for command in project.checks)
    return most_severe(_check(step, context, project, command, step.commit) for project, command in checks)


def trace(
    step: Finish, context: StepContext, final: EvidenceRunner, known: Collection[str]
) -> tuple[Traced, ...]:
    """Bisect the partly tested commits for each failure that is not `known`."""
    commits = (step.checked_at, *step.partly_tested)
    found = defaultdict(list)
    for name, fails_at in (*_tests(step, context, final, known), *_checks(step, context, final)):
        # What fails before them all, or only after, is no task's doing.
        if 0 < (first := bisect_left(commits, True, key=fails_at)) < len(commits):
            found[commits[first]].append(name)
    return tuple(Traced(commit, tuple(names)) for commit, names in found.items())


def _tests(
    step: Finish, context: StepContext, final: EvidenceRunner, known: Collection[str]
) -> Iterator[Failure]:
    def fails(project: Project, trial: Trial, id: str, commit: str) -> bool:
        evidence = context.evidence(step.evidence_scope, commit)
        evidence.on_activity("tracing a failure to its task")
        return id in failing(project, evidence.suite(project, trial))

    for project, run in final.runs.items():
        new = failing_except(project, run, known)
        files = {case.file or "" for case in failures(run) if case.id in new}
        trial = Trial(files=() if "" in files else tuple(sorted(files)))
        yield from ((id, partial(fails, project, trial, id)) for id in new)


def _checks(step: Finish, context: StepContext, final: EvidenceRunner) -> Iterator[Failure]:
    def fails(project: Project, command: str, commit: str) -> bool:
        return _check(step, context, project, command, commit).result == "fail"

    for project in final.projects:
        broken = (command for command in project.checks if fails(project, command, step.commit))
        yield from ((label(project, command), partial(fails, project, command)) for command in broken)


def _check(step: Finish, context: StepContext, project: Project, command: str, commit: str) -> GateResult:
    repository = context.workspace.repository
    change = Change(step.checked_at, repository.tree_of(commit), commit)
    evidence = context.evidence(step.evidence_scope, commit, step.checked_at)
    return check_result(project, command, read_change(repository, Task("", ""), change), evidence)
