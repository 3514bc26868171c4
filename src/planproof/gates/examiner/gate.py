"""The `examiner` gate: tests that were written from the task's text alone run on the change, and pass."""

from collections.abc import Sequence

from planproof.gates.examiner.coverage import able_to_fail, proven_criteria
from planproof.gates.examiner.outcomes import Outcomes, declared_tests, outcomes
from planproof.gates.inputs import CANDIDATE, Evidence, Subject, Trial, within
from planproof.gates.secrets import secrets
from planproof.gates.shared import trials
from planproof.gates.shared.matching import failures
from planproof.gates.shared.wording import found, messages, proof_of
from planproof.languages.table import syntax_of
from planproof.model.config import Project
from planproof.model.display import counted, listed
from planproof.model.exam import Exam, ExamRun, ExamTest
from planproof.model.judgement import EXAMINER_GATE, Finding, GateResult, Proof
from planproof.syntax.tests import tests_in

_PROSE = (".md", ".mdx", ".rst", ".adoc")


def judge(subject: Subject, evidence: Evidence) -> Proof:
    if subject.exam is None:
        reason = _why_pointless(subject, evidence) if subject.task.examine else None
        return proof_of(GateResult(EXAMINER_GATE, "unchecked", reason) if reason else None)
    proof = _try(subject, subject.exam, evidence) if subject.exam_files else Proof()
    if not subject.exam.disputed:
        return proof
    gates = (*(gate for gate in proof.gates if gate.result in ("fail", "flag")), _dispute(subject.exam))
    return Proof(gates, exam=proof.exam, criteria=proof.criteria)


def _why_pointless(subject: Subject, evidence: Evidence) -> str | None:
    """The reason not to call an examiner for this change, if there is one."""
    if not any(project.test for project in evidence.projects):
        return "there is no test command to run an examiner's tests with"
    if all(file.path.endswith(_PROSE) for file in subject.edits.source):
        return "nothing but tests and documents changed, so there is nothing to examine"
    return None


def _dispute(exam: Exam) -> GateResult:
    findings = tuple(
        Finding(f"{test} fails, and is left out if this is approved", test.file) for test in exam.disputed
    )
    detail = f"the implementer disputes {listed(map(str, exam.disputed))}: {exam.dispute}"
    source = f"To read the tests: git show {exam.commit[:10]}:{exam.disputed[0].file}"
    return GateResult(EXAMINER_GATE, "flag", detail, findings, f"{source}\n\n{exam.failure}")


def _try(subject: Subject, exam: Exam, evidence: Evidence) -> Proof:
    leaked = secrets(list(subject.exam_files.values()))
    if leaked.result != "pass":
        paths = {finding.file for finding in leaked.findings}
        files = [ExamTest(name) for name, file in subject.exam_files.items() if file.path in paths]
        return _unusable(subject, files, "holds what looks like a secret")
    if not exam.ran and _hangs(subject, evidence):
        return _unusable(subject, [ExamTest(name) for name in subject.exam_files], "does not end in time")
    seen = outcomes(subject, evidence, CANDIDATE)
    holders = [name for name in subject.exam_files if _holds_tests(subject, name, seen)]
    can_be_told = holders or seen.names_files or all(map(syntax_of, subject.exam_files))
    if not (seen.names_tests and can_be_told):
        return _by_exit_code(subject, evidence)
    # Tests that have run once are sound, and it is the work that breaks them. Unless some were cut out since.
    is_untried = not exam.ran or bool(exam.disputed)
    if is_untried and (broken := _not_running(subject, holders, seen)):
        return broken
    failing = _steadily_failing(subject, evidence, seen)
    if is_untried and (flaky := [test for test in seen.having("failed") if test not in failing]):
        return _unusable(subject, flaky, "fails in the suite, and passes when run again by itself")
    missing = [test for test in exam.ran if not exam.leaves_out(test) and test not in seen.ran]
    run = ExamRun(tuple(seen.ran), tuple(dict.fromkeys((*failing, *missing))))
    if run.failing:
        findings = (
            _about(subject, test, "fails" if test in failing else "no longer runs") for test in run.failing
        )
        output = messages(seen.failures(failing)) or seen.load_errors
        return Proof((found(EXAMINER_GATE, "fail", findings, output),), exam=run)
    gate = _hidden_failures(subject, evidence) or _passed(subject, evidence, seen)
    return Proof((gate,), exam=run, criteria=proven_criteria(subject, evidence))


