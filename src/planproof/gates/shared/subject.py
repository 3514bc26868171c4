"""What the gates judge: a change, its task, and the rules of the run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from planproof.changes.diff import ChangedFile
from planproof.changes.edits import Edits
from planproof.changes.renames import followed, renames
from planproof.model.plan import Plan, Task
from planproof.model.policy import Policy, TestsMode


@dataclass(frozen=True)
class Subject:
    task: Task
    files: tuple[ChangedFile, ...]
    plan: Plan | None = None
    """None for `planproof verify`, which judges a change by itself."""
    policy: Policy = field(default_factory=Policy)
    stage: Literal["red", "green"] = "green"
    frozen: tuple[ChangedFile, ...] = ()
    """The work as it stood when its tests were frozen."""
    since_frozen: tuple[ChangedFile, ...] = ()
    """Those of its files that have changed since, with the frozen version as the old one."""
    red: tuple[str, ...] = ()
    """The tests that were proven red then."""
    related_tests: Callable[[], Iterable[tuple[str, bytes]]] = tuple
    """Reads the unchanged test files that may concern the changed source."""

    @property
    def tests_mode(self) -> TestsMode:
        if self.task.kind not in ("change", "red"):
            return "optional"
        return self.task.tests or self.policy.tests

    @cached_property
    def edits(self) -> Edits:
        return Edits(self.files)

    @cached_property
    def renames(self) -> dict[str, str]:
        return renames(self.files)

    @cached_property
    def after_renames(self) -> "Subject":
        """Return the change as if the base's tests already used the names and modules that it renames to."""
        return replace(self, files=followed(self.files, self.renames))

    def file(self, path: str | None) -> ChangedFile | None:
        return next((file for file in self.files if file.path == path), None)
