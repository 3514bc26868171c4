"""What came of writing or mending a plan."""

from typing import Literal

from planproof.model.plan import Plan
from planproof.model.usage import Usage
from planproof.model.value import Value

PlanningState = Literal["done", "failed", "paused"]


class PlanningResult(Value, frozen=True):
    path: str
    state: PlanningState
    reason: str
    """What was done, or why it was not."""
    plan: Plan | None = None
    """The plan, if it was written or needs to be read."""
    diff: str = ""
    report: str = ""
    """The agent's own account of a rewrite. Untrusted."""
    next: tuple[str, ...] = ()
    """The words of the command to type next."""
    usage: Usage = Usage()

    @property
    def exit_code(self) -> int:
        return {"done": 0, "failed": 1, "paused": 3}[self.state]