def _hangs(subject: Subject, evidence: Evidence) -> bool:
    """Try the tests alone first. As an overlay they get a short time limit, which the suite has not."""
    tests = {file.path: file.new for file in subject.exam_files.values() if tests_in(file.path, file.new)}
    trial = Trial(overlay=tests, files=tuple(tests), compared_to="base")
    return bool(tests) and outcomes(subject, evidence, trial).timed_out


def _holds_tests(subject: Subject, name: str, seen: Outcomes) -> bool:
    file = subject.exam_files[name]
    is_declared = syntax_of(file.path) is not None and tests_in(file.path, file.new) != ()
    return is_declared or any(test.file == name for test in seen.cases)


def _not_running(subject: Subject, holders: list[str], seen: Outcomes) -> Proof | None:
    if unloadable := seen.not_loading:
        return _unusable(subject, unloadable, "does not load", messages(seen.failures(unloadable)))
    silent = [
        name for name in holders or subject.exam_files if not any(each.file == name for each in seen.ran)
    ]
    if not silent or seen.having("failed"):  # a suite may stop at its first failure
        return None
    problem = "does not load" if seen.load_errors else "has no test that the suite runs to its end"
    return _unusable(subject, [ExamTest(name) for name in silent], problem, seen.load_errors)


def _steadily_failing(subject: Subject, evidence: Evidence, seen: Outcomes) -> list[ExamTest]:
    if not (failed := seen.having("failed")):
        return []
    files = tuple(sorted({subject.exam_files[test.file].path for test in failed}))
    again = outcomes(subject, evidence, Trial(files=files, again=True))
    return [test for test in failed if test not in again.having("passed")]


def _hidden_failures(subject: Subject, evidence: Evidence) -> GateResult | None:
    """Flag tests that pass only because of a hook or a setting of the runner's that the change brings."""
    files = [file.path for file in subject.exam_files.values() if tests_in(file.path, file.new)]
    for project in evidence.projects:
        overlay = trials.without_new_hooks(subject, project)
        if overlay and (own := within(project, files)):
            bare = outcomes(subject, evidence, Trial(overlay=overlay, files=own))
            wrong = [test for test in bare.having("failed") if bare.causes(test) == {"assertion"}]
            if wrong:
                findings = (
                    _about(subject, test, f"fails without the change to {min(overlay)}") for test in wrong
                )
                return found(EXAMINER_GATE, "flag", findings, messages(bare.failures(wrong)))
    return None


def _passed(subject: Subject, evidence: Evidence, seen: Outcomes) -> GateResult:
    able, tests = able_to_fail(subject, evidence), counted(len(seen.ran), "test")
    if not able:
        return GateResult(
            EXAMINER_GATE,
            "unchecked",
            f"the examiner's {tests} passed, but none was shown to be able to fail",
        )
    detail = f"{tests} written without seeing the code passed: {listed(map(str, seen.ran))}"
    idle = (
        _about(subject, test, "was not shown to be able to fail") for test in seen.ran if test not in able
    )
    return GateResult(EXAMINER_GATE, "pass", detail, tuple(idle))


def _by_exit_code(subject: Subject, evidence: Evidence) -> Proof:
    """Judge by a suite that names no test: the examiner's fail if it passes only without them."""
    paths = [file.path for file in subject.exam_files.values()]
    whole = tuple(ExamTest(name) for name in subject.exam_files)
    for project in (each for each in evidence.projects if each.test and within(each, paths)):
        done = evidence.suite(project, CANDIDATE).completed
        if not done.ok and _passes_without(project, paths, evidence):
            detail = f"the suite fails with the examiner's {listed(paths)}, and passes without"
            return Proof(
                (GateResult(EXAMINER_GATE, "fail", detail, output=done.output),), exam=ExamRun(failing=whole)
            )
    detail = "the suite does not report on single tests, so nothing shows that the examiner's ran"
    return proof_of(GateResult(EXAMINER_GATE, "unchecked", detail))


def _passes_without(project: Project, paths: Sequence[str], evidence: Evidence) -> bool:
    run = evidence.suite(project, Trial(overlay=dict.fromkeys(paths)))
    return run.completed.ok and not failures(run)


def _unusable(subject: Subject, tests: Sequence[ExamTest], problem: str, output: str = "") -> Proof:
    gate = found(EXAMINER_GATE, "fail", (_about(subject, test, problem) for test in tests), output)
    return Proof((gate,), exam=ExamRun(unusable=tuple(tests)))


def _about(subject: Subject, test: ExamTest, text: str) -> Finding:
    file, source = subject.exam_files.get(test.file), declared_tests(subject).get(test)
    path, line = file.path if file else test.file, source.line if source else None
    return Finding(f"{test.name} {text}".strip(), path, line)
