"""Picks the examiner's tests out of a run of the suite."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache

from planproof.gates.inputs import Evidence, Subject, Trial, within
from planproof.gates.shared.matching import failures
from planproof.gates.shared.wording import messages
from planproof.model.exam import ExamTest
from planproof.model.suite_run import CaseResult
from planproof.syntax.tests import SourceTest, tests_in


@dataclass
class Outcomes:
    cases: dict[ExamTest, list[CaseResult]] = field(default_factory=dict)
    """The cases of each test, which has several if it has parameters."""
    names_tests: bool = True
    """False if the exit code is all there is."""
    names_files: bool = False
    """Whether the report says in which file a test is."""
    timed_out: bool = False
    load_errors: str = ""
    """Why files or packages did not load, whoever wrote them."""

    @property
    def ran(self) -> list[ExamTest]:
        return [test for test in (*self.having("passed"), *self.having("failed")) if test.name]

    @property
    def not_loading(self) -> list[ExamTest]:
        return [test for test in self.having("failed") if not test.name or self.causes(test) == {"load"}]

    def having(self, outcome: str) -> list[ExamTest]:
        return [test for test, cases in self.cases.items() if _outcome(cases) == outcome]

    def failures(self, tests: Iterable[ExamTest]) -> list[CaseResult]:
        return [case for test in tests for case in self.cases.get(test, ()) if case.outcome == "failed"]

    def causes(self, test: ExamTest) -> set[str]:
        return {case.cause or "crash" for case in self.failures([test])}


def _outcome(cases: list[CaseResult]) -> str:
    return min((case.outcome for case in cases), key=("failed", "passed", "skipped").index)


def declared_tests(subject: Subject) -> dict[ExamTest, SourceTest]:
    files = subject.exam_files.items()
    return {
        ExamTest(name, test.name): test
        for name, file in files
        for test in tests_in(file.path, file.new) or ()
    }


def is_examiners(subject: Subject, case: CaseResult) -> bool:
    return any(
        case.file == file.path or (case.file is None and case.name in _names(file.path, file.new))
        for file in subject.exam_files.values()
    )


@lru_cache(maxsize=32)
def _names(path: str, content: bytes | None) -> set[str]:
    return {test.name for test in tests_in(path, content) or ()}


def outcomes(subject: Subject, evidence: Evidence, trial: Trial) -> Outcomes:
    """Make the trial in each project that has tests of the examiner's."""
    names = {file.path: name for name, file in subject.exam_files.items()}
    by_name = {test.name: test for test in declared_tests(subject)}
    seen = Outcomes()
    for project in (each for each in evidence.projects if each.test and within(each, trial.files or names)):
        run = evidence.suite(project, replace(trial, files=within(project, trial.files)))
        seen.names_tests &= run.runner is not None or run.cases is not None
        seen.names_files |= any(case.file for case in run.cases or ())
        seen.timed_out |= bool(run.completed.timed_out)
        seen.load_errors += messages([case for case in failures(run) if "::" not in case.id])
        for case in run.cases or ():
            if name := names.get(case.file or case.id):
                seen.cases.setdefault(ExamTest(name, case.name or case.id.partition("::")[2]), []).append(
                    case
                )
            elif case.file is None and case.name in by_name:
                seen.cases.setdefault(by_name[case.name], []).append(case)
    return seen
