"""Finds the tests that a suite run says nothing about, so that they are neither passed nor accused."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from posixpath import normpath

from msgspec.structs import replace

from planproof.changes.diff import ChangedFile
from planproof.changes.edits import Written, has_inline_tests
from planproof.gates.inputs import Evidence, Subject, within
from planproof.gates.shared.matching import Cases, family
from planproof.languages.language import Language
from planproof.languages.table import LANGUAGES, TOOLING, is_test_path
from planproof.model.config import Project
from planproof.model.display import listed
from planproof.model.judgement import GateResult
from planproof.model.suite_run import CaseResult, SuiteRun
from planproof.syntax.tests import tests_in


class Gaps:
    """Collects the tests on which a gate wanted an outcome, and got none."""

    def __init__(self) -> None:
        self._names: dict[str, None] = {}

    def __bool__(self) -> bool:
        return bool(self._names)

    def add(self, names: Iterable[str]) -> None:
        self._names |= dict.fromkeys(names)

    def outcomes(self, run: SuiteRun, wanted: Iterable[CaseResult]) -> Cases:
        """Return the run's outcomes, and note the wanted tests that it says nothing about."""
        self.add(case.id for case in _without_outcome(wanted, run))
        return Cases(run)

    def allowed_for(self, gate: GateResult) -> GateResult:
        """Return the result with these tests named in it, and `unchecked` in place of a pass."""
        if not self._names or gate.result in ("fail", "flag"):
            return gate
        otherwise = "otherwise, " * (gate.result == "pass")
        detail = f"a run gave no outcome for {listed(self._names)}; {otherwise}{gate.detail}"
        return replace(gate, result="unchecked", detail=detail)


def _without_outcome(wanted: Iterable[CaseResult], run: SuiteRun) -> list[CaseResult]:
    cases, families = Cases(run), set(map(family, run.cases or ()))
    return [c for c in wanted if not cases.result_for(c) and not {family(c), (None, c.name)} & families]


def as_case(written: Written) -> CaseResult:
    """Return the result that a test is expected to have."""
    return CaseResult(written.id, "passed", written.path, written.test.name)


def unreported_paths(project: Project, evidence: Evidence, run: SuiteRun) -> list[str]:
    """Return the packages that have tests and reported none and, if the command stopped early, such files.

    In a command that ran to its end, the files that a package's runner leaves out are that runner's choice.
    """
    if not run.cases or (project.junit and not all(case.file for case in run.cases)):
        return []
    reported = {case.file or case.id.partition("::")[0] for case in run.cases}
    inner = [each for each in evidence.projects if each.test and each != project]
    inner = [each for each in inner if normpath(each.dir) != "." and within(project, [each.dir])]
    paths = [
        path for path in within(project, evidence.paths()) if not any(within(each, [path]) for each in inner)
    ]
    found: list[str] = []
    for language in LANGUAGES:
        if language.detection and (run.stopped_early or any(p.endswith(language.suffixes) for p in reported)):
            found += _in_language(language, normpath(project.dir), paths, reported, evidence, run)
    return sorted(set(found))


def _in_language(
    language: Language, root: str, paths: list[str], reported: set[str], evidence: Evidence, run: SuiteRun
) -> Iterator[str]:
    manifests = (PurePosixPath(path) for path in paths if path.rpartition("/")[2] in language.project_files)
    packages = {root, *(str(manifest.parent) for manifest in manifests)}
    if packages == {root} and not run.stopped_early:
        return

    def package_of(path: str) -> str:
        return next((folder for folder in _with_folders(path) if folder in packages), root)

    files = defaultdict(list)
    for path in paths:
        if path.endswith(language.suffixes) and reported.isdisjoint(_with_folders(path)):
            files[package_of(path)].append(path)
    heard_from = {root, *map(package_of, reported)}
    for package, silent in files.items():
        if package != root and TOOLING.is_auxiliary(package.removeprefix(f"{root}/")):
            continue
        if package not in heard_from:
            yield from [package] if any(_holding_tests(silent, evidence)) else []
        elif run.stopped_early:
            yield from _holding_tests(silent, evidence)


def _with_folders(path: str) -> list[str]:
    return [path, *map(str, PurePosixPath(path).parents)]


def _holding_tests(paths: list[str], evidence: Evidence) -> Iterator[str]:
    """Yield the files that declare tests, and the test files that cannot be read."""
    for path in sorted(paths, key=lambda path: not is_test_path(path)):
        (content,) = evidence.read([path])
        file = ChangedFile(path, None, content)
        if file.is_test or has_inline_tests(file):
            tests = tests_in(path, content)
            yield from [path] if tests or tests is None or content is None else []


def unreported_tests(subject: Subject, project: Project, base: SuiteRun, run: SuiteRun) -> list[str]:
    """Return the base's tests that are still there, and the change's new ones, that have no outcome."""
    edits = subject.edits
    kept = (c for c in base.cases or () if c.name and (not subject.file(c.file) or edits.written(c)))
    new = map(as_case, edits.fresh)
    expected = (*kept, *(case for case in new if within(project, [case.file or ""])))
    return list({family(case): case.id for case in _without_outcome(expected, run)}.values())


def cut_off(subject: Subject, cases: Iterable[CaseResult], run: SuiteRun) -> list[CaseResult]:
    """Return those of the tests whose file, though it is still there, the command stopped short of."""
    if not run.stopped_early:
        return []
    after, reported = Cases(run), {case.file for case in run.cases or ()}
    reported |= {file.path for file in subject.files if file.new is None}
    return [case for case in cases if case.file not in reported and not after.result_for(case)]


def out_of_reach(subject: Subject, project: Project, evidence: Evidence, run: SuiteRun) -> list[Written]:
    """Return the new and changed tests that the command never came to, which says nothing of them."""
    own = {as_case(each): each for each in subject.edits.fresh if within(project, [each.path])}
    silent = [own[case] for case in _without_outcome(own, run)]
    if not silent or run.completed.timed_out or (run.cases is None and (run.runner or not run.completed.ok)):
        return silent
    places = unreported_paths(project, evidence, run)
    return [each for each in silent if is_under(each.path, places)]


def is_under(path: str, places: Iterable[str]) -> bool:
    """Whether the path is one of these files, or in one of these folders."""
    return not set(places).isdisjoint(_with_folders(path))
