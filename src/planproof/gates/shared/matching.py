"""Matches the tests of one run with those of another."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

from planproof.gates.inputs import suite_label
from planproof.model.config import Project
from planproof.model.scope import Scope
from planproof.model.suite_run import CaseResult, SuiteRun


class Cases:
    """A run's outcomes, by id."""

    def __init__(self, run: SuiteRun) -> None:
        self.by_id = {case.id: case for case in run.cases or ()}
        self._containers = {
            id: case for id, case in self.by_id.items() if "::" not in id and case.outcome != "passed"
        }

    def having(self, outcome: str) -> list[CaseResult]:
        return [case for case in self.by_id.values() if case.outcome == outcome]

    def result_for(self, case: CaseResult) -> CaseResult | None:
        """Return this test's result, or that of its file or package if all of it failed or was skipped."""
        if case.id in self.by_id or not self._containers:
            return self.by_id.get(case.id)
        owner = case.id.partition("::")[0]
        # A folder of files fails as one, but a package in another package's folder stands alone.
        folders = self._containers if len(self.by_id) == 1 or owner == case.file else {}
        around = (folders[id] for id in folders if id == "." or owner.startswith(f"{id}/"))
        return self._containers.get(owner) or next(around, None)

    def covered_by(self, case: CaseResult) -> list[CaseResult]:
        """Return this test's result or, for a file or package that failed as a whole, those of its tests."""
        if case.id in self.by_id or "::" in case.id:
            return [self.by_id[case.id]] if case.id in self.by_id else []
        return [each for id, each in self.by_id.items() if id.startswith(f"{case.id}::")]

    def fails(self, case: CaseResult) -> bool:
        fate = self.result_for(case)
        return fate is not None and fate.outcome == "failed"

    def passes(self, case: CaseResult) -> bool:
        return case.id in self.by_id and self.by_id[case.id].outcome == "passed"

    def count_namesakes(self, case: CaseResult, outcome: str) -> int:
        """Count the tests with this outcome that have the same title, and so are numbered by their order."""
        return self._by_title[_without_number(case.id), outcome]

    @cached_property
    def _by_title(self) -> Counter[tuple[str, str]]:
        return Counter((_without_number(id), case.outcome) for id, case in self.by_id.items())


def _without_number(id: str) -> str:
    return re.sub(r" #\d+$", "", id)


def family(case: CaseResult) -> tuple[str | None, str]:
    """Return the key that all cases of one parametrised test share."""
    return case.file, case.name or case.id


def is_named(id: str, file: str | None, name: str | None, specs: Iterable[str]) -> bool:
    """Whether a plan's list of test files, folders, ids and names includes this test."""
    for spec in specs:
        path, _, rest = spec.partition("::")
        if spec in (id, name) or id.startswith((f"{spec}::", f"{spec}[", f"{spec}/")):
            return True
        if file and Scope([path]).covers(file) and (not rest or rest.rpartition("::")[2] == name):
            return True
    return False


def failures(run: SuiteRun) -> list[CaseResult]:
    return [case for case in run.cases or () if case.outcome == "failed"]


def failing(project: Project, run: SuiteRun) -> tuple[str, ...]:
    """Return the ids of the failed tests, and the suite's command if it fails for another reason."""
    ids = tuple(case.id for case in failures(run))
    return (*ids, suite_label(project)) if run.fails_beyond_tests and run.cases != () else ids


def new_failures(base: SuiteRun, run: SuiteRun) -> list[CaseResult]:
    before, after = Cases(base), Cases(run)
    # A test that failed at the base is still that test after a move, or with another id for its parameters.
    moved = Counter(case.name or case.message[-100:] for case in failures(base) if case.id not in after.by_id)
    new = []
    for case in failures(run):
        if not before.fails(case):
            moved[name := case.name or case.message[-100:]] -= case.id not in before.by_id
            if case.id in before.by_id or moved[name] < 0:
                new.append(case)
    return new


def failing_except(project: Project, run: SuiteRun, known: Collection[str]) -> list[str]:
    """Return what `failing` does, without what it gave for an earlier run."""
    cases = (
        CaseResult(id, "failed", name=id.partition("::")[2].partition("[")[0].rpartition("::")[2] or None)
        for id in known
    )
    new = [case.id for case in new_failures(SuiteRun(run.completed, cases=tuple(cases)), run)]
    command = suite_label(project)
    return new or ([command] if command in failing(project, run) and command not in known else [])
