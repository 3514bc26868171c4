"""The interface between Planproof and a test framework."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from planproof.model.config import Project
from planproof.model.mutation import MutationTrial
from planproof.model.suite_run import Completed, SuiteRun
from planproof.testing.scripts import Call


@dataclass(frozen=True)
class SuiteRequest:
    project: Project
    command: str
    directory: Path
    """The project's folder in a gate worktree."""
    scratch: Path
    """A fresh folder outside the worktree, for reports."""
    environment: Mapping[str, str]
    """The command's environment, for a runner that adds to one of its variables."""
    execute: Callable[[str, Mapping[str, str]], Completed]
    """Runs a shell command in `directory`, with further variables."""
    files: tuple[str, ...] = ()
    """Only the tests of these files are wanted; all when empty. A runner that cannot narrow may run more."""
    seconds: float = math.inf
    """How long `execute` lets a command run."""
    mutation: MutationTrial | None = None
    """What will be asked for next. A runner may try it once the tests are done, to save starting again."""
    held_back: Path | None = None
    """Where a runner with a failed test is to write its exit code, before it exits with 0."""


@dataclass(frozen=True)
class Runner:
    """Runs a test command, and reads each test's result from one test framework."""

    name: str
    claims: Callable[[list[Call]], bool]
    """Whether a command that makes these calls starts this framework."""
    run: Callable[[SuiteRequest], SuiteRun]
    may_run: Callable[[list[Call]], bool] | None = None
    """The same on weaker evidence. It is asked only when no runner claims the command."""
    is_default: bool = False
    """Whether to listen for this framework when nothing points to any."""
    timing_variables: Callable[[Mapping[str, str]], dict[str, str]] | None = None
    """Returns what to add to an environment so that tests run one at a time and without a cache."""
