"""A run's state. Only folding an event changes it."""

from collections import Counter
from dataclasses import dataclass, field

from planproof.engine.survey import Survey
from planproof.engine.units import Landing, Unit
from planproof.model.events import Base, Halted, Selection
from planproof.model.judgement import Baseline, Proof, having
from planproof.model.rules import Rules
from planproof.model.steps import Step, Timed, UnitStep
from planproof.model.usage import Usage


@dataclass(frozen=True)
class RunningStep:
    """A step that has started and not ended."""

    step: Step
    unit: Unit | None
    started_at: float

    @property
    def current(self) -> bool:
        """Whether its outcome still counts."""
        if self.unit and isinstance(self.step, UnitStep):
            return self.unit.generation == self.step.generation
        return True


@dataclass
class Limit:
    """An agent that is not to be called for a while."""

    until: float = 0
    since: float = 0
    streak: int = 0
    errors: int = 0
    model: str | None = None
    """Set if only this model is limited."""
    reason: str = ""


@dataclass
class PartlyTested:
    """The commits since the first on which some packages were not tested."""

    base: str
    failing: tuple[str, ...]
    """What failed at that base. Any other failure is their doing, whatever a later baseline finds."""
    commits: list[str] = field(default_factory=list)


@dataclass
class Sync:
    """The moving of a run's commits onto a base. See `transitions/syncs.py`."""

    state: "State"
    base: Base
    old_tip: str
    is_open: bool = True
    """False once the run has gone on without it. A later sync still uses what it has achieved."""

    @property
    def proven_tip(self) -> str | None:
        """Where the branch is to go, once all is green."""
        state = self.state
        is_final = not having("fail", state.final.gates) if state.final else not state.has_commits
        return state.tip if state.complete and is_final else None


@dataclass
class State:
    pinned: Rules | None = None
    nonce: str = ""
    number: int = 0
    now: float = 0
    evidence_since: int = 0
    approved_digest: str | None = None

    units: list[Unit] = field(default_factory=list)
    """In the plan's order."""
    by_task: dict[str, Unit] = field(default_factory=dict)
    sorted_units: list[Unit] = field(default_factory=list)
    """The units, each after those that it depends on or follows."""
    places: dict[Unit, int] = field(default_factory=dict)
    """Each unit's index in `units`."""
    ranks: dict[Unit, int] = field(default_factory=dict)
    """Each unit's index in `sorted_units`."""
    followers: dict[Unit, set[Unit]] = field(default_factory=dict)
    """For each unit, those that depend on it or follow it."""
    chain_lengths: dict[Unit, int] = field(default_factory=dict)
    """For each unit, the length of the longest chain of units that starts with it."""
    selection: Selection = field(default_factory=Selection)
    selected: set[str] = field(default_factory=set)
    running: dict[str, RunningStep] = field(default_factory=dict)
    changed: list[Unit] = field(default_factory=list)
    """The units that each event may have changed. After one that may have changed any, it is a new list."""
    survey: Survey = field(default_factory=Survey)
    """As `readiness.survey` last left it. It holds nothing that does not follow from the rest."""

    base: Base | None = None
    sync: Sync | None = None
    origin: str = ""
    tip: str = ""
    accounted_tip: str = ""
    """The last tip at which the units' commits were known to be on the branch."""
    tips: set[str] = field(default_factory=set)
    """Every commit that the branch has stood at."""
    orphaned_commits: set[str] = field(default_factory=set)
    """The commits of tasks that the plan no longer has. A new task of the same title is not one of them."""
    baseline: Baseline | None = None
    baseline_due: bool = True
    failed_at: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each commit of the branch whose suite has run, what failed there."""
    accepted_failures: set[str] = field(default_factory=set)
    partly_tested: PartlyTested | None = None
    final: Proof | None = None
    timed: Timed | None = None

    failures_in_a_row: int = 0
    mistakes: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)
    learnt: set[str] = field(default_factory=set)
    limits: dict[str, Limit] = field(default_factory=dict)
    usage_by_model: dict[str, Usage] = field(default_factory=dict)
    seconds: float = 0
    stopped: bool = False
    rewritten: bool = False
    """An agent has rewritten the plan since it was pinned."""
    halted: Halted | None = None
    notes: list[str] = field(default_factory=list)
    worktree: str | None = None

    @property
    def rules(self) -> Rules:
        assert self.pinned, "the rules are pinned first"
        return self.pinned

    @property
    def evidence_scope(self) -> str:
        return f"{self.nonce}-{self.evidence_since}"

    @property
    def usage(self) -> Usage:
        return sum(self.usage_by_model.values(), Usage())

    @property
    def active(self) -> list[Unit]:
        return [unit for unit in self.units if unit.status == "active"]

    @property
    def complete(self) -> bool:
        return all(unit.status in ("done", "skipped") for unit in self.units)

    @property
    def has_commits(self) -> bool:
        return any(unit.commit or unit.earlier for unit in self.units)

    @property
    def commit_holders(self) -> list[tuple[Unit, Unit | Landing]]:
        """For each commit of each unit: the unit, and what holds that commit and its proof."""
        earlier = [(unit, each) for unit in self.units for each in unit.earlier if each.commit]
        return [*earlier, *((unit, unit) for unit in self.units if unit.commit)]

    @property
    def unfinished_sync(self) -> Sync | None:
        return self.sync if self.sync and self.sync.is_open and self.sync.old_tip == self.tip else None

    def note_failures(self, commit: str, failing: tuple[str, ...]) -> None:
        """Remember what failed at a commit, if the same commands are sure to test it the next time."""
        if self.rules.strict_baseline and self.rules.config.projects:
            self.failed_at[commit] = failing

    def is_selected(self, unit: Unit) -> bool:
        return unit.task.id in self.selected

    def invalidate_steps(self, unit: Unit) -> None:
        """Start a new generation, so that the unit's running steps are no longer due."""
        unit.generation = unit.version = self.number

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
