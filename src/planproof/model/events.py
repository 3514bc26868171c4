"""What the journal stores. A run's state is these, folded in order."""

from typing import Literal

from planproof.model.rules import Rules
from planproof.model.steps import Move, Outcome, Step
from planproof.model.usage import Usage
from planproof.model.value import Value

Decision = Literal["approve", "revise", "skip", "retry", "accept", "stop"]


class Trailer(Value, frozen=True):
    """A task that git says has landed."""

    id: str
    title: str
    commit: str
    overridden: str | None = None
    digest: str = ""
    """What the plan and the task said. Release 0.1.0 wrote none."""
    revision: int = 0
    """How many commits the task had made before this one."""
    earlier: tuple[tuple[str, str | None], ...] = ()
    """Those commits, as far as they were read too, each with the reason for which it was overridden."""


class Landings(Value, frozen=True):
    """How the branch differs from what the run knows of it."""

    found: tuple[tuple[str, Trailer], ...] = ()
    """Each task that has landed without the run's knowledge, or as another commit."""
    lost: tuple[str, ...] = ()
    """The tasks whose work is no longer there."""
    withdrawn: tuple[tuple[str, str], ...] = ()
    """Each task that has lost only further commits, and the last of its commits that is left."""
    earlier: tuple[tuple[str, str], ...] = ()
    """The old and the new id of each rewritten commit that is not its task's latest."""


class Selection(Value, frozen=True):
    only: tuple[str, ...] = ()
    start: str | None = None
    wrap_up: bool = True
    """Whether the final gate and the timing are asked for too."""


class Base(Value, frozen=True):
    """What a run's commits stand on."""

    name: str
    """A branch, or else the commit."""
    commit: str


class BaseEvent(Value, frozen=True, tag=True):
    pass


class Pinned(BaseEvent, frozen=True):
    rules: Rules
    new_ids: tuple[tuple[str, str], ...] | None = None
    """The old and the new id of each task that is still the same. None: match them as release 0.1.0 did."""
    checkout: str | None = None
    """The linked worktree that the run belongs to: empty for the main one, None if that was not recorded."""


class Opened(BaseEvent, frozen=True):
    """A runner has started or resumed the run. Whatever an earlier one was doing is over."""

    nonce: str
    """Makes step ids unique, should the journal be deleted and begun again."""
    tip: str
    trailers: tuple[Trailer, ...] = ()
    selection: Selection = Selection()
    notes: tuple[str, ...] = ()
    landings: Landings | None = None
    """None: match `trailers` as release 0.1.0 did."""
    base: Base | None = None
    """Given while the run has no commits."""


class BranchMoved(BaseEvent, frozen=True):
    """Somebody else has moved the run's branch."""

    tip: str
    landings: Landings


class Forgotten(BaseEvent, frozen=True):
    """All that came before no longer counts, as when a dry run starts over."""


class Started(BaseEvent, frozen=True):
    step: Step


class Finished(BaseEvent, frozen=True):
    step: str
    outcome: Outcome


class Dropped(BaseEvent, frozen=True):
    """A step ended with no outcome: it was cancelled, or its worker was lost."""

    step: str


class Decided(BaseEvent, frozen=True):
    decision: Decision
    task: str | None = None
    message: str = ""
    token: str = ""
    """The token of the question that an approval answers."""
    reopens: bool = False
    """Whether `revise` applies to a task that has landed. Release 0.1.0 ignored it there."""
    seen: str = ""
    """The token of the task as it was shown to whoever decided. Empty if they were shown nothing."""


class Halted(BaseEvent, frozen=True):
    """The run cannot go on until a person has mended something."""

    cause: str
    mend: str = ""


class Kept(BaseEvent, frozen=True):
    """A worktree was handed over to the user."""

    worktree: str


class Rewritten(BaseEvent, frozen=True):
    """An agent has rewritten the plan. Once that version is pinned, the failed tasks start afresh."""


class Spent(BaseEvent, frozen=True):
    """An agent was called for the plan itself, and not for one of its tasks."""

    model: str
    usage: Usage
    seconds: float


class SyncOpened(BaseEvent, frozen=True):
    """A runner has started or resumed moving the run's commits onto a base."""

    rules: Rules
    """Its plan has a task for each move."""
    base: Base
    moves: tuple[Move, ...]
    notes: tuple[str, ...] = ()


SyncStep = Started | Finished | Dropped | Halted


class InSync(BaseEvent, frozen=True):
    """An event of the sync, which leaves the run as it is."""

    event: SyncStep


class SyncEnded(BaseEvent, frozen=True):
    moved: bool
    """Whether the branch has moved to the sync's commits."""


Event = (
    Pinned
    | Opened
    | BranchMoved
    | Forgotten
    | Started
    | Finished
    | Dropped
    | Decided
    | Halted
    | Kept
    | Rewritten
    | Spent
    | SyncOpened
    | InSync
    | SyncEnded
)


class Entry(Value, frozen=True):
    number: int
    at: float
    event: Event
