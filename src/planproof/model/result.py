"""Where a run stands: what the API returns, views show and formats write back."""

from typing import Literal

from msgspec.structs import replace

from planproof.model.judgement import Baseline, Finding, GateResult, Review, Timing
from planproof.model.plan import Status
from planproof.model.usage import Usage
from planproof.model.value import Value

Phase = Literal["tests", "implement", "selfcheck", "review", "setup", "lessons", "examine"]
Stage = Literal[
    "tests", "red", "implement", "selfcheck", "setup", "lessons", "examine", "gates", "review", "landing"
]
QuestionKind = Literal["plan", "tests", "complete", "setup", "flag", "review", "manual", "preflight"]
RunState = Literal["running", "done", "failed", "paused", "unfinished"]


class Question(Value, frozen=True):
    """Something that only a person can answer."""

    kind: QuestionKind
    """`tests`, `complete` and `setup` are checkpoints. `review`: a block, or no readable verdict."""
    text: str
    token: str
    """Names exactly what is shown. An approval that carries another token is void."""


class Attempt(Value, frozen=True):
    """One agent turn, and what became of its work."""

    step: str
    """Names the turn's logs."""
    phase: Phase
    number: int
    started_at: float
    finished_at: float
    base: str | None = None
    work: str | None = None
    """A commit on `base`, kept under refs/planproof/, that holds the work as this turn left it."""
    agent: str | None = None
    model: str | None = None
    """As the agent reported it."""
    usage: Usage = Usage()
    report: str = ""
    """The agent's own account. Untrusted."""
    gates: tuple[GateResult, ...] = ()
    reviews: tuple[Review, ...] = ()
    rejected: str | None = None
    """Why this attempt was sent back."""
    round: int = 1
    """Goes up each time that the task is started afresh, when `number` begins again."""


class Revision(Value, frozen=True):
    """What a person asked for with `revise`, and the agent's answer."""

    messages: tuple[str, ...]
    """Several, if more were sent before the agent had answered."""
    base: str | None = None
    candidate: str | None = None
    """A commit on `base` with the work that the person had before them."""
    reply: str | None = None
    """None until the agent has finished a turn on it. Untrusted."""


class CriterionResult(Value, frozen=True):
    text: str
    result: Literal["pass", "unchecked"]
    tests: tuple[str, ...] = ()
    """The ids of the examiner's tests that prove it, or the commands that do."""


class TaskResult(Value, frozen=True):
    id: str
    title: str
    status: Status
    commit: str | None = None
    """None also for a task that was done before this run, changed nothing, or ran dry."""
    attempts: int = 0
    reason: str | None = None
    gates: tuple[GateResult, ...] = ()
    depends_on: tuple[str, ...] = ()
    lands_with: tuple[str, ...] = ()
    """The other tasks of the same commit. The first of them all carries the history and the usage."""
    stage: Stage | None = None
    """What is happening now, while it is `running`."""
    question: Question | None = None
    base: str | None = None
    candidate: str | None = None
    """A commit on `base` with the latest work: what a question is about, or what landed."""
    red_to_green: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    reviews: tuple[Review, ...] = ()
    follow_ups: tuple[Finding, ...] = ()
    selfcheck: tuple[str, ...] = ()
    """What the self-check turn found."""
    notes: tuple[str, ...] = ()
    overridden: str | None = None
    """The reason given by the person who accepted it against the gates."""
    history: tuple[Attempt, ...] = ()
    """Every turn, also those from before a `retry`."""
    usage: Usage = Usage()
    """Reviews included."""
    started_at: float | None = None
    finished_at: float | None = None
    criteria: tuple[CriterionResult, ...] = ()
    examinations: tuple[Attempt, ...] = ()
    """The examiner's turns, which are not in `history`."""
    commits: tuple[str, ...] = ()
    """All its commits, oldest first. While a further one is being made, `commit` is None and these stay."""
    text: str = ""
    """What the plan says under the title."""
    token: str = ""
    """Names the work as it is shown here. A decision that carries it is void once that has changed."""
    revision: Revision | None = None
    """The latest request for changes, until a person approves the work or it is started afresh."""
    wasted_turns: int = 0
    """Turns that were taken ahead, and of which nothing could be used."""
    is_feedback: bool = False
    """Whether it is a follow-up task from the pull request, which the plan's files do not have."""


class Work(Value, frozen=True):
    """An agent step that is handed to the caller in hosted mode."""

    id: str
    task: str
    phase: Phase
    worktree: str
    prompt: str


class ModelCost(Value, frozen=True):
    model: str
    usage: Usage
    landed: int
    """Tasks whose last attempt was this model's."""


class RunResult(Value, frozen=True):
    plan: str
    format: str
    title: str
    branch: str
    state: RunState
    """`unfinished`: nothing is running and nobody is needed; `run` goes on."""
    tasks: tuple[TaskResult, ...]
    own_tasks: tuple[TaskResult, ...] = ()
    """The workflow's `setup` and `acceptance` work."""
    selected: tuple[str, ...] = ()
    """The tasks that the latest `run` was asked for."""
    reason: str | None = None
    """Why the run as a whole failed or paused."""
    question: Question | None = None
    """The plan's approval, while it is wanted."""
    base: str | None = None
    tip: str | None = None
    on_current_branch: bool = False
    dry_run: bool = False
    baseline: Baseline | None = None
    final_gates: tuple[GateResult, ...] = ()
    timing: Timing | None = None
    notes: tuple[str, ...] = ()
    usage: Usage = Usage()
    costs: tuple[ModelCost, ...] = ()
    seconds: float = 0
    """Time spent working, over all resumes."""
    limited_until: float | None = None
    """When the wait for a rate or usage limit ends."""
    worktree: str | None = None
    """A worktree that was left for the user, holding the last attempt."""
    work: Work | None = None
    flags: tuple[str, ...] = ()
    """The flags that the command to go on with should repeat."""
    hosted: bool = False
    """That command is `next`, not `run`."""
    branch_moved: bool = False
    """Somebody has moved the branch since the run, so `tip` is not proven."""
    base_moved: str | None = None
    """The base branch, if it has moved so that a sync is needed."""
    sync: "RunResult | None" = None
    """Where a sync stands that has begun, and has not moved the branch."""
    onto: str | None = None
    """Set in the result of a sync, whose tasks are the commits to move: their new base."""
    limit_reason: str | None = None
    """What the agent said of the limit that holds the run up. Untrusted."""

    @property
    def all_tasks(self) -> tuple[TaskResult, ...]:
        return (*self.tasks, *self.own_tasks)

    def without_feedback(self) -> "RunResult":
        """Return the result for the plan's format, which knows nothing of follow-up tasks."""
        return replace(self, tasks=tuple(task for task in self.tasks if not task.is_feedback))

    @property
    def exit_code(self) -> int:
        if self.work:
            return 0
        return {"done": 0, "failed": 1}.get(self.state, 3)


class Observer:
    """Hears of a run's progress. Does nothing itself: a view overrides what it shows."""

    def changed(self, result: RunResult) -> None:
        """Called after each event. A task that has not changed is the very same object as the last time."""

    def activity(self, task: str | None, text: str) -> None:
        """What is being done for a task, or for the run, right now. Called from any thread."""
