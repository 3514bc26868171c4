"""The `suite` gate: no test fails that did not fail at the base, and every test is accounted for."""

from collections.abc import Sequence
from functools import partial

from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Subject, suite_label
from planproof.gates.shared.matching import Cases, failing, failing_except, failures, family, new_failures
from planproof.gates.shared.reruns import require_still_passing, retried_candidate
from planproof.gates.shared.unreported import cut_off, is_under, unreported_paths, unreported_tests
from planproof.gates.shared.wording import about, exit_summary, found, messages, most_severe, proof_of
from planproof.model.config import Project
from planproof.model.display import counted, listed
from planproof.model.judgement import SUITE_GATE, Finding, GateResult, Proof
from planproof.model.suite_run import CaseResult, SuiteRun

NO_SUITE = GateResult(SUITE_GATE, "unchecked", "no test command is configured, and none was detected")


def judge(subject: Subject, evidence: Evidence) -> Proof:
    results = (_project_result(subject, each, evidence) for each in evidence.projects if each.test)
    return proof_of(most_severe(results) or NO_SUITE)


def final_suite(
    evidence: Evidence, known_failing: Sequence[str], last_task: Evidence | None = None
) -> GateResult:
    """Judge the suite on the run's last commit, where only the `known_failing` tests may fail.

    `last_task` is the evidence on the last task's commit, if the branch has been edited since.
    """
    projects = [project for project in evidence.projects if project.test]
    results = (_final_result(project, evidence, known_failing, last_task) for project in projects)
    return most_severe(results) or NO_SUITE


def broken_between(before: Evidence, after: Evidence) -> set[str]:
    """Return what fails on one commit, and did not on an earlier one."""
    runs = ((p, before.suite(p, BASE), after.suite(p, BASE)) for p in after.projects if p.test)
    return {id for project, old, new in runs for id in failing_except(project, new, failing(project, old))}


def _project_result(subject: Subject, project: Project, evidence: Evidence) -> GateResult:
    evidence.suite(project, CANDIDATE)  # first, since the base's run may still be under way
    base = evidence.suite(project, BASE)

    def blamed(run: SuiteRun) -> list[str]:
        written_now = (c.id for c in _newly_loading(base, run) if set(subject.edits.written(c)) & arrived)
        return [*_blamed(subject, project, base, run), *written_now]

    old_names = {each.test.name for each in subject.edits.old}
    arrived = {each for each in subject.edits.fresh if each.test.name not in old_names}
    run = retried_candidate(project, evidence, blamed)
    if signs := [Finding(sign) for sign in run.forged if sign not in base.forged]:
        # A project that had such hooks before the change may have a use for them.
        return found(SUITE_GATE, "flag" if base.forged else "fail", signs)
    if (revealed := _newly_loading(base, run)) and not blamed(run):
        text = "could not load at the base, and now runs and fails"
        return found(SUITE_GATE, "flag", (about(case, text) for case in revealed), messages(revealed))
    if faults := blamed(run):
        require_still_passing(project, evidence, base, run, faults)
    faults += [id for id in failing(project, run) if id in subject.must_pass]
    unreported = unreported_paths(project, evidence, run)
    if not run.completed.ok:  # the old failures that explain the exit code may not be all that it stands for
        silent = unreported_tests(subject, project, base, run) if run.cases else []
        unreported += [id for id in silent if not is_under(id.partition("::")[0], unreported)]
    return _result(project, run, faults, unreported)


def _newly_loading(base: SuiteRun, run: SuiteRun) -> list[CaseResult]:
    """Return the tests that now run and fail, in files that could not load at the base."""
    before = Cases(base)
    return [c for c in failures(run) if c.cause != "load" and c.id not in before.by_id and before.fails(c)]


def _final_result(
    project: Project, evidence: Evidence, known: Sequence[str], last_task: Evidence | None
) -> GateResult:
    blamed = partial(failing_except, project, known=known)
    run = retried_candidate(project, evidence, blamed)
    unreported = unreported_paths(project, evidence, run)
    if last_task:
        ran = {family(case) for case in run.cases or () if case.outcome != "skipped"}
        passed = Cases(last_task.suite(project, BASE)).having("passed")
        gone = (case.id for case in passed if family(case) not in ran)
        unreported += [id for id in gone if not is_under(id.partition("::")[0], unreported)]
    return _result(project, run, blamed(run), unreported)


