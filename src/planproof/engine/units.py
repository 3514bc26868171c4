"""A unit is what lands as one commit: one task, or a few that belong together."""

from dataclasses import dataclass, field
from typing import Literal

from planproof.engine.lifecycle import Progress
from planproof.engine.progress import NextTurn
from planproof.model.judgement import Lens
from planproof.model.plan import Task, TaskKind
from planproof.model.result import Attempt, Phase, QuestionKind
from planproof.model.steps import Move
from planproof.model.usage import Usage


@dataclass(frozen=True)
class KindRules:
    """How a kind of task goes through the lifecycle. A workflow's own kind is one row of `KINDS`."""

    has_turn: bool = True
    joins_others: bool = False
    """Whether it may land in one commit with its neighbours."""
    only_phase: Phase | None = None
    """The phase of its turns, if it is no implementation. It then gets no extra turns."""
    is_examined: bool = False
    """Whether an examiner may be asked to test it."""
    before_baseline: bool = False
    tests_whole_run: bool = False
    """Whether it starts with tests that need not fail, and is reviewed together with all that landed."""
    lenses: tuple[Lens, ...] | None = None
    """Its reviewers, where the review mode does not choose them."""
    checkpoint: tuple[QuestionKind, str] | None = None
    """What a person is always asked once it is proven."""


KINDS: dict[TaskKind, KindRules] = {
    "change": KindRules(joins_others=True, is_examined=True),
    "red": KindRules(joins_others=True),
    "check": KindRules(has_turn=False, joins_others=True),
    "manual": KindRules(has_turn=False),
    "setup": KindRules(
        only_phase="setup", before_baseline=True, lenses=(), checkpoint=("setup", "the set-up is done.")
    ),
    "acceptance": KindRules(tests_whole_run=True, lenses=("composition",)),
}


@dataclass
class Landing:
    """What a unit had landed when it was reopened."""

    commit: str | None
    landed_as: tuple[str, str] | None = None
    finished_at: float | None = None
    progress: Progress = field(default_factory=Progress)


@dataclass(eq=False)
class Unit:
    members: tuple[Task, ...]
    task: Task
    """The members as one task."""
    progress: Progress = field(default_factory=Progress)
    status: Literal["pending", "active", "done", "failed", "skipped"] = "pending"
    generation: int = 0
    """The journal entry that last invalidated its steps. A step of an older generation is not due."""
    version: int = 0
    """Changes whenever its result does."""
    touched: bool = False
    """Whether this run has worked or decided on it. If not, the plan's files give its status."""
    reason: str | None = None
    commit: str | None = None
    landed_as: tuple[str, str] | None = None
    """The id and title in its commit's trailer."""
    earlier: list[Landing] = field(default_factory=list)
    """Its commits before the latest, or before the one that it is working on. Oldest first."""
    reopened_for: str | None = None
    """What its further commit is to change."""
    must_pass: tuple[str, ...] = ()
    """The tests and checks that its further commit is to mend."""
    move: Move | None = None
    """In a sync: the commit that it moves."""
    before_move: Progress | None = None
    """In a sync: what the run knows of that commit."""
    has_stale_tick: bool = False
    """The plan may still call it done, from a commit that has since been taken off the branch."""
    history: list[Attempt] = field(default_factory=list)
    examinations: list[Attempt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0
    wasted_turns: int = 0
    """Turns that were taken ahead, and of which nothing could be used."""
    started_at: float | None = None
    finished_at: float | None = None

    def __post_init__(self) -> None:
        self.begin()

    @property
    def id(self) -> str:
        return self.task.id

    @property
    def kind(self) -> KindRules:
        return KINDS[self.task.kind]

    @property
    def authored(self) -> list[Task]:
        """The members that get a turn."""
        return [member for member in self.members if KINDS[member.kind].has_turn]

    @property
    def earlier_commits(self) -> tuple[str, ...]:
        return tuple(each.commit for each in self.earlier if each.commit)

    @property
    def commits(self) -> tuple[str, ...]:
        """All its commits on the branch, oldest first."""
        return (*self.earlier_commits, self.commit) if self.commit else self.earlier_commits

    @property
    def is_clean_move(self) -> bool:
        """Whether it moves a commit, and no agent has had a turn at that."""
        return self.move is not None and not self.progress.work.turns

    @property
    def awaiting_turn(self) -> list[Task]:
        """The members that have yet to get their turn. A further commit is the work of all at once."""
        had_turn = {id for id, _ in self.progress.work.turns}
        return [] if self.earlier or self.move else [t for t in self.authored if t.id not in had_turn]

    def first_turn(self) -> NextTurn | None:
        if self.earlier:
            return NextTurn("implement")
        if not self.authored:
            return None
        if self.kind.only_phase:
            return NextTurn(self.kind.only_phase)
        if self.kind.tests_whole_run or (self.task.tests == "first" and not self.task.run):
            return NextTurn("tests")
        return NextTurn("implement", member=0)

    def begin(self) -> None:
        if self.move and self.before_move:
            self.progress = self.before_move.for_move(self.move)
        elif turn := self.first_turn():
            self.progress.begin_turn(turn)

    def start_over(self) -> None:
        self.progress = Progress()
        self.begin()
        # Pending units are grouped afresh, and one that has commits must keep its members.
        self.status, self.touched = "active" if self.earlier else "pending", True
        self.reason = self.commit = self.landed_as = self.finished_at = None

    def note(self, *texts: str) -> None:
        self.notes += [text for text in dict.fromkeys(texts) if text not in self.notes]
