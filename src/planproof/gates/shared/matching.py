"""Matches the tests of one run with those of another."""

from collections import Counter
from collections.abc import Iterable, Iterator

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
        return self._containers.get(owner) or next(self._folders_around(case, owner), None)

    def _folders_around(self, case: CaseResult, owner: str) -> Iterator[CaseResult]:
        for id, container in self._containers.items():
            # A folder of files fails as one, but a package in another package's folder stands alone.
            stands_for_all = len(self.by_id) == 1 or owner == case.file
            if stands_for_all and (id == "." or owner.startswith(f"{id}/")):
                yield container

    def fails(self, case: CaseResult) -> bool:
        fate = self.result_for(case)
        return fate is not None and fate.outcome == "failed"

    def passes(self, case: CaseResult) -> bool:
        return case.id in self.by_id and self.by_id[case.id].outcome == "passed"


def family(case: CaseResult) -> tuple[str | None, str]:
    """Return the key that all cases of one parametrised test share."""
    return case.file, case.name or case.id


def unreplaced(gone: Iterable[CaseResult], come: Iterable[CaseResult]) -> list[CaseResult]:
    """Return the cases that are gone with no new case of that test in their place, as ids may change."""
    arrivals = Counter(map(family, come))
    left = []
    for case in gone:
        arrivals[family(case)] -= 1
        if arrivals[family(case)] < 0:
            left.append(case)
    return left


def is_named(id: str, file: str | None, name: str | None, specs: Iterable[str]) -> bool:
    """Whether a plan's list of test files, folders, ids and names includes this test."""
    for spec in specs:
        path, _, rest = spec.partition("::")
        if spec in (id, name) or id.startswith((f"{spec}::", f"{spec}[", f"{spec}/")):
            return True
        if file and Scope([path]).covers(file) and (not rest or rest.rpartition("::")[2] == name):
            return True
    return False
