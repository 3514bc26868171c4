"""The rules of a workflow. Each plan format supplies a `Policy`, and the engine knows no more of it."""

from typing import Literal

from planproof.model.value import Value

TestsMode = Literal["first", "required", "optional"]
Checkpoints = Literal["none", "spec", "full"]
ReviewMode = Literal["none", "flagged", "inline", "parallel"]
Landing = Literal["branch", "current"]
Batch = Literal["task", "phase"]


class Policy(Value, frozen=True):
    """The defaults are the native workflow's."""

    # Config and flags may set these, through `Overrides`
    land: Landing = "branch"
    tests: TestsMode = "optional"
    checkpoints: Checkpoints = "none"
    review: ReviewMode = "inline"
    batch: Batch = "task"
    attempts: int = 3
    """Tries at a phase. A failed gate and a reviewer's `revise` each spend one."""
    jobs: int = 1
    one_at_a_time: bool = False
    """One run does one task."""
    selfcheck: bool = False
    """After green, the implementer questions its own work in one more turn."""
    timing: bool = False
    """Time the suite at the end, against its time before the run."""
    examine: bool = False
    """A second conversation writes tests from each task's text, without seeing how it was carried out."""
    ahead: bool = False
    """A task's first turn may begin on the candidate before it, while that is being proven."""

    # Read by the engine
    failures_in_a_row: int | None = 3
    """No further task starts after this many. None: never stop."""
    ordered: bool = False
    """Tasks run strictly one after another, whatever `jobs` says."""
    implied_order: bool = False
    """Dependencies only follow from the order, so a task that a person skips or leaves out blocks nothing."""
    early_green_stops: bool = False
    """Tests-first tests that already pass end the task, as the feature may exist."""
    block_waits: bool = False
    """A reviewer's `block` waits for a person instead of failing the task."""
    follow_ups: bool = False
    """Of a parallel review only smell findings are fixed; the others are left for a person."""
    lessons: str | None = None
    """The file in which recurring mistakes become rules for later briefs."""
    stop_resets: bool = False
    """`stop` also takes the task in progress back to pending."""

    # Read by the gates and steps
    strict_scope: bool = False
    """Any file outside the scope fails, a manifest too."""
    new_tests_in_scope: bool = False
    """New test files need not be listed."""
    count_tests: bool = False
    """Fewer passing tests is a flag even where the task may change them."""
    report_reads: bool = False
    """Note what the agent read outside the task's files."""

    # Read around the run: when the plan is loaded, the rules are resolved, and the run begins or ends
    screen_ci: bool = False
    """A plan that changes CI or secrets also needs a person's own approval."""
    declared_commands: bool = False
    """Before detection, take the project's commands from AGENTS.md or CLAUDE.md."""
    cheaper_executor: bool = False
    """Unless the user names a model, implement with the tier below the reviewer's."""
    records_progress: bool = False
    """The status files leave `pending` when a task starts, so setting a failed one back is a `retry`."""
    commit_documents: str | None = None
    """The subject of a commit of the plan's documents, made before the first task."""
    keep_worktree: bool = False
    """Whatever the verdict, the branch stays and a worktree holds the last attempt."""
    shows_evidence: bool = False
    """What a checkpoint would show is printed also where there is none."""


class Overrides(Value, frozen=True):
    """The fields of a policy that config and flags may set. None leaves a field alone."""

    land: Landing | None = None
    tests: TestsMode | None = None
    checkpoints: Checkpoints | None = None
    review: ReviewMode | None = None
    batch: Batch | None = None
    attempts: int | None = None
    jobs: int | None = None
    one_at_a_time: bool | None = None
    selfcheck: bool | None = None
    timing: bool | None = None
    examine: bool | None = None
    ahead: bool | None = None
