"""The results of running a command or a test suite."""

from typing import Literal

from planproof.model.mutation import MutationRun
from planproof.model.value import Value


class Completed(Value, frozen=True):
    """A finished child process."""

    exit_code: int
    output: str = ""
    """The start and the end of what it printed."""
    seconds: float = 0
    timed_out: Literal["total", "idle"] | None = None
    beside_others: bool = False
    """An agent or another command of the same run was running meanwhile."""
    passed_no_test: bool = False
    """It started a test runner, which was listened to and reported no passing test."""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


class CaseResult(Value, frozen=True):
    """One test's outcome. A file that cannot load is one failed case, whose id is the file."""

    id: str
    """Stable across runs and worktrees: `<file or package>::<name>`, relative to the project."""
    outcome: Literal["passed", "failed", "skipped"]
    """An expected failure is `skipped`."""
    file: str | None = None
    """Relative to the project, where the runner tells."""
    name: str | None = None
    """As the source spells it: the function's name or the title's text, without groups or parameters."""
    cause: Literal["assertion", "crash", "load"] | None = None
    """Why it failed. `load`: it could not be imported or compiled, or lacked the name it tests."""
    message: str = ""
    """Trimmed."""
    never_ran: bool = False
    """It counts as failed only because the runner ended before it came to it."""


class SuiteRun(Value, frozen=True):
    """One run of a project's test command."""

    completed: Completed
    runner: str | None = None
    """None: no runner that we know took part, so the exit code is all there is."""
    cases: tuple[CaseResult, ...] | None = None
    """None when there is no report, which under a known runner means that the run was cut short."""
    forged: tuple[str, ...] = ()
    """Signs that the report was tampered with."""
    flaky: tuple[str, ...] = ()
    """Tests that failed and then passed on the same tree. They count as passed."""
    confirmed: bool = False
    """Its failures were seen more than once, so they may excuse those of a later commit."""
    held_back: bool = False
    """A runner with failed tests exited with 0, so that the command's other parts would run."""
    stopped_early: bool = False
    """One of the command's several parts failed it, which may have kept others from running."""
    mutation: MutationRun | None = None
    """What the new tests made of `SuiteRequest.mutation`, if the runner tried that."""

    @property
    def passed_no_test(self) -> bool:
        """Whether there is a report, and no test in it has passed."""
        return self.cases is not None and all(case.outcome != "passed" for case in self.cases)

    @property
    def fails_beyond_tests(self) -> bool:
        """Whether the command fails for a reason other than its failed tests."""
        explained = any(case.outcome == "failed" for case in self.cases or ())
        return not self.completed.ok and (not explained or (self.held_back and self.stopped_early))

    @property
    def passes_beyond_tests(self) -> bool:
        """Whether the command is known to succeed but for its failed tests."""
        return self.completed.ok or (self.held_back and not self.stopped_early)
