"""Reads the reports that are written from inside a test runner: a file of JSON lines for each start."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from planproof.model.display import printable, trimmed
from planproof.model.suite_run import CaseResult, Completed, SuiteRun
from planproof.testing.runner import SuiteRequest
from planproof.testing.scripts import calls

Outcome = Literal["passed", "failed", "skipped"]
Cause = Literal["assertion", "crash", "load"]
LONGEST_MESSAGE = 3000


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Literal["start", "case", "forged", "end"] = "case"
    owner: str = ""
    """The absolute path of the file or package that the id starts with."""
    titles: tuple[str, ...] = ()
    """The groups and then the test. Empty when this is about the owner as a whole."""
    outcome: Outcome = "failed"
    file: str | None = None
    name: str | None = None
    cause: Cause | None = None
    message: str = ""


class ReportReader:
    """Reads the reports in a folder that is new for each run, so that none is stale or planted."""

    def __init__(self, request: SuiteRequest, runner: str) -> None:
        self._request, self._runner = request, runner
        self._root = os.path.realpath(request.directory)
        self.folder = Path(tempfile.mkdtemp(dir=request.scratch)).resolve()
        self._ask_for([os.path.realpath(request.directory / file) for file in request.files])

    def _ask_for(self, files: list[str]) -> None:
        held_back = str(self._request.held_back or "")
        settings = msgspec.json.encode({"runner": self._runner, "files": files, "held_back": held_back})
        (self.folder / "settings.json").write_bytes(settings)

    def start_over_with_all_files(self) -> None:
        for report in self.folder.glob("*.jsonl"):
            report.unlink()
        self._ask_for([])

    def install(self, helper: Path, name: str | None = None) -> Path:
        """Copy a helper of the runner here, where it finds its settings and leaves its report."""
        copy = self.folder / (name or helper.name)
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(helper.read_bytes())
        return copy

    def read(self, completed: Completed, refine: Callable[[Entry], Entry] | None = None) -> SuiteRun:
        reports = sorted(self.folder.glob("*.jsonl"))
        if not reports:
            return SuiteRun(completed)
        cases, forged = [], []
        for report in reports:
            last = None
            for last in entries(report):
                if last.kind == "case":
                    cases.append(self._case(refine(last) if refine else last))
                elif last.kind == "forged":
                    forged.append(self._local(last.message))
            if completed.timed_out or not last or last.kind != "end":
                return SuiteRun(completed, self._runner, None, tuple(forged))
        failed = any(case.name and case.outcome == "failed" for case in cases)
        if failed and completed.ok and self._failure_is_heeded():
            forged.append("the command exited with 0 although tests failed")
        return SuiteRun(completed, self._runner, with_unique_ids(cases), tuple(dict.fromkeys(forged)))

    def _failure_is_heeded(self) -> bool:
        return all(call.heeded for call in calls(self._request.command, self._request.directory))

    def _case(self, entry: Entry) -> CaseResult:
        failed = entry.outcome == "failed"
        return CaseResult(
            id="::".join([self._relative(entry.owner), *map(self._local, entry.titles)]),
            outcome=entry.outcome,
            file=self._relative(entry.file) if entry.file else None,
            name=entry.name,
            cause=(entry.cause or "crash") if failed else None,
            message=trimmed(printable(self._local(entry.message)).strip(), LONGEST_MESSAGE),
        )

    def _relative(self, path: str) -> str:
        if not path.startswith(f"{self._root}/"):
            path = os.path.realpath(os.path.join(self._root, path))  # noqa: PTH118
        return os.path.relpath(path, self._root)

    def _local(self, text: str) -> str:
        """Remove the worktree's path, which differs from run to run."""
        for root in (Path(self._root).as_uri(), self._root, str(self._request.directory)):
            text = text.replace(f"{root}/", "")
        return text


def with_unique_ids(cases: Iterable[CaseResult]) -> tuple[CaseResult, ...]:
    """Number the second and later cases with one id."""
    seen: Counter[str] = Counter()
    distinct = []
    for case in cases:
        id = case.id
        while seen[id]:
            seen[case.id] += 1
            id = f"{case.id} #{seen[case.id]}"
        seen[id] += 1
        distinct.append(replace(case, id=id))
    return tuple(distinct)


def entries(report: Path) -> Iterator[Entry]:
    with report.open("rb") as lines:
        for line in lines:
            try:
                yield msgspec.json.decode(line, type=Entry)
            except (msgspec.DecodeError, UnicodeDecodeError):
                yield Entry("forged", message="the report holds a line that the runner did not write")
