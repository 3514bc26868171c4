"""The steps that a language may add when a worktree is made ready."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from planproof.model.config import Config, Project
from planproof.model.suite_run import Completed

if TYPE_CHECKING:
    from planproof.workspace.pool.worktree import Worktree


class Provisioner:
    """Keeps one language's tools inside one worktree. A language overrides the steps that it needs."""

    def __init__(self, worktree: "Worktree") -> None:
        self.worktree = worktree

    def files_changed(self, paths: Iterable[str]) -> None:
        """Drop what was cached for files that a checkout or an overlay has replaced."""

    def prepare(self, projects: Sequence[Project]) -> None:
        """Do what must come before any project's set-up."""

    def is_installed(self, project: Project) -> bool:
        """Whether the project's dependencies are in place. Set-up runs again when the answer changes."""
        return False

    def begin_setup(self, project: Project, *, first: bool) -> list[str]:
        """Clear what an earlier set-up left, and return commands to run before the project's own."""
        return []

    def setup_variables(self) -> dict[str, str]:
        """Return the variables that only set-up commands get."""
        return {}

    def finish_setup(self, project: Project, manifests: list[str]) -> None:
        """Add to what set-up has installed. It is called at each checkout, also when set-up did not run."""

    def check_imports(
        self, project: Project, config: Config, manifests: list[str], run: Callable[[str], Completed]
    ) -> None:
        """Make sure that tests load the worktree's code and no other copy, or raise PlanproofError."""

    def activate(self, environment: dict[str, str], projects: Sequence[Project]) -> None:
        """Change the environment so that commands find the worktree's tools."""

    def import_paths(self, projects: Sequence[Project]) -> dict[str, list[Path]]:
        """Return folders to put first in search paths, even in those that a project's `env` sets."""
        return {}
