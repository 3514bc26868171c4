"""Runs Maven or Gradle, and reads the JUnit XML that each writes for its tests."""

import dataclasses
import re
from collections.abc import Mapping

from msgspec.structs import replace

from planproof.model.display import printable, trimmed
from planproof.model.suite_run import CaseResult, Completed, SuiteRun
from planproof.testing import junit
from planproof.testing.reports import LONGEST_MESSAGE
from planproof.testing.runner import Runner, SuiteRequest
from planproof.testing.scripts import Call

_REPORTS = "**/TEST-*.xml"
_GOALS_WITH_TESTS = re.compile(r"(\S*:)?(test|\w+Test|verify|package|install|check|build)")
_WITHOUT_TESTS = re.compile(r"-D(skipTests|maven\.test\.skip)(=true)?( |$)|(-x|--exclude-task) test\b")
# Without these, a failed test in one module keeps the later modules' tests from running.
_OPTIONS = {
    "MAVEN_OPTS": "-Dmaven.test.failure.ignore=true",
    "GRADLE_OPTS": "-Dorg.gradle.continue=true -Dorg.gradle.caching=false -Dorg.gradle.daemon=false",
}
_NOT_COMPILED = re.compile(r"(?i)compilation (error|failed|failure)")
_DIED = re.compile(r"forked VM terminated|finished with non-zero exit value")
_SOURCE_ERROR = re.compile(r"(?m)^.*\.(?:java|kt):\[?\d.*(?:\n(?:\[ERROR\])? {2,}\S.*)*")


def claims(calls: list[Call]) -> bool:
    builds = (call.after(r"(mvn|gradle)w?|mvnd") or () for call in calls)
    return any(
        any(map(_GOALS_WITH_TESTS.fullmatch, words)) and not _WITHOUT_TESTS.search(" ".join(words))
        for words in builds
    )


def run(request: SuiteRequest) -> SuiteRun:
    options = {name: f"{request.environment.get(name, '')} {ours}".strip() for name, ours in _OPTIONS.items()}

    def execute(command: str, variables: Mapping[str, str]) -> Completed:
        return request.execute(command, {**options, **variables})

    project = replace(request.project, junit=_REPORTS)
    suite = junit.run(dataclasses.replace(request, project=project, execute=execute))
    done = suite.completed
    if suite.cases is None and not done.ok:
        return suite
    tests = [case for case in suite.cases or () if case.id != "."]
    cases = (*tests, *_build_failure(request, done, tests))
    if not cases and any(request.directory.glob("**/src/test/*/**/*.*")):
        return SuiteRun(done)  # there are tests, whose reports the build keeps elsewhere
    if done.ok and any(case.outcome == "failed" for case in cases):
        done = replace(done, exit_code=1)  # as it would be, had we not told Maven to go on
    return SuiteRun(done, junit.NAME, cases)


def _build_failure(request: SuiteRequest, done: Completed, tests: list[CaseResult]) -> list[CaseResult]:
    """Return one failed case for all the tests that a compiler's error or a dead JVM kept from running."""
    output = printable(done.output).replace(f"{request.directory.resolve()}/", "")
    if not done.ok and (not tests or _NOT_COMPILED.search(output)) and not _DIED.search(output):
        errors = "\n".join(dict.fromkeys(_SOURCE_ERROR.findall(output))) or output
        return [CaseResult(".", "failed", cause="load", message=trimmed(errors, LONGEST_MESSAGE))]
    if _DIED.search(output):
        return [CaseResult(".", "failed", cause="crash", message=trimmed(output, LONGEST_MESSAGE))]
    return []


RUNNER = Runner("java", claims, run)
