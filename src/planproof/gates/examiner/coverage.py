"""Checks the examiner's claims: a test proves a criterion only if it ran, passed and can fail."""

import re
from collections.abc import Iterator

from planproof.gates.examiner.outcomes import Outcomes, declared_tests, outcomes
from planproof.gates.inputs import CANDIDATE, Evidence, Overlay, Subject, Trial
from planproof.gates.shared import trials
from planproof.model.exam import ExamTest
from planproof.model.judgement import ProvenCriterion
from planproof.syntax.tests import SourceTest

_PARAMETERS = re.compile(r"\[.*\]$|\(\)$")


def proven_criteria(subject: Subject, evidence: Evidence) -> tuple[ProvenCriterion, ...]:
    if not (subject.exam and subject.exam.claims and subject.exam_files):
        return ()
    exam = subject.exam
    seen, able = outcomes(subject, evidence, CANDIDATE), able_to_fail(subject, evidence)
    against = [*seen.having("failed"), *exam.disputed]
    known, proven = [*seen.cases, *exam.disputed], []
    for number, criterion in enumerate(subject.task.listed_criteria, 1):
        claims = (claim.test for claim in exam.claims if claim.criterion == number)
        tests = dict.fromkeys(test for claim in claims for test in _meant(claim, known))
        ids = tuple(id for test in tests if test in able for id in _ids(seen, test))
        if ids and not any(test in against for test in tests):
            proven.append(ProvenCriterion(criterion, ids))
    return tuple(proven)


def _meant(claim: str, tests: list[ExamTest]) -> list[ExamTest]:
    """The tests that a claim names. Runners join a test's file, groups and name in many ways."""
    for text in dict.fromkeys((claim, _PARAMETERS.sub("", claim))):
        named = [
            test
            for test in tests
            if test.name and re.search(rf"(?:^|[:.>/#] ?){re.escape(test.name)}$", text)
        ]
        if named:
            return [test for test in named if text.startswith(test.file)] or named
    parts = [part.strip(" `") for part in claim.split(",")]
    return [test for part in parts for test in _meant(part, tests)] if len(parts) > 1 else []


def _ids(seen: Outcomes, test: ExamTest) -> list[str]:
    """The test's ids without parameters or subtests, of which there may be hundreds."""
    ids = (case.id for case in seen.cases[test] if case.outcome == "passed")
    return list(dict.fromkeys("".join(id.rpartition(test.name)[:2]) or id for id in ids))


def able_to_fail(subject: Subject, evidence: Evidence) -> set[ExamTest]:
    """The passing tests that were seen to fail: on an earlier candidate, or on one that was made wrong."""
    sources = declared_tests(subject)
    passed = outcomes(subject, evidence, CANDIDATE).having("passed")
    unproven = {test for test in passed if test not in sources or _asserts_a_value(sources[test])}
    able = unproven.intersection(subject.exam.caught if subject.exam else ())
    for overlay, causes in _wrong_versions(subject):
        if overlay and (left := unproven - able):
            files = tuple(sorted({subject.exam_files[test.file].path for test in left}))
            seen = outcomes(subject, evidence, Trial(overlay=overlay, files=files))
            able |= {test for test in left if seen.causes(test) & causes}
    return able


def _wrong_versions(subject: Subject) -> Iterator[tuple[Overlay, set[str]]]:
    """Each way to make the change wrong, with the causes of failure that show a test to have noticed."""
    yield trials.blank_functions(subject), {"assertion", "crash"}
    yield trials.blank_functions(subject, truthy=True), {"assertion"}
    if not trials.only_adds_source(subject):
        yield trials.without_source(subject), {"assertion"}


def _asserts_a_value(test: SourceTest) -> bool:
    """False for a test that only calls the code, or that asks only for a type or for any value."""
    return any(assertion.can_fail and not assertion.weak for assertion in test.assertions)
