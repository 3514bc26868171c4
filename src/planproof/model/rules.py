"""The rules of a run, which are fixed before an agent runs."""

from typing import Literal

from planproof.model.config import AgentChoice, Config
from planproof.model.options import Options
from planproof.model.plan import Plan
from planproof.model.policy import Policy
from planproof.model.value import Value

CommitStyle = Literal["plain", "lower case", "conventional"]


class Committing(Value, frozen=True):
    """How the repository wants its commits made."""

    sign: bool = False
    hooks_dir: str = ""
    hooks: tuple[tuple[str, str], ...] = ()
    """Each commit hook's name and blob id."""
    identity: tuple[str, ...] = ()
    """Git's settings of who commits and signs, as `key=value`."""
    filters: tuple[str, ...] = ()
    """Git's settings of what files pass through on their way in and out, likewise."""
    configured_hooks: tuple[tuple[str, str], ...] = ()
    """The event and the command of each commit hook that git's config defines."""
    style: CommitStyle = "plain"

    @property
    def has_hooks(self) -> bool:
        return bool(self.hooks or self.configured_hooks)


class Rules(Value, frozen=True):
    plan: Plan
    """The plan, with each task's `tests`, `checkpoints` and `review` filled in."""
    policy: Policy
    config: Config
    branch: str
    agent: AgentChoice | None = None
    """None in hosted mode, where the caller is the agent, and for a plan that needs none."""
    reviewer: AgentChoice | None = None
    fallback: AgentChoice | None = None
    ladder: tuple[str, ...] = ()
    lenses: tuple[tuple[str, str], ...] = ()
    """The project's own text for a lens."""
    marks_in_commit: bool = False
    """The plan is committed, so each task's commit ticks its own boxes."""
    options: Options = Options()
    confined: bool = False
    """Tests, checks and set-up run in the sandbox."""
    committing: Committing = Committing()
    hosted: bool = False
    examiner: AgentChoice | None = None
    """None if no task is examined, or if that is left to the caller in hosted mode."""
    strict_baseline: bool = False
    """No turn starts before the baseline has ended, and a later run of a commit is held to the first."""
    onto: str | None = None
    """Set in the rules of a sync: the base that the commits are moved onto."""

    @property
    def dry_run(self) -> bool:
        return self.options.dry_run

    @property
    def moves_branch(self) -> bool:
        """Whether each landing moves the branch. A sync moves it once, at its end."""
        return not (self.dry_run or self.onto)
