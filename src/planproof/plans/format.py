"""What a plan format provides."""

import re
from collections.abc import Sequence
from pathlib import Path

from planproof.model.plan import Plan, Task
from planproof.model.result import RunResult
from planproof.plans.locations import matching
from planproof.workspace.git.repository import Repository

_CHECKBOX = re.compile(rb"\[[ xX~-]\]")


class Format:
    """A plan format, listed under its name in `plans/table.py`. `root` is the user's checkout."""

    places: tuple[str, ...] = ()
    """Glob patterns for where its plans usually lie."""
    strict: bool = False
    """Plans are written for Planproof, so a broken order or path is an error for `show` too."""
    always_ask: bool = False
    """With no plan named, the user chooses even where only one is found."""

    def __init__(self, name: str) -> None:
        self.name = name

    def find(self, root: Path) -> list[Path]:
        """The plans in this format's usual places that are not archived."""
        return matching(root, *self.places)

    def numbered(self, root: Path, number: str) -> list[Path]:
        """The plans with this number, for a format whose `find` leaves some out."""
        return []

    def claims(self, path: Path, text: str) -> bool:
        """Whether the file is this format's. The first row of the table that says so reads it."""
        raise NotImplementedError

    def stands_for(self, path: Path, text: str) -> list[Path]:
        """The plans that a file stands for when it is no plan itself, such as an index or a progress file."""
        return []

    def read(self, root: Path, path: Path, text: str) -> Plan:
        """The plan in this file, which the loader then validates. `path` is absolute and `text` decoded.

        A Markdown format passes it through `accounted`, which also finds its `consents`.
        """
        raise NotImplementedError

    def check(self, plan: Plan, repository: Repository, *, resuming: bool) -> None:
        """Raise PlanproofError unless the workflow's preconditions hold. Changes nothing."""

    def mark(self, data: bytes, done: Sequence[Task]) -> bytes:
        """The plan file with these tasks marked done, and every other byte as it was.

        For formats whose status is part of the plan. The engine puts the result in the task's commit, or in
        the user's file if the plan is uncommitted. `data` may be an older or a renumbered version.
        """
        return data

    def is_status_edit(self, old: bytes, new: bytes) -> bool:
        """Whether two versions of the plan file differ only in status: by default, in their checkboxes."""
        return _CHECKBOX.sub(b"", old) == _CHECKBOX.sub(b"", new)

    def write_back(self, root: Path, plan: Plan, result: RunResult) -> None:
        """Bring the status files in line with the run.

        Called after every change of status or stage, and on every resume. It must be idempotent, so that a
        resume repairs what a crash left undone. It never takes back a `done` that the files record.
        """

    def closing(self, root: Path, plan: Plan, result: RunResult) -> str:
        """The workflow's own closing report, as Markdown. Empty where the usual summary serves."""
        return ""

    def offers(self, plan: Plan, result: RunResult) -> Sequence[str]:
        """What to offer the user when the run ends.

        A terminal asks which; elsewhere they are only printed.
        """
        return ()

    def take_offer(self, root: Path, plan: Plan, choice: int) -> str:
        """Act on the offer with this index, and say what was done or what to type."""
        return ""
