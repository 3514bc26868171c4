"""The `suite` gate: no test fails that did not fail at the base, and the report is not forged."""

from collections import Counter
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Subject, Trial, suite_label
from planproof.gates.shared.matching import Cases, failing, failures
from planproof.gates.shared.wording import about, exit_summary, found, listed, messages, most_severe, proof_of
from planproof.model.config import Project
from planproof.model.display import counted
from planproof.model.judgement import SUITE_GATE, Finding, GateResult, Proof
from planproof.model.suite_run import CaseResult, SuiteRun

_QUICK_SECONDS = 15
NO_SUITE = GateResult(SUITE_GATE, "unchecked", "no test command is configured, and none was detected")


def judge(subject: Subject, evidence: Evidence) -> Proof:
    results = (_project_result(subject, each, evidence) for each in evidence.projects if each.test)
    return proof_of(most_severe(results) or NO_SUITE)


def final_suite(evidence: Evidence, known_failing: Sequence[str]) -> GateResult:
    """Judge the suite on the run's last commit, where only the `known_failing` tests may fail."""
    projects = [project for project in evidence.projects if project.test]
    return most_severe(_final_result(project, evidence, known_failing) for project in projects) or NO_SUITE


def _project_result(subject: Subject, project: Project, evidence: Evidence) -> GateResult:
    evidence.suite(project, CANDIDATE)  # first, since the base's run may still be under way
    base = evidence.suite(project, BASE)

    def blamed(run: SuiteRun) -> list[str]:
        written_now = (c.id for c in _newly_loading(base, run) if set(subject.edits.written(c)) & arrived)
        return [*_blamed(project, base, run), *written_now]

    old_names = {each.test.name for each in subject.edits.old}
    arrived = {each for each in subject.edits.fresh if each.test.name not in old_names}
    run = _run_with_retry(project, evidence, blamed)
    if signs := [Finding(sign) for sign in run.forged if sign not in base.forged]:
        # A project that had such hooks before the change may have a use for them.
        return found(SUITE_GATE, "flag" if base.forged else "fail", signs)
    if (revealed := _newly_loading(base, run)) and not blamed(run):
        text = "could not load at the base, and now runs and fails"
        return found(SUITE_GATE, "flag", (about(case, text) for case in revealed), messages(revealed))
    return _result(project, run, blamed(run))


def _run_with_retry(
    project: Project, evidence: Evidence, blamed: Callable[[SuiteRun], list[str]]
) -> SuiteRun:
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
    all_passed = len(passed) == len(failures(first))
    completed = replace(first.completed, exit_code=0) if all_passed else first.completed
    return replace(first, completed=completed, cases=cases, flaky=tuple(sorted(passed)))


def _newly_loading(base: SuiteRun, run: SuiteRun) -> list[CaseResult]:
    """Return the tests that now run and fail, in files that could not load at the base."""
    before = Cases(base)
    return [c for c in failures(run) if c.cause != "load" and c.id not in before.by_id and before.fails(c)]


def _final_result(project: Project, evidence: Evidence, known: Sequence[str]) -> GateResult:
    cases = [
        CaseResult(id, "failed", name=id.partition("::")[2].partition("[")[0].rpartition("::")[2] or None)
        for id in known
    ]

    def blamed(run: SuiteRun) -> list[str]:
        if failures(run):
            return [case.id for case in _new_failures(SuiteRun(run.completed, cases=tuple(cases)), run)]
        return [name for name in failing(project, run) if name not in known]

    run = _run_with_retry(project, evidence, blamed)
    return _result(project, run, blamed(run))


def _blamed(project: Project, base: SuiteRun, run: SuiteRun) -> list[str]:
    """Return the ids of the new failures, or the command if the suite itself newly fails."""
    command = [suite_label(project)]
    if run.completed.timed_out:
        return [] if base.completed.timed_out else command
    if run.cases is None:
        had_report = base.cases is not None and (bool(base.cases) or base.runner != run.runner)
        cut_short = run.runner is not None and not (base.runner and base.cases is None)
        return command if had_report or cut_short or (base.completed.ok and not run.completed.ok) else []
    if failures(run):
        return [case.id for case in _new_failures(base, run)]
    return command if run.cases and not run.completed.ok and (base.completed.ok or base.cases == ()) else []


def _new_failures(base: SuiteRun, run: SuiteRun) -> list[CaseResult]:
    before, after = Cases(base), Cases(run)
    # A test that failed at the base is still that test after a move, or with another id for its parameters.
    moved = Counter(case.name or case.message[-100:] for case in failures(base) if case.id not in after.by_id)
    new = []
    for case in failures(run):
        if not before.fails(case):
            moved[name := case.name or case.message[-100:]] -= case.id not in before.by_id
            if case.id in before.by_id or moved[name] < 0:
                new.append(case)
    return new


def _result(project: Project, run: SuiteRun, blamed: list[str]) -> GateResult:
    name, done = f"`{suite_label(project)}`", run.completed
    ids = set(blamed)
    if new := [case for case in failures(run) if case.id in ids]:
        findings = tuple(map(_failure, new))
        detail = f"{counted(len(new), 'new failure')}: {listed(case.id for case in new)}"
        return GateResult(SUITE_GATE, "fail", detail, findings, messages(new) or done.output)
    if blamed:
        return GateResult(SUITE_GATE, "fail", f"{name} {_problem(run)}", output=done.output)
    if done.timed_out or (run.cases is None and (run.runner or not done.ok)):
        return GateResult(SUITE_GATE, "unchecked", f"{name} {_problem(run)}, as it did at the base")
    flaky = f"; flaky, as it passed on a rerun: {listed(run.flaky)}" if run.flaky else ""
    if run.cases is None:
        return GateResult(SUITE_GATE, "pass", f"{name} passes, going by its exit code alone{flaky}")
    old = [case.id for case in failures(run)]
    excused = f"; {len(old)} failed at the base too: {listed(old)}" if old else ""
    if not (passed := len(Cases(run).having("passed"))):
        lacking = "tests that pass" if run.cases else "tests"
        return GateResult(SUITE_GATE, "unchecked", f"{name} has no {lacking}{excused}")
    return GateResult(SUITE_GATE, "pass", f"{counted(passed, 'test')} passed{excused}{flaky}")


def _failure(case: CaseResult) -> Finding:
    if "::" not in case.id:
        return Finding("does not load", case.file or case.id)
    return Finding(f"{case.id.removeprefix(f'{case.file}::')} fails", case.file)


def _problem(run: SuiteRun) -> str:
    done = run.completed
    if done.timed_out or (run.runner is None and not done.ok):
        return exit_summary(done)
    if run.cases is not None:
        return f"{exit_summary(done)} although no test failed"
    if run.runner:
        return f"{exit_summary(done)} before {run.runner} had reported on every test"
    return "exited with 0 without starting the test runner: is something in its place?"
