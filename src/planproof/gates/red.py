"""The `red` gate: tests that were written before their implementation fail on the base's source."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from planproof.changes.edits import Written, is_unreadable
from planproof.gates.inputs import BASE, Evidence, Subject, Trial, suite_label, within
from planproof.gates.shared import trials
from planproof.gates.shared.matching import Cases, family
from planproof.gates.shared.slips import slip_in
from planproof.gates.shared.unread import allowing_for, unread_tests
from planproof.gates.shared.unreported import out_of_reach
from planproof.gates.shared.wording import exit_summary, found, messages, proof_of
from planproof.languages.table import LANGUAGES, is_hook
from planproof.model.config import Project
from planproof.model.display import counted, listed
from planproof.model.judgement import RED_GATE, Finding, GateResult, Proof, Result
from planproof.model.suite_run import CaseResult, SuiteRun

NAME = RED_GATE
_IMPORTS_A_HELPER = re.compile(rb"(?im)^\s*(?:from|import|use)\b.*(?:tests?[./]|help|support|util|common)")
_ERROR_LINE = re.compile(r"(?:E |\s*(?=[\w.]*(?:Error|Exception)\b[^(]*: ))(.*\S)")
_ALREADY_GREEN = Proof(
    (GateResult(NAME, "fail", "the new tests already pass, so they do not describe what is missing"),),
    already_green=True,
)


def judge(subject: Subject, evidence: Evidence) -> Proof:
    written = [file.path for file in subject.edits.test_side if file.new]
    if not written:
        return proof_of(GateResult(NAME, "fail", "no test was written"))
    projects = [project for project in evidence.projects if project.test and within(project, written)]
    if not projects:
        return proof_of(GateResult(NAME, "unchecked", "there is no test command to run the new tests with"))
    proofs = [_project_proof(subject, evidence, project) for project in projects]
    best = min(proofs, key=lambda proof: ("flag", "pass", "unchecked", "fail").index(proof.gates[0].result))
    ids = tuple(id for proof in proofs for id in proof.red_to_green)
    unread = unread_tests(subject, ids)
    return Proof((allowing_for(unread, best.gates[0]),), red_to_green=ids, already_green=best.already_green)


def _project_proof(subject: Subject, evidence: Evidence, project: Project) -> Proof:
    edits = subject.edits
    # New cases may come from a table or a data file, and then any test could have them.
    narrow = all(file.path in edits.holders or is_hook(file.path) or not file.new for file in edits.test_side)
    files = within(project, (each.path for each in edits.new)) if narrow else ()
    run = evidence.suite(
        project, Trial(overlay=trials.without_source(subject), files=files, compared_to="base")
    )
    base, name = evidence.suite(project, BASE), suite_label(project)
    if run.completed.timed_out:
        return proof_of(GateResult(NAME, "unchecked", f"`{name}` ran out of time without the implementation"))
    if run.forged and not base.forged:
        return proof_of(found(NAME, "fail", [Finding(sign) for sign in run.forged]))
    if run.cases is None:
        return _without_report(subject, name, base, run)

    before = Cases(base)
    known = set(map(family, base.cases or ()))
    fresh = [case for case in run.cases if _is_fresh(subject, case, before, known)]
    failed = [case for case in fresh if case.outcome == "failed"]
    if not failed and run.stopped_early and (unreached := out_of_reach(subject, project, evidence, run)):
        return proof_of(
            GateResult(NAME, "unchecked", f"`{name}` stopped before {listed(each.id for each in unreached)}")
        )
    if not failed and any(case.outcome == "passed" for case in fresh):
        return _ALREADY_GREEN
    if not failed:
        return proof_of(GateResult(NAME, "fail", "no new test ran", output=run.completed.output))
    if invalid := _invalid_failure(subject, failed):
        return proof_of(invalid)
    loading = all(case.cause == "load" for case in failed)
    reason = "for want of the code under test" if loading else "without the implementation"
    count = len(edits.fresh) if loading and edits.fresh and not any(c.name for c in failed) else len(failed)
    detail = f"{counted(count, 'new test')} failing {reason}: {listed(case.id for case in failed)}"
    gate = GateResult(
        NAME, "pass", detail, (*_source_edits(subject), *map(_why_red, failed)), messages(failed)
    )
    return Proof((_with_slips(subject, failed, gate),), red_to_green=tuple(case.id for case in failed))


def _why_red(case: CaseResult) -> Finding:
    """Return a failure in one line: the first that names an error, or else the first."""
    lines = [line for line in case.message.splitlines() if line.strip()] or ["it gave no message"]
    errors = (found[1] for line in lines if (found := _ERROR_LINE.match(line)))
    return Finding(f"{case.id} fails with: {next(errors, lines[0]).strip()}")


def _with_slips(subject: Subject, failed: list[CaseResult], gate: GateResult) -> GateResult:
    """Point out the tests that are red by a mistake of their own, which no implementation would mend."""
    slips = [slip for case in failed if (slip := slip_in(subject.file(case.file), case))]
    if not slips:
        return gate
    # With no checkpoint nobody would see a flag, and the tests would be frozen as they are.
    is_shown = subject.task.checkpoints in ("spec", "full")
    pointed_out = found(NAME, "flag" if is_shown else "fail", slips, gate.output)
    return replace(pointed_out, findings=(*pointed_out.findings, *gate.findings))


def _is_fresh(subject: Subject, case: CaseResult, before: Cases, known: Collection[object]) -> bool:
    written = subject.edits.written(case)
    is_edited = any(map(subject.edits.is_fresh, written))
    if written and not is_edited and family(case) not in known and not before.result_for(case):
        return False  # it was only moved, or the base's run said nothing of it
    newly_fails = case.outcome == "failed" and not before.fails(case)
    return before.result_for(case) is None or is_edited or newly_fails


def _invalid_failure(subject: Subject, failed: list[CaseResult]) -> GateResult | None:
    """Return a failing result if the new tests are broken or assert nothing, and so could prove nothing."""
    for case in failed:
        file = subject.file(case.file)
        says_so = any(error in case.message for language in LANGUAGES for error in language.syntax_errors)
        if file and not case.name and is_unreadable(file) and says_so:
            return GateResult(NAME, "fail", f"{file.path} has a syntax error", output=case.message)
    fresh = subject.edits.fresh
    if any(case.cause == "crash" for case in failed) or any(_may_assert(subject, each) for each in fresh):
        return None
    if not fresh:
        readable = not any(map(is_unreadable, subject.edits.test_side))
        only_loading = all(not case.name for case in failed)
        return GateResult(NAME, "fail", "no new test was written") if readable and only_loading else None
    if any(case.cause == "assertion" for case in failed) and not all(each.test.assertions for each in fresh):
        return None
    return found(NAME, "fail", (each.finding("has no assertion that can fail") for each in fresh))


def _may_assert(subject: Subject, written: Written) -> bool:
    """Whether the test has an assertion that can fail, or may call a helper in another file that has."""
    file, test = subject.file(written.path), written.test
    if test.assertions:
        return test.can_fail
    inherits = any(call.startswith(("self.", "this.")) for call in test.calls)
    has_fixtures = any(is_hook(each.path) for each in subject.files)
    return inherits or has_fixtures or bool(file and _IMPORTS_A_HELPER.search(file.new or b""))


def _without_report(subject: Subject, name: str, base: SuiteRun, run: SuiteRun) -> Proof:
    done = run.completed
    if done.ok and base.runner:
        return proof_of(GateResult(NAME, "fail", f"`{name}` ended without a report", output=done.output))
    if done.ok:
        return _ALREADY_GREEN
    ended = f"`{name}` {exit_summary(done)}"
    if base.cases is None and not base.completed.ok:
        return proof_of(GateResult(NAME, "unchecked", f"{ended}, as it did at the base"))
    detail = f"{ended} without the implementation, going by its exit code alone"
    # A runner that usually reports, and now did not, may have failed for any reason.
    result: Result = "unchecked" if run.runner or base.runner else "pass"
    gate = GateResult(NAME, result, detail, findings=_source_edits(subject), output=done.output)
    return Proof((gate,), red_to_green=(name,))


def _source_edits(subject: Subject) -> tuple[Finding, ...]:
    text = "is no test, so it was set aside for this proof"
    return tuple(Finding(text, path) for path in trials.without_source(subject))
