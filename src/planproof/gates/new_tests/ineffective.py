"""Finds new and edited tests that do not count: they are kept from running, or their failures are hidden."""

from collections.abc import Iterator, Mapping

from planproof.changes.diff import indexed
from planproof.changes.edits import Tests, Written
from planproof.changes.settings import OF_TESTS, restored
from planproof.gates.inputs import CANDIDATE, Evidence, Side, Subject, Trial, within
from planproof.gates.shared import trials
from planproof.gates.shared.matching import failures
from planproof.gates.shared.unreported import Gaps, as_case
from planproof.gates.shared.wording import about, found, messages
from planproof.languages.table import is_hook
from planproof.model.config import Project
from planproof.model.display import listed
from planproof.model.judgement import Finding, GateResult
from planproof.model.suite_run import CaseResult
from planproof.syntax.source import parse


def tests_not_run(subject: Subject, evidence: Evidence, project: Project, gaps: Gaps) -> Iterator[Finding]:
    cases, edits = evidence.suite(project, CANDIDATE).cases, subject.edits
    added = [each for each in edits.fresh if edits.predecessor(each) is None]
    if cases is None or not added or not edits.source:
        return
    ran = {(case.file, case.name) for case in cases if case.outcome != "skipped"}
    own = (each for each in added if within(project, [each.path]))
    not_run = [each for each in own if not {(each.path, each.test.name), (None, each.test.name)} & ran]
    skipped = (case for case in cases if case.outcome == "skipped")
    idle = {*not_run, *(each for case in skipped for each in edits.written(case))}
    for each in (each for each in added if each in idle):
        # A test that records a known bug is ordinary, unless the bug is in what this change has added.
        counts = subject.tests_mode != "optional" or edits.calls_new_code(each)
        if counts and {"skip", "skip if True", "xfail"} & set(each.test.marks):
            yield each.finding("is new, and marked not to count")
    overlay = restored(subject.files, OF_TESTS, project, [project.test or ""])
    overlay |= trials.tests_as_they_were(file for file in edits.test_side if is_hook(file.path))
    unmarked = [each for each in not_run if not each.test.marks]
    files = within(project, (each.path for each in unmarked))
    causes = {"a changed hook or setting": overlay, "the new code": trials.blank_functions(subject)}
    for cause, without in causes.items() if unmarked else ():
        run = evidence.suite(project, Trial(overlay=without, files=files)) if without else None
        if run and (run.cases is None or without is overlay):
            gaps.outcomes(run, map(as_case, unmarked))
        revealed = [case for case in failures(run) if case.cause != "load"] if run else []
        failing = {each for case in revealed for each in edits.written(case)}
        for each in unmarked:
            if each in failing:
                yield Finding(f"{cause} keeps {each.test.name} from running", each.path, each.test.line)


def hidden_failures(
    name: str,
    subject: Subject,
    evidence: Evidence,
    project: Project,
    unproven: Mapping[CaseResult, bool],
    gaps: Gaps,
) -> GateResult | None:
    """Plant a failure in each doubtful test, and report those that still pass.

    A decorator, a context manager, a hook or a flag of the interpreter may be to blame, so no spelling is
    looked for. `unproven` has the tests that were not seen to fail an assertion, and whether each survived
    blanking.
    """
    edits, hooks = subject.edits, trials.without_new_hooks(subject, project)
    doubted = {
        each: _site(each, edits.predecessor(each))
        for case in unproven
        for each in edits.written(case)
        if each.test.can_fail
        if hooks or unproven[case] or _may_hide_failure(each, edits.predecessor(each))
    }
    survivors = list(_survivors(subject, evidence, project, doubted, "candidate", gaps))
    olds = {old: 0 for each in survivors if (old := edits.predecessor(each))}
    as_before = set(_survivors(subject, evidence, project, olds, "base", gaps))
    survivors = [each for each in survivors if edits.predecessor(each) not in as_before]
    survived = Tests(survivors)

    indifferent = {c for c in unproven if unproven[c] and any(map(edits.calls_new_code, edits.written(c)))}
    suspects = [c for c in unproven if c in indifferent or survived.run_as(c)]
    if hooks and (files := within(project, (case.file for case in suspects if case.file))):
        bare = gaps.outcomes(evidence.suite(project, Trial(overlay=hooks, files=files)), suspects)
        fates = (bare.by_id.get(case.id) for case in suspects)
        if wrong := [fate for fate in fates if fate and fate.cause == "assertion"]:
            hidden = any(map(survived.run_as, wrong))
            text = f"fails, and the changes to {listed(hooks)} hide it"
            return found(name, "fail" if hidden else "flag", (about(c, text) for c in wrong), messages(wrong))
    text = "passes even when a failure is put in it, so what it asserts does not count"
    return found(name, "flag", (each.finding(text) for each in survivors)) if survivors else None


def _may_hide_failure(now: Written, old: Written | None) -> bool:
    return bool(_site(now, old)) or not now.test.wrappers <= (old.test.wrappers if old else frozenset())


def _site(now: Written, old: Written | None) -> int:
    """The line of the assertion that is likeliest not to count, or 0 for the top of the test."""
    able = [each for each in now.test.assertions if each.can_fail]
    sure = {each.text for each in old.test.assertions if not each.conditional} if old else set()
    still = {each.text for each in able if not each.conditional}
    guarded = [each for each in able if each.text in sure - still and not each.has_an_alternative]
    managed = [each for each in able if each.managed and not each.conditional]
    return next((each.line for each in (*guarded, *managed)), 0)


def _survivors(
    subject: Subject,
    evidence: Evidence,
    project: Project,
    sites: Mapping[Written, int],
    side: Side,
    gaps: Gaps,
) -> Iterator[Written]:
    overlay = {}
    for file in subject.edits.test_side:
        lines = {each.test.line: line for each, line in sites.items() if each.path == file.path}
        source = parse(file.path, file.old if side == "base" else file.new) if lines else None
        if source and (planted := source.syntax.planted(source, lines)):
            overlay[file.path] = planted
    if not overlay:
        return
    run = evidence.suite(project, Trial(side, overlay, within(project, overlay)))
    gaps.outcomes(run, (as_case(each) for each in sites if each.path in overlay))
    cases = indexed(run.cases or (), Tests(list(sites)).run_as)
    for each in sites:
        outcomes = {case.outcome for case in cases.get(each, ())}
        if each.path in overlay and outcomes == {"passed"}:
            yield each
