"""What gates and reviewers conclude."""

from collections.abc import Iterable
from typing import Literal

from planproof.model.exam import ExamRun
from planproof.model.plan import Criterion
from planproof.model.value import Value

Result = Literal["pass", "fail", "flag", "unchecked"]
Lens = Literal["lead", "spec", "tracing", "smell", "hazard", "composition"]
Verdict = Literal["approve", "revise", "block"]

# The names by which views and workflows pick out a gate's results.
SUITE_GATE = "suite"
VERIFY_GATE = "verify"
CRITERIA_GATE = "criteria"
SETUP_GATE = "setup"
RED_GATE = "red"
LINT_GATE = "lint"
FEATURE_TEST_GATE = "feature test"
STRENGTH_GATE = "strength"
EXAMINER_GATE = "examiner"
CHECKS_GATE = "checks"
UNAFFECTED_GATE = "other packages"


class Finding(Value, frozen=True):
    text: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.text}" if self.file else self.text


class GateResult(Value, frozen=True):
    name: str
    result: Result
    detail: str = ""
    """One line that gives the reason."""
    findings: tuple[Finding, ...] = ()
    output: str = ""
    """Trimmed and masked output that shows the agent what to mend."""


def having(result: Result, gates: Iterable[GateResult]) -> tuple[GateResult, ...]:
    return tuple(gate for gate in gates if gate.result == result)


def summarised(gates: Iterable[GateResult]) -> str:
    return "; ".join(f"{gate.name}: {gate.detail}" for gate in gates)


class Review(Value, frozen=True):
    lens: Lens
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    model: str | None = None
    independent: bool = True
    """False when a hosted agent reviewed its own work, which cannot settle a flag."""
    step: str = ""
    """Names the reviewer's logs."""
    cut: str = ""
    """Lists the files written by hand whose diff the reviewer was not shown whole."""
    summarised: str = ""
    """Lists the lock, vendored and generated files of which it was given only the size."""


class ProvenCriterion(Value, frozen=True):
    criterion: Criterion
    tests: tuple[str, ...]
    """The ids of the examiner's tests that prove it, or the commands that do."""


class Proof(Value, frozen=True):
    """All that one verification found."""

    gates: tuple[GateResult, ...] = ()
    red_to_green: tuple[str, ...] = ()
    """Tests that fail without the change and pass with it. Before the implementation: those that are red."""
    failing: tuple[str, ...] = ()
    """Tests that fail on this tree, new failures or not. A suite without ids is named by its command."""
    flaky: tuple[str, ...] = ()
    already_green: bool = False
    """Tests written first pass without any implementation."""
    thin: bool = False
    """The tests miss ordinary mistakes or depend on their order, and the agent should strengthen them."""
    exam: ExamRun | None = None
    criteria: tuple[ProvenCriterion, ...] = ()

    def tests_of(self, criterion: Criterion) -> tuple[str, ...]:
        """The tests and commands that prove a criterion."""
        return tuple(test for each in self.criteria if each.criterion == criterion for test in each.tests)


class Baseline(Value, frozen=True):
    """The suite and checks before the first task."""

    tests: int | None = None
    """None when the runner gives no per-test outcomes."""
    failing: tuple[str, ...] = ()
    failing_checks: tuple[str, ...] = ()
    dead: str | None = None
    """Why this is no baseline: the suite cannot run, mostly fails, or fails through no fault of the code."""
    mend: str = ""
    """What to do about that, where the cause suggests something."""
    could_write_to_checkout: bool = False
    """The failing tests were also run in the user's checkout, and no sandbox kept them from writing there."""
    suggestion: str = ""
    """A setting that would make the run much quicker."""
    skipped: tuple[str, ...] = ()


class Timing(Value, frozen=True):
    """Median seconds of the suite before and after the run."""

    before: float
    after: float
    noise: float
    runs: int
    base_retimed: bool = False
    tests: tuple[int, int] | None = None
    """How many ran before and after. None when the runner gives no per-test outcomes."""
    dropped: int = 0
    """How many of those that ran before are now skipped, deselected, renamed or gone."""
    as_configured: float | None = None
    """The median after the run with parallel runs allowed, if the run changed how tests are run."""

    @property
    def dropped_in_words(self) -> str:
        return "1 test no longer runs" if self.dropped == 1 else f"{self.dropped} tests no longer run"

    @property
    def gain(self) -> float:
        """Seconds saved, negative when lost, and zero within the noise band."""
        difference = self.before - self.after
        return difference if abs(difference) > self.noise else 0.0
