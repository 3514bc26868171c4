"""A plan as understood, whatever format it was written in. Paths are relative to the repository."""

from typing import Literal

from msgspec.structs import replace

from planproof.model.policy import Checkpoints, Policy, ReviewMode, TestsMode
from planproof.model.value import Value

Status = Literal["pending", "running", "waiting", "done", "failed", "blocked", "skipped"]

TaskKind = Literal["change", "red", "check", "manual", "setup", "acceptance"]
"""What a task is for.

change: ordinary work. red: writes failing tests, and lands together with the task that makes them pass.
check: changes nothing; its `verify` commands run (with none, the suite and checks), and no agent does.
manual: only a person can do it. setup and acceptance: a workflow's own work before and after the plan's
tasks; they may change nothing, and are not listed among the tasks.
"""


class Check(Value, frozen=True):
    """A command from a plan, with the result that the plan expects of it."""

    command: str
    expect: Literal["success", "failure", "nothing"] = "success"
    """`nothing` is a search that passes by printing nothing, with exit 0 or 1."""
    output: str | None = None
    """Text that the output must hold, where the plan gives it literally."""
    line: int | None = None


class Remark(Value, frozen=True):
    """Something said about a place in a plan's files."""

    text: str
    line: int | None = None
    path: str | None = None
    """None: the plan file itself."""
    mend: str = ""


class Criterion(Value, frozen=True):
    """An item of a task's acceptance list, or else of the lists in its text."""

    text: str
    task: str = ""
    """Its task's title, which tells equal criteria apart when several tasks land in one commit."""
    checks: tuple[Check, ...] = ()
    """Those of the task's commands that it names, if it asks for nothing but their results."""


class Task(Value, frozen=True):
    id: str
    title: str
    text: str = ""
    """All that the plan says under the title, with status marks normalised so that ticks change nothing."""
    line: int | None = None
    status: Status = "pending"
    """As the plan's files record it."""
    kind: TaskKind = "change"
    phase: str | None = None
    """The group that `--batch phase` lands as one commit."""
    depends_on: tuple[str, ...] = ()
    """Tasks of this plan that must succeed first."""
    after: tuple[str, ...] = ()
    """Tasks of this plan that go first, and need not succeed."""
    needs: tuple[str, ...] = ()
    """Dependencies outside this plan. The format's preconditions see to them."""
    files: tuple[str, ...] | None = None
    """The scope: paths, folders or globs. None: unscoped."""
    files_complete: bool = True
    """False when the list is partly prose, so that straying from it flags and cannot fail."""
    hints: tuple[str, ...] = ()
    """Paths that the prose names. Never scope; reported when the change leaves them untouched."""
    changes_tests: tuple[str, ...] = ()
    """Existing test files or ids that the task may change or remove."""
    verify: tuple[Check, ...] = ()
    criteria: tuple[Remark, ...] = ()
    """Done criteria that no machine can check. They go to the reviewer and are shown as unchecked."""
    types_cover: tuple[str, ...] = ()
    """Files that the project's type checker must cover."""
    run: str | None = None
    """A command that makes the change, instead of an agent."""
    tests: TestsMode | None = None
    checkpoints: Checkpoints | None = None
    review: ReviewMode | None = None
    commit: str | None = None
    """The commit's message: a subject, and perhaps a body after a blank line."""
    model: str | None = None
    may_change_nothing: bool = False
    """Whether its text may ask only for a check, so that an empty change is flagged and does not fail."""

    examine: bool | None = None
    listed_criteria: tuple[Criterion, ...] = ()
    """Unless its format gives them, read from its text when a run's rules are resolved."""
    obstacle: str | None = None
    """What the preflight found in its way. A person is asked before its first turn."""
    feedback: str | None = None
    """The review thread or the check that a follow-up task is for. The plan's files have no such task."""

    @property
    def listed(self) -> bool:
        """Whether it is one of the plan's tasks, rather than a workflow's own."""
        return self.kind not in ("setup", "acceptance")


class RecordedTiming(Value, frozen=True):
    """How long the suite took before the plan, as its planner measured it."""

    median: float
    noise: float
    """Seconds within which a difference means nothing."""
    runs: int
    same_machine: bool = True


class Plan(Value, frozen=True):
    path: str
    """Relative to the repository, or absolute for a plan outside it."""
    format: str
    name: str
    """A short slug, safe in a branch name."""
    digest: str
    """A hash of all that approval covers: the plan's content, status marks aside."""
    tasks: tuple[Task, ...]
    title: str = ""
    context: str = ""
    """Text for every task: the preamble, shared constraints, and sibling spec and design files."""
    policy: Policy = Policy()
    branch: str | None = None
    """Where the plan itself says to land. Otherwise `planproof/<name>`."""
    setup: tuple[str, ...] = ()
    """The plan's own commands to install dependencies. They replace the project's."""
    acceptance: tuple[Check, ...] = ()
    """Must hold on the final tree."""
    unfinished: str | None = None
    """Why a person is needed even once every task has landed."""
    documents: tuple[str, ...] = ()
    """The plan file and the documents beside it, which no task may edit unless it lists them."""
    status_files: tuple[str, ...] = ()
    """Status files, logs and locks. Written in the user's checkout, and never part of a task's commit."""
    timing: RecordedTiming | None = None
    warnings: tuple[Remark, ...] = ()
    faults: tuple[Remark, ...] = ()
    """Problems that `show` only warns of, and `run` refuses because it would have to guess."""
    consents: tuple[Remark, ...] = ()
    """What the plan asks for that `--yes` does not cover, such as a push."""
    waived: tuple[Remark, ...] = ()
    """Such requests of tasks that are finished, which need no approval for as long as they are."""
    unplaced: tuple[Remark, ...] = ()
    """Open work that no task will do. It is repeated in `unfinished`, so the run cannot end as done."""
    set_aside: tuple[Remark, ...] = ()
    """Open checkboxes that are criteria or notes, and make no work."""

    def asks_for_more_than(self, approved: "Plan") -> bool:
        """Whether a task was reopened whose risky request nobody was shown, because it was finished."""
        return not set(approved.waived).isdisjoint(self.consents)

    @property
    def feedback(self) -> list[Task]:
        """The follow-up tasks that a pull request's feedback has added."""
        return [task for task in self.tasks if task.feedback]

    def as_written(self) -> "Plan":
        """Return the plan as its files have it, without what `plans/feedback.py` has added."""
        added = {task.id for task in self.feedback}
        return replace(
            self,
            tasks=tuple(task for task in self.tasks if not task.feedback),
            digest=written_digest(self.digest),
            consents=tuple(remark for remark in self.consents if remark.path not in added),
        )


def written_digest(digest: str) -> str:
    """Return the part of a plan's digest that covers its files, and not its follow-up tasks."""
    return digest.partition("+")[0]
