"""Runs a new failure again on the same tree, to tell a flaky test from a broken one."""

from collections.abc import Callable

from msgspec.structs import replace

from planproof.gates.shared.evidence import CANDIDATE, Evidence, Trial, suite_label
from planproof.model.config import Project
from planproof.model.suite_run import CaseResult, SuiteRun

_QUICK_SECONDS = 15


def failures(run: SuiteRun) -> list[CaseResult]:
    return [case for case in run.cases or () if case.outcome == "failed"]


def failing(project: Project, run: SuiteRun) -> tuple[str, ...]:
    """Return the ids of the failed tests, or the suite's command if it fails and names no test."""
    ids = tuple(case.id for case in failures(run))
    return ids if ids or run.completed.ok or run.cases == () else (suite_label(project),)


def run_with_retry(project: Project, evidence: Evidence, blamed: Callable[[SuiteRun], list[str]]) -> SuiteRun:
    """Return the candidate's run, with flaky tests as passed. `blamed` lists a run's new failures."""
    first = evidence.suite(project, CANDIDATE)
    suspects = set(blamed(first))
    if not suspects or first.completed.timed_out or first.forged:
        return first
    files = {case.file or "" for case in failures(first) if case.id in suspects}
    if files and "" not in files and first.completed.seconds > _QUICK_SECONDS:
        alone = evidence.suite(project, Trial(files=tuple(sorted(files)), again=True))
        if suspects & {case.id for case in failures(alone)}:
            return first
    # Passing alone proves no flake: the change may have made one test spoil another.
    second = evidence.suite(project, Trial(again=True))
    run = _merged(first, second, suspects, set(blamed(second)))
    if run is not first:
        evidence.amend(project, run)
    return run


def _merged(first: SuiteRun, second: SuiteRun, suspects: set[str], still: set[str]) -> SuiteRun:
    if not still:
        return replace(second, flaky=tuple(sorted(suspects)))
    passed = {
        case.id: case for case in second.cases or () if case.outcome == "passed" and case.id in suspects
    }
    if not passed or second.forged:
        return first
    cases = tuple(passed.get(case.id, case) for case in first.cases or ())
    completed = (
        replace(first.completed, exit_code=0) if len(passed) == len(failures(first)) else first.completed
    )
    return replace(first, completed=completed, cases=cases, flaky=tuple(sorted(passed)))
