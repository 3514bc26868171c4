"""What a test runner is given in order to try mutants."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from planproof.model.config import Project
from planproof.model.mutation import Mutant
from planproof.model.suite_run import SuiteRun
from planproof.testing.runner import SuiteRequest


class SuiteRequests(Protocol):
    def __call__(self, files: tuple[str, ...] = (), *, seconds: float) -> SuiteRequest:
        """Return a request with a fresh scratch folder, each of whose commands is ended after `seconds`."""


@dataclass(frozen=True)
class MutationRequest:
    """Mutants to try in one checkout of the candidate, which nothing else uses meanwhile."""

    project: Project
    root: Path
    """The checkout. The paths of mutants are relative to it."""
    mutants: tuple[Mutant, ...]
    sources: Mapping[str, bytes]
    """The unmutated content of each file that has mutants."""
    baseline: SuiteRun
    """A full run of the suite without mutants. Tests that failed in it kill nothing."""
    changed_tests: tuple[str, ...]
    """The test files that the change adds or edits, relative to the project: the likeliest killers."""
    new_tests: tuple[str, ...]
    """The ids of the tests to run in another order, relative to the project."""
    suite_request: SuiteRequests
    write: Callable[[Mapping[str, bytes | None]], None]
    """Writes or removes files, so that build caches notice and the next checkout undoes it."""
    deadline: float
    """By `time.monotonic`. A mutant that has not been started by then is `not_tried`."""
    exact: bool = False
    """Unless set, a runner may stop as soon as `rule.is_strong` holds for what it knows."""

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


def time_limit(usual_seconds: float) -> float:
    """How long to wait for a whole test command that usually takes this long."""
    return 10 + 4 * usual_seconds
