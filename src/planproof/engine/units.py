"""A unit is what lands as one commit: one task, or a few that belong together."""

from dataclasses import dataclass, field
from typing import Literal

from planproof.engine.lifecycle import Progress
from planproof.engine.progress import NextTurn
from planproof.engine.task_kinds import KINDS, KindRules
from planproof.model.plan import Task
from planproof.model.result import Attempt
from planproof.model.usage import Usage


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
    history: list[Attempt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0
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

    def first_turn(self) -> NextTurn | None:
        if not self.authored:
            return None
        if self.kind.only_phase:
            return NextTurn(self.kind.only_phase)
        if self.kind.tests_whole_run or (self.task.tests == "first" and not self.task.run):
            return NextTurn("tests")
        return NextTurn("implement", member=0)

    def begin(self) -> None:
        if turn := self.first_turn():
            self.progress.begin_turn(turn)

    def start_over(self) -> None:
        self.progress = Progress()
        self.begin()
        self.status, self.touched = "pending", True
        self.reason = self.commit = self.landed_as = self.finished_at = None

    def note(self, *texts: str) -> None:
        self.notes += [text for text in dict.fromkeys(texts) if text not in self.notes]