def _blamed(subject: Subject, project: Project, base: SuiteRun, run: SuiteRun) -> list[str]:
    """Return the ids of the new failures, or the command if the suite itself newly fails."""
    command = [suite_label(project)]
    if run.completed.timed_out:
        return [] if base.completed.timed_out else command
    if run.cases is None:
        had_report = base.cases is not None and (bool(base.cases) or base.runner != run.runner)
        cut_short = run.runner is not None and not (base.runner and base.cases is None)
        return command if had_report or cut_short or (base.completed.ok and not run.completed.ok) else []
    if new := new_failures(base, run):
        return [case.id for case in new]
    if run.cases and run.fails_beyond_tests and (base.passes_beyond_tests or base.cases == ()):
        return command
    return (
        command if not base.fails_beyond_tests and cut_off(subject, Cases(base).having("passed"), run) else []
    )


def _result(project: Project, run: SuiteRun, blamed: list[str], unreported: list[str]) -> GateResult:
    name, done = f"`{suite_label(project)}`", run.completed
    ids = set(blamed)
    if new := [case for case in failures(run) if case.id in ids]:
        findings = tuple(map(_failure, new))
        detail = f"{counted(len(new), 'new failure')}: {listed(case.id for case in new)}"
        return GateResult(SUITE_GATE, "fail", detail, findings, messages(new) or done.output)
    # The failure of a whole file or package is excused, but says nothing of the tests in it.
    unrun = (case.id for case in failures(run) if case.never_ran or not (case.name or "::" in case.id))
    unreported = list(dict.fromkeys((*unreported, *unrun)))
    silent = f"; no outcome for the tests of {listed(unreported)}" if unreported else ""
    if blamed:
        return GateResult(SUITE_GATE, "fail", f"{name} {_problem(run)}{silent}", output=done.output)
    if done.timed_out or (run.cases is None and (run.runner or not done.ok)):
        return GateResult(SUITE_GATE, "unchecked", f"{name} {_problem(run)}, as it did at the base")
    flaky = f"; flaky, as it passed on a rerun: {listed(run.flaky)}" if run.flaky else ""
    if run.cases is None:
        return GateResult(SUITE_GATE, "pass", f"{name} passes, going by its exit code alone{flaky}")
    old = [case.id for case in failures(run) if not case.never_ran]
    excused = f"; {len(old)} failed at the base too: {listed(old)}" if old else ""
    if not (passed := len(Cases(run).having("passed"))):
        lacking = "tests that pass" if run.cases else "tests"
        return GateResult(SUITE_GATE, "unchecked", f"{name} has no {lacking}{silent}{excused}")
    gaps = [Finding("did not run, or did not report", place) for place in unreported]
    if run.fails_beyond_tests:
        gaps.append(Finding(f"{name} {_problem(run)}, and did not succeed at the base either"))
        silent += f"; {gaps[-1]}"
    detail = f"{counted(passed, 'test')} passed{silent}{excused}{flaky}"
    return GateResult(SUITE_GATE, "unchecked" if gaps else "pass", detail, tuple(gaps))


def _failure(case: CaseResult) -> Finding:
    if "::" not in case.id:
        return Finding("does not load", case.file or case.id)
    return Finding(f"{case.id.removeprefix(f'{case.file}::')} fails", case.file)


def _problem(run: SuiteRun) -> str:
    done = run.completed
    if done.timed_out or (run.runner is None and not done.ok):
        return exit_summary(done)
    if failures(run):
        return f"{exit_summary(done)} for a reason other than its failed tests"
    if run.cases is not None:
        return f"{exit_summary(done)} although no test failed"
    if run.runner:
        return f"{exit_summary(done)} before {run.runner} had reported on every test"
    return "exited with 0 without starting the test runner: is something in its place?"
