"""Runs a project's test command on instrumented source, and has each test file run again for each mutant."""

import json
import shutil
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from planproof.languages.node.mutants.instrumenting import instrumented
from planproof.languages.node.mutants.mutant_log import MutantLog
from planproof.languages.table import runners
from planproof.model.suite_run import SuiteRun
from planproof.mutation.request import MutationRequest, time_limit
from planproof.syntax.source import parse
from planproof.testing.runner import SuiteRequest
from planproof.testing.suite import run_suite

_INSIDE = Path(__file__).with_name("inside")


class Session:
    """One log, and the runs that add to it. The caller puts the sources back afterwards."""

    def __init__(self, request: MutationRequest) -> None:
        self._request = request
        suite = request.suite_request(seconds=0)
        self._folder, self.directory = _install(suite), suite.directory
        deadline = 1000 * (time.time() + request.seconds_left)
        plan = {"mutants": [each.path for each in request.mutants], "deadline": deadline}
        (self._folder / "plan.json").write_text(json.dumps(plan))
        request.write(dict(self._instrumented()))
        self.log = self._read_log()

    def _instrumented(self) -> Iterable[tuple[str, bytes]]:
        numbered = list(enumerate(self._request.mutants))
        for path in {mutant.path for mutant in self._request.mutants}:
            if source := parse(path, self._request.sources[path]):
                own = {number: mutant for number, mutant in numbered if mutant.path == path}
                yield path, instrumented(path, source, own, self._folder / "probe.cjs")

    def run(self, files: tuple[str, ...]) -> SuiteRun:
        """Try the mutants with these test files, and return the results of the files without any mutant."""
        request = self._request
        while True:
            before = self.log.interruptions
            seconds = max(request.seconds_left, 0) + time_limit(request.baseline.completed.seconds)
            run = _run_extended(request.suite_request(files, seconds=seconds), self._folder)
            self.log = self._read_log()
            if self.log.interruptions == before or request.seconds_left <= 0:
                return run

    def _read_log(self) -> MutantLog:
        return MutantLog(self._folder / "log.jsonl", self.directory)


def run_without_checkers(suite: SuiteRequest) -> SuiteRun:
    """Run the tests, but no linter that the test script has: its dislike of a mutant is not a test's."""
    return _run_extended(suite, _install(suite))


def _install(suite: SuiteRequest) -> Path:
    return Path(shutil.copytree(_INSIDE, suite.scratch / "mutants")).resolve()


def _run_extended(suite: SuiteRequest, folder: Path) -> SuiteRun:
    ours = {"PLANPROOF_NODE_EXTENSION": str(folder / "extension.cjs")}
    extended = replace(suite, execute=lambda command, more: suite.execute(command, {**ours, **more}))
    return run_suite(extended, runners())
