"""What a test runner's module provides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from planproof.model.config import Project
from planproof.model.suite_run import Completed, SuiteRun
from planproof.workspace.processes.processes import LineHandler


@dataclass(frozen=True)
class SuiteRequest:
    project: Project
    command: str
    directory: Path
    """The project's folder in a gate worktree."""
    scratch: Path
    """A fresh folder outside the worktree, for reports."""
    environment: Mapping[str, str]
    """What the command gets anyway, for variables that must be added to."""
    execute: Callable[[str, Mapping[str, str], LineHandler | None], Completed]
    """Runs a shell command in `directory`, with further variables."""
    files: tuple[str, ...] = ()
    """Only the tests of these files are wanted; all when empty. A runner that cannot narrow may run more."""


class Runner(Protocol):
    NAME: str

    def claims(self, command: str, directory: Path) -> bool:
        """Whether this command runs this runner, also behind a script or a make target."""

    def run(self, request: SuiteRequest) -> SuiteRun: ...
