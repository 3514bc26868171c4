"""The stages of a unit, the moves between them, and what each way back forgets.

                   ┌────── EXAMINING ◄──────┐  once, if the task is examined
                   ▼                        │
    WRITING ──► SEALING ──► VERIFYING ──► PROVEN ──► reviewers and people agree, and it lands
     │  ▲          │            │           │
     │  │          └► REJECTED ◄┘           │
     │  ├───────────────┴───────────────────┘  another turn
     ▼  │
    CHECKING_RED (tests first), back by way of SHOWING_RED if there is a checkpoint

Only this module sets a stage. `transitions/` picks the move that an event calls for, and `scheduling/`
names the step that each stage needs. A stage counts while the unit's status is pending or active.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from msgspec.structs import replace

from planproof.engine.progress import (
    ExamProgress,
    NextTurn,
    ProofProgress,
    ReviewProgress,
    TestsFirstProgress,
    WorkProgress,
    doubts_of,
    flag_key,
)
from planproof.model.display import trimmed
from planproof.model.exam import Exam
from planproof.model.judgement import EXAMINER_GATE, STRENGTH_GATE, GateResult, Proof, having
from planproof.model.result import Revision
from planproof.model.steps import Candidate, Change, Move, Reply, SealRefused

if TYPE_CHECKING:
    from planproof.engine.units import Unit


class UnitStage(Enum):
    WRITING = auto()  # the agent takes `work.next_turn`
    CHECKING_RED = auto()  # tests that were written first are run, and must fail
    SHOWING_RED = auto()  # those tests wait for a person's approval
    SEALING = auto()  # the work is committed at the end of the landing queue, which makes a candidate
    VERIFYING = auto()  # the gates run on the candidate
    REJECTED = auto()  # sealing or a gate failed, which counts once the base has landed
    PROVEN = auto()  # the gates let it pass
    EXAMINING = auto()  # the examiner writes tests, which are then sealed with the work


@dataclass
class AheadProgress:
    """What is known of work that began on candidates which had not landed."""

    went: bool = False
    """Whether this work began so."""
    of: dict["Unit", "Progress"] = field(default_factory=dict)
    """The units that it is built on and that have yet to land, each with the work that it had then."""
    turn_begun_in: int | None = None
    """The generation in which the latest turn began."""
    failure: str | None = None
    """Why the unit fails, provided that what it is built on lands as it was."""


@dataclass
class Progress:
    """A unit's stage and all that is known of its work. `retry` forgets the whole of it."""

    stage: UnitStage = UnitStage.SEALING  # where a unit with no turn begins
    work: WorkProgress = field(default_factory=WorkProgress)
    tests_first: TestsFirstProgress = field(default_factory=TestsFirstProgress)
    exam: ExamProgress = field(default_factory=ExamProgress)
    proof: ProofProgress = field(default_factory=ProofProgress)
    review: ReviewProgress = field(default_factory=ReviewProgress)
    ahead: AheadProgress = field(default_factory=AheadProgress)
    revision: Revision | None = None

    @property
    def unanswered(self) -> tuple[str, ...]:
        """A person's messages that the agent has yet to answer."""
        return self.revision.messages if self.revision and self.revision.reply is None else ()

    @property
    def shown(self) -> tuple[str | None, str | None]:
        """The base and the commit of the latest work, as a person is shown it."""
        candidate = None if self.work.next_turn else self.proof.candidate
        change = candidate.change if candidate else self.work.change
        if candidate and self.exam.tests:
            return candidate.change.base, candidate.commit  # only that has the examiner's tests
        return (change.base, change.commit) if change else (None, None)

    @property
    def gates(self) -> tuple[GateResult, ...]:
        """The latest gates, with a flag for frozen tests that changed, and why an examiner gave none."""
        gates, reason = self.proof.latest.gates, self.tests_first.unfreeze_reason
        if self.exam.why_none and gates:
            others = (gate for gate in gates if gate.name != EXAMINER_GATE)
            gates = (*others, GateResult(EXAMINER_GATE, "unchecked", self.exam.why_none))
        if reason and gates:
            detail = f"the agent changed its tests after they were proven red: {reason}"
            return (*gates, GateResult("back-to-red", "flag", detail))
        return gates

    @property
    def open_flags(self) -> tuple[GateResult, ...]:
        flags = having("flag", self.gates)
        return tuple(gate for gate in flags if flag_key(gate) not in self.review.passed_flags)

    @property
    def is_with_an_agent(self) -> bool:
        """Whether a turn is due: the implementer's or the examiner's."""
        return self.stage in (UnitStage.WRITING, UnitStage.EXAMINING)

    @property
    def is_proven(self) -> bool:
        """Whether the gates have passed the work. A tests turn that changed nothing leaves that so."""
        if self.stage is UnitStage.CHECKING_RED:
            return self.proof.current is not None
        return self.stage is UnitStage.PROVEN

    @property
    def rejected_on(self) -> str | None:
        """The base on which it was rejected."""
        if self.stage is not UnitStage.REJECTED:
            return None
        candidate, refusal = self.proof.candidate, self.proof.refusal
        return refusal.onto if refusal else candidate.change.base if candidate else None

    @property
    def judged_on(self) -> str | None:
        """The base on which the work was last seen, by an agent or by the gates."""
        candidate = None if self.work.next_turn else self.proof.candidate
        return candidate.change.base if candidate else self.work.base

    @property
    def has_empty_candidate(self) -> bool:
        candidate = self.proof.candidate
        return candidate is not None and candidate.change.commit == candidate.change.base

    # Syncs

    def for_move(self, move: Move) -> "Progress":
        """Return the progress with which this landed work starts in a sync. What was let pass stays so."""
        moved, is_unjudged = Progress(), self.work.is_unjudged or not move.is_as_sealed
        moved.work = WorkProgress(change=move.change, report=self.work.report, is_unjudged=is_unjudged)
        moved.exam = deepcopy(self.exam) if move.is_as_sealed else ExamProgress(why_none=self.exam.why_none)
        moved.review = ReviewProgress({"complete", "setup"}, set(self.review.passed_flags))
        if self.proof.overridden:
            moved.proof.overridden, moved.proof.accepted = self.proof.overridden, doubts_of(self.proof.latest)
        return moved

    def take_moved(self, moved: "Progress") -> None:
        """Take the commit that a sync has made of this landed work, and the proof of it."""
        assert moved.proof.candidate
        before, passed = self.proof, self.review.passed_flags | moved.review.passed_flags
        self.proof, self.exam, self.work.is_unjudged = moved.proof, moved.exam, moved.work.is_unjudged
        self.work.change = None if moved.has_empty_candidate else moved.proof.candidate.change
        self.proof.overridden, self.proof.accepted = moved.proof.overridden or before.overridden, None
        if moved.work.turns:
            moved.review.follow_ups[:0] = self.review.follow_ups
            self.review = moved.review
        elif self.work.change:  # the same tests of the same code, whose strength was not measured again
            strength = (gate for gate in before.latest.gates if gate.name == STRENGTH_GATE)
            gates = (*self.proof.latest.gates, *strength)
            self.proof.latest = self.proof.current = replace(self.proof.latest, gates=gates)
        self.review.passed_flags = passed

    # Moves

    def begin_turn(self, turn: NextTurn) -> None:
        self.stage, self.work.next_turn = UnitStage.WRITING, turn
        if self.exam.suspected:  # the candidate lacks the examiner's tests
            self.exam.suspected = ()
            self.drop_candidate()

    def end_turn(self) -> None:
        """Go on from wherever the turn has left the proof."""
        self.work.next_turn = None
        if self.tests_first.unchecked:
            self.stage = UnitStage.CHECKING_RED
        elif self.proof.current:
            self.stage = UnitStage.PROVEN
        else:
            self.stage = UnitStage.VERIFYING if self.proof.candidate else UnitStage.SEALING

    def begin_exam(self) -> None:
        self.stage, self.exam.is_written, self.exam.tests = UnitStage.EXAMINING, False, None

    def end_exam(self, tests: Exam | None) -> None:
        self.exam.is_written, self.exam.tests, self.exam.has_passed = True, tests, False
        self.end_turn()
        if tests:
            self.drop_candidate()

    def ask_for_changes(self, message: str) -> None:
        """Note a person's message, after any that the agent has not answered."""
        if self.revision and self.unanswered:
            self.revision = replace(self.revision, messages=(*self.unanswered, message))
        else:
            self.revision = Revision((message,), *self.shown)

    def answer(self, reply: Reply) -> None:
        """Take a turn's reply as the answer to those messages, unless the turn was cut short."""
        if self.revision and self.unanswered and reply.end == "finished":
            self.revision = replace(self.revision, reply=trimmed(reply.text))

    def check_red(self) -> None:
        self.stage, self.tests_first.unchecked = UnitStage.CHECKING_RED, True

    def show_red(self) -> None:
        self.stage = UnitStage.SHOWING_RED

    def approve_red(self) -> None:
        self.stage = UnitStage.WRITING

    def sealed(self, candidate: Candidate, at: int) -> None:
        self.drop_candidate()
        self.stage, self.proof.candidate, self.proof.sealed_at = UnitStage.VERIFYING, candidate, at

    def seal_refused(self, refusal: SealRefused) -> None:
        self.drop_candidate()
        self.stage, self.proof.refusal = UnitStage.REJECTED, refusal

    def verified(self, proof: Proof) -> None:
        self.proof.current = self.proof.latest = proof
        if self.proof.accepted is not None and not doubts_of(proof) <= self.proof.accepted:
            self.proof.overridden = self.proof.accepted = None
        self.stage = UnitStage.REJECTED if self.proof.failed else UnitStage.PROVEN

    def override(self, reason: str) -> None:
        """Seal failed work again, to land whatever the gates say, but with no failing examiner's test."""
        self.drop_candidate()
        self.proof.accepted = None
        if self.exam.tests and (self.exam.latest.failing or not self.exam.has_passed):
            self.exam.tests, self.exam.why_none = (
                None,
                "a person accepted the work without the examiner's tests",
            )
        self.stage, self.proof.overridden, self.tests_first.unchecked = UnitStage.SEALING, reason, False

    # Resets

    def drop_candidate(self) -> None:
        self.proof.candidate = self.proof.refusal = self.proof.current = None
        if self.stage in (UnitStage.VERIFYING, UnitStage.REJECTED, UnitStage.PROVEN):
            self.stage = UnitStage.SEALING

    def replace_change(self, change: Change | None) -> None:
        """Take a turn's work. A proof, approvals and reviews hold for one tree only."""
        differs = (change and change.tree) != (self.work.change and self.work.change.tree)
        self.work.change = change
        if differs or self.proof.failed or self.proof.refusal:
            self.drop_candidate()
        if differs:
            self.exam.try_disputed_again()
        if differs and not self.work.tidying:
            self.review.approvals.clear()
            self.review.passed_flags.clear()
            self.reset_reviews()

    def reset_reviews(self) -> None:
        self.review.reviews.clear()
        self.review.unreadable.clear()

    def reset_for_unseen_flag(self) -> None:
        self.review.reviews.clear()

    def reset_for_refused_seal(self) -> None:
        self.drop_candidate()
        self.review.approvals.clear()
        self.review.passed_flags.clear()
        self.review.reviews.clear()

    def reset_for_new_requirements(self) -> None:
        self.drop_candidate()
        self.review.approvals.clear()

    def reset_for_revision(self) -> None:
        self.tests_first.unchecked = self.work.tidying = False
        self.proof.overridden = self.work.thin_work = self.ahead.failure = None
        self.work.failures.clear()
        self.review.approvals.clear()
        self.reset_reviews()
