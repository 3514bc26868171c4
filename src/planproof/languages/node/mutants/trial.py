"""Tries mutants under Vitest, Jest, Mocha and node:test, and runs the new tests in another order."""

import posixpath
import re
from dataclasses import replace

from planproof.languages.node.mutants.reordering import reversed_tests
from planproof.languages.node.mutants.session import Session, run_without_checkers
from planproof.model.mutation import Fate, MutantResult, MutationRun
from planproof.model.suite_run import CaseResult, SuiteRun
from planproof.mutation.one_by_one import try_one_by_one
from planproof.mutation.request import MutationRequest
from planproof.mutation.rule import is_strong
from planproof.syntax.source import parse

# Vitest hands these to the compiler, and runs nothing of them.
_TYPE_TEST = re.compile(r"\.(test|spec)-d\.[cm]?tsx?$")


def try_mutants(request: MutationRequest) -> MutationRun:
    trial = _Trial(request)
    try:
        order_dependent = trial.run_changed_tests()
        if trial.needs_more():
            trial.run_other_tests()
    finally:
        request.write({each.path: request.sources[each.path] for each in request.mutants})
    return trial.finish(order_dependent)


class _Trial:
    def __init__(self, request: MutationRequest) -> None:
        self._request = request
        cases = [case for case in request.baseline.cases or () if case.outcome == "passed"]
        # A runner knows a compiled test by another path than the one that it is asked for by.
        self._files = {
            _owner(case): case.file for case in cases if case.file and not _TYPE_TEST.search(case.file)
        }
        self._session = Session(request)
        self._asked: set[str] = set()
        self._sound: set[str] = set()
        """The test files that ran on the instrumented source, and passed as they do without it."""
        self._order_tried = False

    def run_changed_tests(self) -> tuple[str, ...]:
        """Try the mutants with the changed tests in reverse order, and return the new tests that it fails."""
        files = tuple(file for file in self._request.changed_tests if file in self._files.values())
        if not files:
            return ()
        texts = {file: (self._session.directory / file).read_bytes() for file in files}
        sources = {file: source for file, text in texts.items() if (source := parse(file, text))}
        self._write({file: reversed_tests(source) for file, source in sources.items()})
        try:
            backwards = self._session.run(files)
        finally:
            self._write(texts)
        self._order_tried = bool(sources and backwards.cases)
        if backwards.cases is not None and not self._broken(backwards):
            self._note(files, backwards)
            return ()
        self._session = Session(self._request)
        forwards = self._session.run(files)
        self._note(files, forwards)
        passed = {case.id for case in forwards.cases or () if case.outcome == "passed"}
        failed = {case.id for case in self._broken(backwards)}
        return tuple(id for id in self._request.new_tests if id in passed & failed)

    def needs_more(self) -> bool:
        results = self._results()
        is_open = any(each.fate == "not_tried" for each in results)
        return is_open and (self._request.exact or not is_strong(results))

    def run_other_tests(self) -> None:
        files = tuple(sorted(set(self._files.values()) - self._asked))
        if files and self._request.seconds_left > 0:
            self._note(files, self._session.run(files))

    def finish(self, order_dependent: tuple[str, ...]) -> MutationRun:
        """Try the slow way what switching has left open."""
        results = self._results()
        if not self.needs_more():
            return MutationRun(results, None, order_dependent, self._order_tried)
        rest = {
            each.mutant: self._open_files(number)
            for number, each in enumerate(results)
            if each.fate == "not_tried"
        }
        slow = try_one_by_one(replace(self._request, mutants=tuple(rest)), run_without_checkers, rest)
        settled = {each.mutant: each for each in slow.results}
        results = tuple(settled.get(each.mutant, each) for each in results)
        return MutationRun(results, slow.unchecked, order_dependent, self._order_tried)

    def _write(self, tests: dict[str, bytes]) -> None:
        folder = self._request.project.dir
        self._request.write({posixpath.normpath(f"{folder}/{file}"): text for file, text in tests.items()})

    def _broken(self, run: SuiteRun) -> list[CaseResult]:
        """Return the failures that the baseline does not have."""
        known = {case.id for case in self._request.baseline.cases or () if case.outcome == "failed"}
        return [case for case in run.cases or () if case.outcome == "failed" and case.id not in known]

    def _note(self, files: tuple[str, ...], run: SuiteRun) -> None:
        reported = {_owner(case) for case in run.cases or ()}
        # A command that cannot be narrowed has run more files than it was asked for.
        self._asked.update(files, (self._files[owner] for owner in reported & self._files.keys()))
        self._sound |= self._session.log.observed(reported) - set(map(_owner, self._broken(run)))

    def _results(self) -> tuple[MutantResult, ...]:
        log = self._session.log
        return tuple(
            MutantResult(mutant, self._fate(number), log.reached_by(number))
            for number, mutant in enumerate(self._request.mutants)
        )

    def _fate(self, number: int) -> Fate:
        log = self._session.log
        if noticed := log.noticed(number):
            return noticed
        if not self._files or self._open_files(number):
            return "not_tried"
        return "survived" if log.survived(number) else "never_ran"

    def _open_files(self, number: int) -> tuple[str, ...]:
        """Return the test files that may yet notice a mutant."""
        log = self._session.log
        settled = set() if log.ran_outside_tests(number) else self._sound - log.undecided_files(number)
        return tuple(sorted({file for owner, file in self._files.items() if owner not in settled}))


def _owner(case: CaseResult) -> str:
    return case.id.partition("::")[0]
