"""The test runs and commands that a gate may ask for. Each runs on first request, and is then cached."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from posixpath import normpath
from typing import Literal, Protocol

from planproof.model.config import Project
from planproof.model.suite_run import Completed, SuiteRun

Side = Literal["base", "candidate"]
Overlay = Mapping[str, bytes | None]
"""Files to write over a checkout. None removes one."""


@dataclass(frozen=True)
class Trial:
    """One test run to make: on which commit, with which files replaced, and of which tests."""

    side: Side = "candidate"
    overlay: Overlay = field(default_factory=dict)
    files: tuple[str, ...] = ()
    """Only the tests of these files are wanted; all when empty."""
    again: bool = False
    """Run it even if a result is cached."""


BASE, CANDIDATE = Trial("base"), Trial()


class Evidence(Protocol):
    """Runs things for the gates. Paths and test ids are relative to the repository."""

    @property
    def projects(self) -> tuple[Project, ...]: ...

    def read(self, paths: Sequence[str]) -> list[bytes | None]:
        """Return the content of these files in the candidate."""

    def suite(self, project: Project, trial: Trial) -> SuiteRun: ...

    def amend(self, project: Project, run: SuiteRun) -> None:
        """Replace the candidate's suite run with one in which flaky tests count as passed."""

    def commands(self, project: Project, commands: Sequence[str], trial: Trial) -> tuple[Completed, ...]:
        """Run the commands one after another, in one checkout."""


def within(project: Project, paths: Iterable[str]) -> tuple[str, ...]:
    """Return those of the paths that are in the project's folder, sorted."""
    folder = normpath(project.dir)
    return tuple(sorted(path for path in set(paths) if folder == "." or path.startswith(f"{folder}/")))


def label(project: Project, command: str) -> str:
    """Return the command as users see it, with its project's folder unless that is the root."""
    return command if project.dir == "." else f"{project.dir}: {command}"


def suite_label(project: Project) -> str:
    return label(project, project.test or "")
