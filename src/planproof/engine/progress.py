"""What is known of a unit's work, in five parts. `lifecycle.Progress` holds them together."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from planproof.model.exam import Exam, ExamRun, ExamTest
from planproof.model.judgement import Finding, GateResult, Lens, Proof, Review, having
from planproof.model.result import Phase, QuestionKind
from planproof.model.steps import Candidate, Change, Feedback, SealRefused
from planproof.model.usage import Conversation


@dataclass(frozen=True)
class NextTurn:
    phase: Phase
    member: int | None = None
    """Which of the unit's authored tasks it is for. None: the unit as a whole."""
    feedback: Feedback | None = None


@dataclass(frozen=True)
class ThinWork:
    """Proven work as it stood before the turn that strengthens its tests."""

    change: Change
    report: str
    flagged: frozenset[str]
    """The gates that had flagged it."""


@dataclass
class WorkProgress:
    next_turn: NextTurn | None = None
    base: str | None = None
    change: Change | None = None
    """On a base that has landed, unless it was written ahead. A candidate may be on one that is queued."""
    conversation: Conversation | None = None
    report: str = ""
    turns: Counter[tuple[str, Phase]] = field(default_factory=Counter)
    failures: Counter[Literal["tests", "implement"]] = field(default_factory=Counter)
    extra_turns: set[Literal["selfcheck", "lessons", "tidy", "strengthen", "lint"]] = field(
        default_factory=set
    )
    thin_work: ThinWork | None = None
    """What stands if strengthening the tests breaks something. None once that is known."""
    tidying: bool = False
    """Whether this turn tidies work that was already approved, so that the approvals stay."""
    selfcheck: list[str] = field(default_factory=list)
    is_unjudged: bool = False
    """Whether a sync found it on the branch with no proof on record, as it finds a person's commit."""


@dataclass
class TestsFirstProgress:
    unchecked: bool = False
    """Whether tests were written that have not yet been run to see them fail."""
    red: tuple[str, ...] = ()
    frozen: Change | None = None
    """The work as it stood when its tests were seen to fail."""
    unfreeze_reason: str | None = None


@dataclass
class ExamProgress:
    calls: int = 0
    conversation: Conversation | None = None
    feedback: Feedback | None = None
    draft: Exam | None = None
    """What the examiner last wrote, which it finds in place if it is called again."""
    is_written: bool = False
    """Whether the examiner has given its answer, be that tests or none."""
    tests: Exam | None = None
    why_none: str | None = None
    latest: ExamRun = field(default_factory=ExamRun)
    has_passed: bool = False
    """Whether a candidate with these very tests has passed, so that no later failure is their fault."""
    suspected: tuple[GateResult, ...] = ()
    """Failures that may be the tests' fault. While there are any, the work is judged without the tests."""
    unusable: tuple[ExamTest, ...] = ()
    """The tests that those failures point at, if any."""
    shown: set[ExamTest] = field(default_factory=set)
    """The failing tests that the implementer has had a turn to answer."""
    disputed: set[ExamTest] = field(default_factory=set)

    @property
    def in_force(self) -> Exam | None:
        """The tests that go into the candidate."""
        return None if self.suspected else self.tests

    def try_disputed_again(self) -> None:
        """Put the disputed tests back, as other work may pass them. One whose file is withheld cannot be."""
        if self.tests and self.tests.disputed:
            gone = (test for test in self.tests.disputed if ExamTest(test.file) in self.tests.withheld)
            self.tests, self.has_passed = replace(self.tests, disputed=tuple(gone)), False


@dataclass
class ProofProgress:
    candidate: Candidate | None = None
    sealed_at: int = 0
    refusal: SealRefused | None = None
    current: Proof | None = None
    """The candidate's proof."""
    latest: Proof = field(default_factory=Proof)
    """Stays for display while the next attempt is under way."""
    overridden: str | None = None
    accepted: frozenset[str] | None = None
    """If it was overridden before a sync: the failures and flags that it had then, and may have again."""

    @property
    def failed(self) -> bool:
        return bool(self.current and having("fail", self.current.gates)) and not self.overridden


@dataclass
class ReviewProgress:
    approvals: set[QuestionKind] = field(default_factory=set)
    passed_flags: set[str] = field(default_factory=set)
    """The flags that a person or a reviewer has let pass."""
    reviews: dict[Lens, Review] = field(default_factory=dict)
    reviewed_flags: set[str] = field(default_factory=set)
    asked: Counter[Lens] = field(default_factory=Counter)
    unreadable: dict[Lens, list[str]] = field(default_factory=dict)
    parallel_failed: bool = False
    follow_ups: list[Finding] = field(default_factory=list)


def flag_key(gate: GateResult) -> str:
    """Identify a flag without its line numbers, which a clean rebase may move."""
    return repr((gate.name, [(finding.file, finding.text) for finding in gate.findings] or gate.detail))


def doubts_of(proof: Proof) -> frozenset[str]:
    """Identify each of a proof's failures and flags."""
    return frozenset(flag_key(gate) for gate in proof.gates if gate.result in ("fail", "flag"))
