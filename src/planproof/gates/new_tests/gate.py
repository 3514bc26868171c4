"""The `new tests` gate: new tests pass with the change, and fail without it or with its functions blank."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from planproof.changes.diff import surplus
from planproof.changes.edits import is_unreadable
from planproof.gates.examiner.outcomes import is_examiners
from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Overlay, Subject, Trial, suite_label, within
from planproof.gates.new_tests.ineffective import hidden_failures, tests_not_run
from planproof.gates.shared import trials
from planproof.gates.shared.matching import Cases, family
from planproof.gates.shared.unread import Unread, allowing_for, unparsed, unread_tests
from planproof.gates.shared.unreported import Gaps, out_of_reach
from planproof.gates.shared.wording import about, found, most_severe, proof_of
from planproof.languages.table import is_test_path, is_vendored, syntax_of
from planproof.model.config import Project
from planproof.model.display import counted, listed
from planproof.model.judgement import Finding, GateResult, Proof, Result
from planproof.model.suite_run import CaseResult
from planproof.syntax.tests import SourceTest

NAME = "new tests"


@dataclass(frozen=True)
class _NewTest:
    """A new or changed test that passes with the change, and how it did in each trial."""

    case: CaseResult
    source: SourceTest | None
    red: str | None
    """Why it fails without the change, or `unreported` if that run says nothing of it."""
    blank: str
    """With the functions blanked: its cause of failure, `passed`, `unknown`, `unreported` or `nothing`."""

    @property
    def may_assert(self) -> bool:
        return self.source is None or self.source.can_fail

    @property
    def is_really_red(self) -> bool:
        """Whether it fails without the change on a wrong value or a crash, not just a missing name."""
        only_flawed = self.source is not None and bool(self.source.assertions) and not self.source.can_fail
        return self.red == "crash" or (self.red == "assertion" and not only_flawed)

    @property
    def notices_blanking(self) -> bool:
        return self.blank == "assertion" or (self.blank in ("crash", "load") and self.may_assert)

    @property
    def ignores_blanking(self) -> bool:
        """Whether it needs the new code to be there, yet passes when that code does nothing."""
        return self.red is not None and self.blank == "passed"

    @property
    def is_weak(self) -> bool:
        able = [each for each in self.source.assertions if each.can_fail] if self.source else []
        return bool(able) and all(each.weak for each in able) and not self.is_really_red

    def finding(self, text: str) -> Finding:
        return about(self.case, text, self.source.line if self.source else None)


def judge(subject: Subject, evidence: Evidence) -> Proof:
    projects = [project for project in evidence.projects if project.test]
    if not subject.files or subject.task.kind not in ("change", "red", "acceptance"):
        return Proof()
    if not projects:
        return proof_of(GateResult(NAME, "unchecked", "there is no test command to run them with"))
    by_project = {project: _try_new_tests(subject, evidence, project) for project in projects}
    tried = [each for project in projects for each in by_project[project]]
    runs = [[Cases(evidence.suite(project, side)) for side in (BASE, CANDIDATE)] for project in projects]
    fixed = [case.id for before, after in runs for case in before.having("failed") if after.passes(case)]
    gaps, gate = Gaps(), _verdict(subject, tried)
    if gate.result != "pass":  # a test that never ran may be the one that proves the change
        gaps.add(each.case.id for each in tried if "unreported" in (each.red, each.blank))
        for project in projects:
            gaps.add(
                each.id
                for each in out_of_reach(subject, project, evidence, evidence.suite(project, CANDIDATE))
            )
        gate = GateResult(NAME, "unchecked", "nothing else proves the change") if gaps else gate
    if gate.result != "fail":
        doubts = (
            _ineffective_tests(subject, evidence, project, by_project[project], gaps) for project in projects
        )
        gate = most_severe(chain(*doubts)) or gate
    gate = allowing_for(_unread(subject, tried) if tried else {}, gaps.allowed_for(gate))
    red = [each.case.id for each in tried if each.red not in (None, "unreported")]
    return Proof((gate,), red_to_green=tuple(dict.fromkeys((*red, *fixed))))


def early_trials(subject: Subject, project: Project) -> Iterator[Trial]:
    if (files := trials.proving_files(subject, project)) and subject.edits.source:
        if blanks := trials.blank_functions(subject):
            yield Trial(overlay=blanks, files=files)
        if not (blanks and trials.only_adds_source(subject)):
            yield Trial(overlay=trials.without_source(subject), files=files)


def _unread(subject: Subject, tried: list[_NewTest]) -> Unread:
    """Return the files in which no assertion could be read, or no function blanked.

    No test is expected of a vendored bundle. Source with no grammar is judged by its runs alone.
    """
    source = (file for file in subject.edits.source if syntax_of(file.path) and not is_vendored(file.path))
    return {**unread_tests(subject, (each.case.id for each in tried)), **unparsed(source)}


def _ineffective_tests(
    subject: Subject, evidence: Evidence, project: Project, tried: list[_NewTest], gaps: Gaps
) -> Iterator[GateResult | None]:
    if not_run := list(tests_not_run(subject, evidence, project, gaps)):
        yield found(NAME, "flag", not_run)
    asserting = {family(each.case) for each in tried if "assertion" in (each.red, each.blank)}
    unproven = {each.case: each.ignores_blanking for each in tried if family(each.case) not in asserting}
    yield hidden_failures(NAME, subject, evidence, project, unproven, gaps)


def _verdict(subject: Subject, tried: list[_NewTest]) -> GateResult:
    unproven: Result = "unchecked" if subject.tests_mode == "optional" else "fail"
    if not tried:
        written = "no test was added or changed"
        if names := listed(each.id for each in subject.edits.fresh):
            written = f"no new or changed test ran and passed; skipped, xfailed or not collected: {names}"
        must_pass = subject.task.kind == "acceptance" and subject.edits.fresh
        return GateResult(NAME, "fail" if must_pass else unproven, written)
    if not subject.edits.source and (subject.task.kind == "acceptance" or _is_about_tests(subject)):
        if any(each.may_assert for each in tried):
            return GateResult(NAME, "unchecked", "only tests changed, so none can be shown to fail")
        return GateResult(NAME, unproven, "no new test asserts anything")
    red = [each for each in tried if each.red not in (None, "unreported")]
    if not red:
        return found(NAME, unproven, (each.finding("passes without the change too") for each in tried))
    return _verdict_on_red(subject, red, unproven)


def _verdict_on_red(subject: Subject, red: list[_NewTest], unproven: Result) -> GateResult:
    proving = [each for each in red if each.notices_blanking or each.is_really_red]
    others = (each for each in red if not (each.notices_blanking or each.is_really_red))
    unproving = tuple(dict.fromkeys(each.finding(_why_no_proof(each)) for each in others))
    doubt: Result = "flag" if unproven == "fail" else "unchecked"
    if proving and all(each.is_weak for each in proving):
        return found(NAME, doubt, (each.finding("asks only for a type or for any value") for each in proving))
    if (
        proving
        and trials.only_adds_source(subject)
        and all(each.blank in ("passed", "unreported") for each in proving)
    ):
        return found(NAME, doubt, (each.finding(_why_no_proof(each)) for each in proving))
    if proving:
        names = listed(each.case.id for each in proving)
        detail = f"{counted(len(proving), 'test')} went from red to green: {names}"
        return GateResult(NAME, "pass", detail, unproving)
    able = [each for each in red if each.may_assert]
    unblanked = unparsed(subject.edits.source)
    if able and unblanked and (_unread(subject, able) or all(each.blank == "nothing" for each in able)):
        why = f"the functions of {listed(unblanked)} could not be blanked"
        return GateResult(NAME, "unchecked", f"without the change they only fail to load, and {why}")
    if any(each.blank in ("nothing", "unknown") for each in able):
        blanked = any(each.blank == "unknown" for each in red)
        why = "they did not run with its functions blanked" if blanked else "it has no function to blank"
        return GateResult(NAME, "unchecked", f"without the change they only fail to load, and {why}")
    advice = "Call the new code in a test, and assert on what it returns or does."
    return found(NAME, unproven, unproving, advice if unproven == "fail" else "")


def _why_no_proof(tried: _NewTest) -> str:
    if tried.source and not tried.source.can_fail:
        flaws = [each.flaw for each in tried.source.assertions]
        return f"has no assertion that can fail: {flaws[0]}" if flaws else "asserts nothing"
    return "still passes when the new and changed functions do nothing"


def _is_about_tests(subject: Subject) -> bool:
    """Whether the task may only add tests of the code as it is, which then need not fail first."""
    entries = subject.task.files or ()
    only_tests = bool(entries) and all(is_test_path(e) or is_test_path(f"{e}/") for e in entries)
    return only_tests or subject.tests_mode == "optional"


def _try_new_tests(subject: Subject, evidence: Evidence, project: Project) -> list[_NewTest]:
    base, run = (evidence.suite(project, trial) for trial in (BASE, CANDIDATE))
    if run.cases is None:
        by_exit_code = run.completed.ok and not (run.runner or base.cases)
        return _try_by_exit_code(subject, evidence, project) if by_exit_code else []
    before = Cases(base)
    fresh = [case for case in Cases(run).having("passed") if _is_fresh(subject, case, before)]
    fresh = [case for case in fresh if not is_examiners(subject, case)]
    if not subject.edits.test_side:  # an old test whose id holds the time has a new id in every run
        now = Cases(run).by_id
        fresh = surplus(fresh, (family(case) for case in before.by_id.values() if case.id not in now), family)
    sources = {case: next((each.test for each in subject.edits.written(case)), None) for case in fresh}
    if not fresh or not subject.edits.source:
        return [_NewTest(case, source, red=None, blank="nothing") for case, source in sources.items()]
    files = within(project, (*trials.proving_files(subject, project), *(c.file for c in fresh if c.file)))
    files = files if all(case.file for case in fresh) else ()

    def outcomes(overlay: Overlay) -> dict[CaseResult, str]:
        cases = Cases(evidence.suite(project, Trial(overlay=overlay, files=files)))
        return {case: _outcome(case, cases) for case in fresh}

    blank = dict.fromkeys(fresh, "nothing")
    if blanks := trials.blank_functions(subject):
        blank = outcomes(blanks)
    # A test that expects `None` or a false value passes with a function that does nothing.
    if set(blank.values()) == {"passed"} and (truthy := trials.blank_functions(subject, truthy=True)):
        blank |= {case: "assertion" for case, outcome in outcomes(truthy).items() if outcome == "assertion"}
    tried = [_NewTest(case, sources[case], red="load", blank=blank[case]) for case in fresh]
    if trials.only_adds_source(subject) and all(each.notices_blanking and not each.is_weak for each in tried):
        return tried

    without = outcomes(trials.without_source(subject))
    return [replace(each, red=_why_red(subject, each.case, without[each.case])) for each in tried]


def _outcome(case: CaseResult, cases: Cases) -> str:
    """Return `passed`, a cause of failure, `unknown` if it was skipped or not loaded, or `unreported`."""
    result = cases.result_for(case)
    if result is None:
        return "unreported"
    if result.id != case.id or result.outcome == "skipped":
        return "unknown"
    return "passed" if result.outcome == "passed" else result.cause or "crash"


def _why_red(subject: Subject, case: CaseResult, without: str) -> str | None:
    if without == "unknown" or _is_doctest(subject, case):
        return "load"
    # A runner may not even start without the new code, and then the test's own calls tell.
    if without == "unreported" and any(map(subject.edits.calls_new_code, subject.edits.written(case))):
        return "load"
    return None if without == "passed" else without


def _is_fresh(subject: Subject, case: CaseResult, before: Cases) -> bool:
    edits, file = subject.edits, subject.file(case.file)
    if written := edits.written(case):
        if any(map(edits.is_fresh, written)):
            return True
        # Its body is as it was, but a table elsewhere may have given it another case.
        return any(map(edits.predecessor, written)) and before.result_for(case) is None
    if before.result_for(case) is None:
        return True
    if file and file.new and _is_doctest(subject, case):
        lines = file.new.split(b"\n")
        return any(b">>>" in lines[number - 1] for number in file.added_lines)
    return file is not None and file.is_test and is_unreadable(file)


def _is_doctest(subject: Subject, case: CaseResult) -> bool:
    """Whether the test is part of a source file, and so vanishes in a trial without the change."""
    file = subject.file(case.file)
    return file is not None and not file.is_test and not subject.edits.written(case)


def _try_by_exit_code(subject: Subject, evidence: Evidence, project: Project) -> list[_NewTest]:
    edits = subject.edits
    written = [each.path for each in edits.fresh]
    written += [file.path for file in edits.test_side if is_unreadable(file) and file.added_lines]
    if not within(project, written):
        return []
    case = CaseResult(suite_label(project), "passed")
    files = trials.proving_files(subject, project)
    source = max((each.test for each in edits.fresh), key=lambda test: test.can_fail, default=None)
    without = Trial(overlay=trials.without_source(subject), files=files)
    if not edits.source or (done := evidence.suite(project, without).completed).ok:
        return [_NewTest(case, source, red=None, blank="nothing")]
    if done.timed_out:
        return [_NewTest(case, source, red="unreported", blank="nothing")]
    if not (blanks := trials.blank_functions(subject)):
        return [_NewTest(case, source, red="load", blank="nothing")]
    done = evidence.suite(project, Trial(overlay=blanks, files=files)).completed
    blank = "passed" if done.ok else "unreported" if done.timed_out else "crash"
    return [_NewTest(case, source, red="load", blank=blank)]
