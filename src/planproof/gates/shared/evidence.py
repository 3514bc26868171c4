"""What a gate may ask to see. Each answer is gathered when first asked for, and then remembered."""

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
    """A tree to run something on."""

    side: Side = "candidate"
    overlay: Overlay = field(default_factory=dict)
    files: tuple[str, ...] = ()
    """Only the tests of these files are wanted; all when empty."""
    again: bool = False
    """Run it anew, whatever is remembered."""


BASE, CANDIDATE = Trial("base"), Trial()


class Evidence(Protocol):
    """Paths and test ids are relative to the repository."""

    @property
    def projects(self) -> tuple[Project, ...]: ...

    def read(self, paths: Sequence[str]) -> list[bytes | None]:
        """These files of the candidate."""

    def suite(self, project: Project, trial: Trial) -> SuiteRun: ...

    def amend(self, project: Project, run: SuiteRun) -> None:
        """Replace the candidate's suite run, now that a rerun has told flakes from failures."""

    def commands(self, project: Project, commands: Sequence[str], trial: Trial) -> tuple[Completed, ...]:
        """Run them one after another, in one checkout."""


def within(project: Project, paths: Iterable[str]) -> tuple[str, ...]:
    folder = normpath(project.dir)
    return tuple(sorted(path for path in set(paths) if folder == "." or path.startswith(f"{folder}/")))


def label(project: Project, command: str) -> str:
    """Names a command among those of all projects."""
    return command if project.dir == "." else f"{project.dir}: {command}"
