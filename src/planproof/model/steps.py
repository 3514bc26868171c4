"""Steps and their outcomes: plain values with no local paths, so that any machine can perform them."""

from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import field

from planproof.model.config import AgentChoice
from planproof.model.exam import Exam
from planproof.model.judgement import Baseline, Finding, GateResult, Lens, Proof, Review, Timing
from planproof.model.plan import Task
from planproof.model.result import Attempt, Phase
from planproof.model.usage import Conversation, Usage
from planproof.model.value import Value

End = Literal["finished", "failed", "timeout", "limited", "unavailable", "refused"]


class Change(Value, frozen=True):
    """Work on a base, without the plan's status marks and the examiner's tests."""

    base: str
    tree: str
    commit: str
    """Has `base` as its parent and `tree` as its tree, and is kept under refs/planproof/."""


class Candidate(Value, frozen=True):
    """A change that the commit hooks have stopped editing."""

    change: Change
    commit: str
    """What lands: the change with its message, signature, status marks and the examiner's tests.

    The base, if there is nothing.
    """


class Move(Value, frozen=True):
    """A commit of the run's branch, which a sync makes again on another base."""

    commit: str
    change: Change | None
    """None if there is nothing left of it to move."""
    message: str
    author: tuple[str, str, str]
    """The name, the email address and the date."""
    members: tuple[Task, ...] = ()
    """The tasks that it carries out. A person's commit has none."""
    is_as_sealed: bool = False
    """Whether it is the very commit that the run made, so that `change` lacks the examiner's tests."""
    mended: tuple[str, ...] = ()
    """The tests that failed before it, and not with it."""


class Feedback(Value, frozen=True):
    """Why the work comes back to the agent."""

    kind: Literal["gates", "review", "person", "conflict", "turn", "tests-wrong", "mistakes", "strength"]
    text: str = ""
    gates: tuple[GateResult, ...] = ()
    findings: tuple[Finding, ...] = ()


class Reply(Value, frozen=True):
    """How a call to an agent ended."""

    end: End
    """`limited`: a rate or usage limit. `unavailable`: a server or network error. `refused`: a bad login, no
    credit or a broken set-up, which only a person can mend. None of these three costs an attempt."""
    text: str = ""
    """The final message, trimmed and masked."""
    error: str = ""
    """Unless finished: the cause, and the mend where one is known."""
    conversation: Conversation | None = None
    usage: Usage = Usage()
    """The usage of this call alone."""
    model: str | None = None
    denials: tuple[str, ...] = ()
    """Tool calls that the agent's own permissions refused."""
    reads: tuple[str, ...] = ()
    """Files it read, relative to the worktree, where its events show them."""
    retry_after: float | None = None
    """Seconds until the limit lifts, where the agent says."""
    limited_model: str | None = None
    """The one model that the limit holds for, if the agent's others may go on."""


class BaseStep(Value, frozen=True, tag=True):
    id: str
    """Unique across runs, and safe as a file or ref name."""


class UnitStep(BaseStep, frozen=True):
    unit: str
    generation: int = field(name="mark")
    """The unit's generation when the step was due. Once that has changed, the outcome is ignored."""


class TakeBaseline(BaseStep, frozen=True):
    commit: str
    evidence_scope: str = field(name="epoch")
    """Cached evidence is reused only within one scope. Each `run` and `retry` begins another."""
    failed_before: tuple[str, ...] | None = None
    """What failed when this commit was last tested. None if it never was."""


class Turn(UnitStep, frozen=True):
    """One turn of the implementer or the examiner, or the task's `Run` command."""

    task: Task
    phase: Phase
    attempt: int
    base: str
    start: Change | None = None
    """The work so far."""
    agent: AgentChoice | None = None
    conversation: Conversation | None = None
    feedback: Feedback | None = None
    frozen: tuple[str, ...] = ()
    """The tests that were proven red."""
    companions: tuple[str, ...] = ()
    """The titles of the other tasks that land in the same commit."""
    exam: Exam | None = None
    """The examiner's tests so far."""
    unanswered: tuple[str, ...] = ()
    """A person's messages that no turn has answered yet. `feedback` may hold the last of them too."""
    ahead_of: tuple[str, ...] = ()
    """The units whose work is in `base`, and has not landed."""


class Rebase(UnitStep, frozen=True):
    """Move unfinished work that was written ahead onto the mend of what it was built on."""

    work: Change | None
    onto: str
    ahead_of: tuple[str, ...]


class Seal(UnitStep, frozen=True):
    """Move work onto `onto`, and make its commit through the repository's hooks."""

    task: Task
    members: tuple[Task, ...]
    work: Change | None
    onto: str
    overridden: str | None = None
    exam: Exam | None = None
    revision: int = 0
    """How many commits the unit has made before this one."""
    move: Move | None = None
    """The commit whose message and author it keeps."""


