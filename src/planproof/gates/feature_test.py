"""The `feature test` gate: a plan's end-to-end test is known by name, ran and passed."""

from collections.abc import Iterator

from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Subject
from planproof.gates.shared.matching import Cases
from planproof.gates.shared.wording import proof_of
from planproof.model.config import Project
from planproof.model.display import listed
from planproof.model.judgement import FEATURE_TEST_GATE, GateResult, Proof, Result
from planproof.model.suite_run import CaseResult

_ADVICE = (
    "Write the end-to-end test. If there is one already, give its id, as the test runner spells it, "
    "on a line that starts with `COVERED BY:`."
)


def judge(subject: Subject, evidence: Evidence) -> Proof:
    if subject.task.kind != "acceptance":
        return Proof()
    result, detail = _verdict(subject, evidence)
    return proof_of(GateResult(FEATURE_TEST_GATE, result, detail, output=_ADVICE if result == "fail" else ""))


def _verdict(subject: Subject, evidence: Evidence) -> tuple[Result, str]:
    projects = [project for project in evidence.projects if project.test]
    if passed := [case.id for project in projects for case in _passed(subject, evidence, project)]:
        return "pass", f"ran and passed: {listed(passed)}"
    if not subject.named_tests and not any(file.new for file in subject.edits.test_side):
        return "fail", "no test of the feature was written, and none was named"
    if not projects or any(evidence.suite(project, CANDIDATE).cases is None for project in projects):
        return "unchecked", "there are no per-test outcomes to show that the feature's test ran"
    named = f", nor did {listed(subject.named_tests)}" if subject.named_tests else ""
    return "fail", f"no new or changed test ran and passed{named}"


def _passed(subject: Subject, evidence: Evidence, project: Project) -> Iterator[CaseResult]:
    """Yield the passing tests that this task wrote or that its agent named."""
    before, after = (Cases(evidence.suite(project, trial)) for trial in (BASE, CANDIDATE))
    for case in after.having("passed"):
        written = subject.edits.written(case)
        if any(each.test.assertions and not each.test.can_fail for each in written):
            continue
        is_new = bool(subject.edits.test_side) and before.result_for(case) is None
        is_named = bool({case.id, case.id.partition("[")[0], case.name}.intersection(subject.named_tests))
        if is_new or is_named or any(map(subject.edits.is_fresh, written)):
            yield case
