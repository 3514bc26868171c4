"""What a plan format provides."""

from collections.abc import Sequence
from pathlib import Path

from planproof.model.plan import Plan, Task
from planproof.model.result import RunResult
from planproof.workspace.repository import Repository


class Format:
    """One instance a format, listed in `plans/table.py`. `root` is the user's checkout."""

    name: str

    def find(self, root: Path) -> list[Path]:
        """The plans in this format's usual places that are not archived."""
        return []

    def claims(self, path: Path, text: str) -> bool:
        raise NotImplementedError

    def read(self, root: Path, path: Path, text: str) -> Plan:
        raise NotImplementedError

    def check(self, plan: Plan, repository: Repository, *, resuming: bool) -> None:
        """Raise PlanproofError unless the workflow's preconditions hold. Changes nothing."""

    def mark(self, data: bytes, done: Sequence[Task]) -> bytes:
        """The plan file with these tasks marked done, and every other byte as it was.

        For formats whose status is part of the plan. The engine puts the result in the task's commit, or in
        the user's file if the plan is uncommitted. `data` may be an older or a renumbered version.
        """
        return data

    def write_back(self, root: Path, plan: Plan, result: RunResult) -> None:
        """Bring the status files in line with the run.

        Called after every change of status or stage, and on every resume, so it must be idempotent: that is
        what heals a crash. It never takes back a `done` that the files record.
        """

    def closing(self, root: Path, plan: Plan, result: RunResult) -> str:
        """The workflow's own closing report, as Markdown. Empty where the usual summary serves."""
        return ""

    def offers(self, plan: Plan, result: RunResult) -> Sequence[str]:
        """Closing offers. A terminal numbers them and asks; elsewhere they are only printed."""
        return ()

    def take_offer(self, root: Path, plan: Plan, choice: int) -> str:
        """Act on the offer with this index, and say what was done or what to type."""
        return ""