class Verify(UnitStep, frozen=True):
    """Run the gates."""

    task: Task
    stage: Literal["red", "green"]
    """`red` judges tests that were written before their implementation."""
    change: Change
    commit: str
    """What to check out and run. Differs from the change only by status marks and the examiner's tests."""
    evidence_scope: str = field(name="epoch")
    frozen: Change | None = None
    """The work as it stood when its tests were frozen. Its base may be older than the change's."""
    red: tuple[str, ...] = ()
    """The tests that were proven red then."""
    thorough: bool = False
    """Go on after a cheap gate has failed."""
    failed_at_base: tuple[str, ...] | None = None
    """What failed when the change's base was last tested. None if it never was."""
    strengthened: bool = False
    """The agent was asked to strengthen its tests, so it may have added to frozen ones."""
    exam: Exam | None = None
    reports: tuple[str, ...] = ()
    """What the agent has said of an acceptance task, in which it may name a test that exists."""
    in_scope: tuple[tuple[str, str], ...] = ()
    """Pairs of commits. A file that differs between two is in scope, whatever the task lists."""
    must_pass: tuple[str, ...] = ()
    """The tests and checks that this work is to mend. Failing at the base does not excuse them."""
    rounds: Literal["moved", "unjudged"] | None = None
    """The gates for a commit that has moved cleanly, in place of those of the stage."""


class AskReviewer(UnitStep, frozen=True):
    task: Task
    lens: Lens
    attempt: int
    base: str
    commit: str
    proof: Proof
    report: str = ""
    """The implementer's account, with any dispute."""
    agent: AgentChoice | None = None
    unreadable: str = ""
    """What was wrong with the previous answer."""
    earlier: tuple[Attempt, ...] = ()
    """The turns on this work so far, with what their gates and reviewers found."""
    notes: tuple[str, ...] = ()
    """What else is on record: of this work or, when the whole run is reviewed, of all its tasks."""


class Land(UnitStep, frozen=True):
    candidate: Candidate


class Finish(BaseStep, frozen=True):
    """The final gate: the plan's acceptance commands and the full suite."""

    commit: str
    evidence_scope: str = field(name="epoch")
    known_failing: tuple[str, ...] = ()
    """What failed before the run, or was accepted by a person."""
    partly_tested: tuple[str, ...] = ()
    """The commits on which some packages were not tested, and those after them. Oldest first."""
    checked_at: str = ""
    """The commit before those, with which the checks are compared."""


class TimeSuite(BaseStep, frozen=True):
    base: str
    commit: str


class Wait(BaseStep, frozen=True):
    until: float


Step = TakeBaseline | Turn | Rebase | Seal | Verify | AskReviewer | Land | Finish | TimeSuite | Wait


class BaseOutcome(Value, frozen=True, tag=True):
    pass


class BaselineTaken(BaseOutcome, frozen=True):
    baseline: Baseline


class TurnEnded(BaseOutcome, frozen=True):
    reply: Reply
    work: Change | None = None
    """None when the tree is the base's."""
    stopped: str | None = None
    """The reason for giving up."""
    tests_wrong: str | None = None
    """The reason for going back to red."""
    disputes: tuple[str, ...] = ()
    findings: tuple[str, ...] = ()
    """What a self-check found."""
    notes: tuple[str, ...] = ()
    exam: Exam | None = None
    """The tests that an examiner wrote. `work` then holds them, and nothing else."""
    not_taken: tuple[str, ...] = ()
    """The other files that it changed."""


class Rebased(BaseOutcome, frozen=True):
    work: Change | None = None
    conflict: bool = False


class Sealed(BaseOutcome, frozen=True):
    candidate: Candidate


class SealRefused(BaseOutcome, frozen=True):
    """A hook refused the commit, or the work conflicts with its new base."""

    onto: str
    gate: GateResult
    work: Change | None = None
    conflict: bool = False


class Traced(Value, frozen=True):
    """What fails on the final tree, and began to fail at this commit."""

    commit: str
    failing: tuple[str, ...]


class Verified(BaseOutcome, frozen=True):
    proof: Proof
    traced: tuple[Traced, ...] = ()


class Reviewed(BaseOutcome, frozen=True):
    reply: Reply
    review: Review | None = None
    unreadable: str = ""


class Landed(BaseOutcome, frozen=True):
    pass


class BaseMoved(BaseOutcome, frozen=True):
    tip: str


class Timed(BaseOutcome, frozen=True):
    timing: Timing | None = None
    note: str = ""
    """Why there is no timing."""


class Waited(BaseOutcome, frozen=True):
    pass


Outcome = (
    BaselineTaken
    | TurnEnded
    | Rebased
    | Sealed
    | SealRefused
    | Verified
    | Reviewed
    | Landed
    | BaseMoved
    | Timed
    | Waited
)


class Sink(Protocol):
    """Where a step reports while it runs. Callers mask secrets first."""

    def activity(self, text: str) -> None:
        """One line on what is happening now."""

    def record(self, log: Literal["prompt", "transcript"], text: str) -> None:
        """Append to one of the step's logs."""

    def hide(self, secrets: Sequence[str]) -> None:
        """Mask these values in what was recorded before they were known to be secrets."""
