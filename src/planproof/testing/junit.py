"""Reads the results of any runner from the JUnit XML files that the project's `junit` glob names."""

import glob
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

from planproof.model.display import printable, trimmed
from planproof.model.suite_run import CaseResult, SuiteRun
from planproof.testing.reports import LONGEST_MESSAGE, Cause, with_unique_ids
from planproof.testing.runner import SuiteRequest

NAME = "junit"
_ROOTS = ("testsuites", "testsuite")
_LOAD = re.compile(
    r"collection failure|ImportError|ModuleNotFoundError|LoadError|ClassNotFoundException"
    r"|NoClassDefFoundError|Cannot find (module|package)|Failed to (load|resolve import)"
    r"|Test suite failed to run"
)
_ASSERTION = re.compile(r"assert|expect|comparison", re.IGNORECASE)
_EXCEPTION = re.compile(r"[\w.$:\\]*(Error|Exception)\b")
_NOT_SOURCE = frozenset({"node_modules", "target", "build", "vendor", "obj", "__pycache__"})
_SOURCE_SUFFIXES = frozenset({".java", ".kt", ".scala", ".groovy", ".cs", ".php", ".rb", ".py", ".swift"})


def run(request: SuiteRequest) -> SuiteRun:
    directory = request.directory.resolve()
    for report in _reports(request):
        # Build tools skip tests whose report is still there. Outside the project, nothing is ours to remove.
        if report.resolve().is_relative_to(directory) and _is_report(report):
            report.unlink()
    before = {report: _signature(report) for report in _reports(request)}
    completed = request.execute(request.command, {})
    fresh = [path for path in _reports(request) if before.get(path) != _signature(path) and _is_report(path)]
    if completed.timed_out or (completed.ok and not fresh):
        return SuiteRun(completed, NAME)
    if not fresh:  # the build failed before it came to the tests
        message = trimmed(printable(completed.output), LONGEST_MESSAGE)
        return SuiteRun(completed, NAME, (CaseResult(".", "failed", cause="load", message=message),))
    sources = _Sources(directory)
    try:
        cases = with_unique_ids(case for path in fresh for case in _cases(path, sources))
    except (ParseError, OSError):
        cases = None
    return SuiteRun(completed, NAME, cases)


def _reports(request: SuiteRequest) -> list[Path]:
    names = glob.glob(request.project.junit or "", root_dir=request.directory, recursive=True)  # noqa: PTH207
    return sorted(path for name in set(names) if (path := request.directory / name).is_file())


def _signature(path: Path) -> tuple[int, int]:
    """Return a value that changes when the file is written."""
    status = path.stat()
    return status.st_ino, status.st_ctime_ns


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _is_report(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _tag(next(iterparse(file, ("start",)))[1]) in _ROOTS
    except (ParseError, OSError, ValueError, LookupError):
        return False


class _Sources:
    """Finds the file of a test case."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def file(self, told: list[str], class_name: str) -> str | None:
        for name in filter(None, told):
            path = os.path.normpath(self.directory / name)
            if os.path.isfile(path) and path.startswith(f"{self.directory}/"):  # noqa: PTH113
                return os.path.relpath(path, self.directory)
        parts = re.split(r"[.\\]|::", class_name.partition("$")[0])
        for end in range(len(parts), 0, -1):
            alike = self._by_stem.get(parts[end - 1], [])
            if len(alike) > 1:
                alike = [path for path in alike if path.with_suffix("").parts[-end:] == tuple(parts[:end])]
            if len(alike) == 1:
                return alike[0].as_posix()
        return None

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for folder, inner, names in os.walk(self.directory):
            inner[:] = [name for name in inner if name not in _NOT_SOURCE and not name.startswith(".")]
            for path in (Path(folder, name) for name in names):
                if path.suffix in _SOURCE_SUFFIXES:
                    found.setdefault(path.stem, []).append(path.relative_to(self.directory))
        return found


def _cases(report: Path, sources: _Sources) -> Iterator[CaseResult]:
    suites: list[Element] = []
    with report.open("rb") as file:
        for event, element in iterparse(file, ("start", "end")):
            tag = _tag(element)
            if event == "start":
                suites += [element] if tag == "testsuite" else []
            elif tag in ("testcase", "testsuite", "system-out", "system-err"):
                if tag == "testcase":
                    yield _case(element, suites[-1] if suites else Element("testsuite"), sources)
                suites = suites[:-1] if tag == "testsuite" else suites
                element.clear()


def _case(element: Element, suite: Element, sources: _Sources) -> CaseResult:
    prefix = f"{sources.directory}/"
    title = element.get("name", "").replace(prefix, "").strip()
    group, suite_name = element.get("classname", ""), suite.get("name", "")
    told = [element.get("file", ""), suite.get("file", ""), group, suite_name]
    file = sources.file(told, group or suite_name)
    group = (group or suite_name).replace(prefix, "")
    id = "::".join(dict.fromkeys(filter(None, (file, group, title))))
    name = re.sub(r"^([\w$]+)(\(.*\))?(\[.*\])?$", r"\1", re.split(" > |::", title)[-1])
    marks = {_tag(child): child for child in element}
    problem = marks.get("failure", marks.get("error"))
    if problem is None:
        skipped = "skipped" in marks or element.get("status") in ("skipped", "notrun", "disabled")
        return CaseResult(id, "skipped" if skipped else "passed", file, name)
    summary, details = problem.get("message", ""), problem.text or ""
    message = details if summary in details else f"{summary}\n{details}"
    cause = _cause(problem, f"{problem.get('type', '')} {summary or details.strip()[:200]}".strip())
    message = trimmed(printable(message.replace(prefix, "")).strip(), LONGEST_MESSAGE)
    return CaseResult(id, "failed", file, name, cause, message)


def _cause(problem: Element, headline: str) -> Cause:
    if _LOAD.search(headline):
        return "load"
    asserted = _tag(problem) == "failure"
    if thrown := _EXCEPTION.match(headline):  # many writers say `failure` for any exception
        asserted = bool(_ASSERTION.search(thrown[0])) or headline.startswith("Error: expect(")
    return "assertion" if asserted else "crash"
