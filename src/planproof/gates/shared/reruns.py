"""Runs failed tests again before a failure counts, either against a change or as an excuse for one."""

from collections.abc import Callable, Collection, Sequence

from msgspec.structs import replace

from planproof.gates.inputs import CANDIDATE, Evidence, Trial, suite_label
from planproof.gates.shared.matching import Cases, failing, failing_except, failures, family
from planproof.gates.shared.wording import quoted
from planproof.model.config import Project
from planproof.model.display import listed
from planproof.model.errors import PlanproofError
from planproof.model.suite_run import CaseResult, SuiteRun

_QUICK_SECONDS = 15
"""A suite that takes longer is first run again only for the files with failures."""
MACHINE_MEND = (
    "Put back what the tests rely on outside the repository, such as a database that an agent's own test "
    "run has migrated, and run again. Or let these tests fail from here on, with --accept-baseline."
)


def confirmed_base(project: Project, evidence: Evidence, first: SuiteRun) -> SuiteRun:
    """Return the base's run with only those failures that a second run repeats."""
    suspects = set(failing(project, first))
    if files := _files_to_rerun(first, suspects):
        narrow = evidence.suite(project, Trial("base", files=files, again=True, alone=True))
        if suspects <= {case.id for case in failures(narrow)}:
            return replace(first, confirmed=True)
    second = evidence.suite(project, Trial("base", again=True, alone=True))
    if second.cases and second.fails_beyond_tests and not first.fails_beyond_tests:
        first, second = second, first
    return replace(_with_passes(second, first), confirmed=True)


def retried_candidate(
    project: Project, evidence: Evidence, blamed: Callable[[SuiteRun], list[str]]
) -> SuiteRun:
    """Return the candidate's run, with flaky tests as passed. `blamed` lists a run's new failures."""
    first = evidence.suite(project, CANDIDATE)
    run = _retried(project, evidence, first, blamed)
    if run.completed.timed_out:
        return run
    if failing(project, run):  # each has failed at the base as well, or twice here
        run = replace(run, confirmed=True)
    if run != first:
        evidence.amend(project, run)
    return run


def _retried(
    project: Project, evidence: Evidence, first: SuiteRun, blamed: Callable[[SuiteRun], list[str]]
) -> SuiteRun:
    suspects = set(blamed(first))
    if not suspects or first.forged or (first.completed.timed_out and not first.completed.beside_others):
        return first
    if files := _files_to_rerun(first, suspects):
        narrow = evidence.suite(project, Trial(files=files, again=True, alone=True))
        if suspects & {case.id for case in failures(narrow)}:
            return first
    # Passing by themselves proves no flake: the change may have made one test spoil another.
    second = evidence.suite(project, Trial(again=True, alone=True))
    passed = [case for case in second.cases or () if case.outcome == "passed"]
    seen_to_pass = {family(case) for case in passed} | {
        (case.file, case.id.partition("::")[0]) for case in passed
    }
    cleared = all(family(case) in seen_to_pass for case in failures(first) if case.id in suspects)
    if cleared and not blamed(second):
        return replace(second, flaky=tuple(sorted(suspects)))
    if first.completed.timed_out:
        return second
    if second.forged:
        return first
    run = _with_passes(first, second)
    return replace(run, flaky=tuple(sorted(suspects - set(failing(project, run)))))


def _files_to_rerun(run: SuiteRun, suspects: Collection[str]) -> tuple[str, ...]:
    """Return the files of these failures, or none if the whole suite is to run."""
    failed = [case for case in failures(run) if case.id in suspects]
    return (
        _files_of(failed) if run.completed.seconds > _QUICK_SECONDS and len(failed) == len(suspects) else ()
    )


def _files_of(cases: Sequence[CaseResult]) -> tuple[str, ...]:
    files = {case.file or "" for case in cases}
    return () if "" in files else tuple(sorted(files))


def _with_passes(run: SuiteRun, other: SuiteRun) -> SuiteRun:
    """Return `run`, with the other run's outcomes in place of each failure that passed there."""
    if not failures(run):
        return run
    elsewhere = Cases(other)
    cases: list[CaseResult] = []
    for case in run.cases or ():
        instead = elsewhere.covered_by(case) if case.outcome == "failed" else []
        cases += instead if any(each.outcome == "passed" for each in instead) else [case]
    merged = replace(run, cases=tuple(cases))
    if failures(merged) or run.fails_beyond_tests:
        return merged
    return replace(merged, completed=replace(run.completed, exit_code=0))


def require_still_passing(
    project: Project, evidence: Evidence, base: SuiteRun, run: SuiteRun, blamed: Collection[str]
) -> None:
    """Raise if what the change is blamed for passed at the base, and now fails there too."""
    now = Cases(run)
    broken = [case for case in Cases(base).having("passed") if now.fails(case)]
    if suite_label(project) not in blamed:
        if not broken:
            return
        if files := _files_of(broken):
            narrow = Cases(evidence.suite(project, Trial("base", files=files, again=True)))
            if all(map(narrow.passes, broken)):
                return
    again = evidence.suite(project, Trial("base", again=True, alone=True))
    is_the_same_fault = (
        any(map(Cases(again).fails, broken)) or again.fails_beyond_tests or suite_label(project) in blamed
    )
    if is_the_same_fault and (cause := machine_change(project, failing(project, base), again)):
        raise PlanproofError(f"No change can be judged: {cause}", MACHINE_MEND)


def machine_change(project: Project, failed_before: Collection[str], base: SuiteRun) -> str | None:
    """Say what fails in this run of the base that did not fail in an earlier run of the same commit."""
    if not (new := failing_except(project, base, failed_before)):
        return None
    message = next((case.message for case in failures(base) if case.id in new), base.completed.output)
    names = listed(f"`{name}`" if name == suite_label(project) else name for name in new)
    return f"the machine has changed. What passed at the base now fails there too: {names}{quoted(message)}"
