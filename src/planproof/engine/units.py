"""A unit is what lands as one commit: one task, or a few that belong together."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from planproof.model.judgement import Finding, GateResult, Lens, Proof, Review, having
from planproof.model.plan import Task
from planproof.model.result import Attempt, Phase
from planproof.model.steps import Candidate, Change, Feedback, SealRefused
from planproof.model.usage import Conversation, Usage


@dataclass(frozen=True)
class Todo:
    """The turn that comes next."""

    phase: Phase
    member: int | None = None
    """Which of the unit's authored tasks it is for. None: the unit as a whole."""
    feedback: Feedback | None = None


@dataclass
class Progress:
    """All that `retry` forgets."""

    todo: Todo | None = None
    base: str | None = None
    work: Change | None = None
    """Always on a base that has landed, while a candidate may be on one that is still queued."""
    conversation: Conversation | None = None
    report: str = ""
    turns: Counter[tuple[str, Phase]] = field(default_factory=Counter)
    failures: Counter[Literal["tests", "implement"]] = field(default_factory=Counter)

    red_due: bool = False
    red_shown: bool = False
    """The red tests wait at their checkpoint."""
    frozen: Change | None = None
    red: Proof = field(default_factory=Proof)
    unfreeze_reason: str | None = None
    """Why the agent went back on tests that were proven red."""

    candidate: Candidate | None = None
    sealed_at: int = 0
    refusal: SealRefused | None = None
    proof: Proof | None = None
    last_proof: Proof = field(default_factory=Proof)
    """Stays for display while the next attempt is under way."""

    polished: set[Literal["selfcheck", "smell", "lessons"]] = field(default_factory=set)
    polishing: bool = False
    """The turn in hand tidies work that was already approved."""
    approved: set[str] = field(default_factory=set)
    """The kinds of question that a person has answered for this work."""
    judged: set[str] = field(default_factory=set)
    """The flags that a person or a reviewer has let pass for this work."""
    reviews: dict[Lens, Review] = field(default_factory=dict)
    flags_reviewed: set[str] = field(default_factory=set)
    asked: Counter[Lens] = field(default_factory=Counter)
    unreadable: dict[Lens, list[str]] = field(default_factory=dict)
    inline_instead: bool = False

    follow_ups: list[Finding] = field(default_factory=list)
    selfcheck: list[str] = field(default_factory=list)
    overridden: str | None = None

    @property
    def gates(self) -> tuple[GateResult, ...]:
        """The latest gates, with the one that the lifecycle itself keeps."""
        gates = self.last_proof.gates
        if self.unfreeze_reason and gates:
            detail = f"the agent changed its tests after they were proven red: {self.unfreeze_reason}"
            return (*gates, GateResult("back-to-red", "flag", detail))
        return gates

    @property
    def disproven(self) -> bool:
        return bool(self.proof and having("fail", self.proof.gates)) and not self.overridden

    @property
    def open_flags(self) -> tuple[GateResult, ...]:
        return tuple(gate for gate in having("flag", self.gates) if flag_key(gate) not in self.judged)

    def unseal(self) -> None:
        self.candidate = self.refusal = self.proof = None


def flag_key(gate: GateResult) -> str:
    """Leaves out line numbers, which a clean rebase may move."""
    return repr((gate.name, [(finding.file, finding.text) for finding in gate.findings] or gate.detail))


@dataclass(eq=False)
class Unit:
    members: tuple[Task, ...]
    task: Task
    """The members as one task."""
    progress: Progress
    status: Literal["pending", "active", "done", "failed", "skipped"] = "pending"
    generation: int = 0
    """The entry at which its course last changed. Step ids hold it, so older steps are no longer due."""
    version: int = 0
    """Changes whenever anything to show does."""
    touched: bool = False
    """The journal knows better than the plan's files whether it is pending."""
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

    @classmethod
    def of(cls, members: tuple[Task, ...], task: Task) -> "Unit":
        unit = cls(members, task, Progress())
        unit.progress.todo = unit.first_turn()
        return unit

    @property
    def id(self) -> str:
        return self.task.id

    @property
    def authored(self) -> list[Task]:
        """The members that get a turn."""
        return [member for member in self.members if member.kind not in ("check", "manual")]

    def first_turn(self) -> Todo | None:
        if not self.authored:
            return None
        if self.task.kind == "setup":
            return Todo("setup")
        if self.task.kind == "acceptance" or (self.task.tests == "first" and not self.task.run):
            return Todo("tests")
        return Todo("implement", member=0)

    def start_over(self) -> None:
        self.progress = Progress(self.first_turn())
        self.status, self.touched = "pending", True
        self.reason = self.commit = self.landed_as = self.finished_at = None

    def note(self, *texts: str) -> None:
        self.notes += [text for text in dict.fromkeys(texts) if text not in self.notes]
