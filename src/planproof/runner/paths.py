"""Finds the repository that a command was started in, and the paths of one run's files."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from planproof.journal.logs import Logs
from planproof.journal.store import Journal
from planproof.workspace.files import cache_home
from planproof.workspace.git.repository import Repository
from planproof.workspace.processes.processes import Processes

DRY_RUN = "#dry-run"
_IN_WORKTREE = "#in-worktree="


@dataclass(frozen=True)
class RunPaths:
    repository: Repository
    run: str
    """The run's name in the journal: its plan's path, and suffixes for a linked worktree and a dry run."""

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(os.fsencode(f"{self.repository.common_dir}\0{self.run}")).hexdigest()[:12]

    @property
    def folder(self) -> Path:
        name = hashlib.sha256(os.fsencode(self.run)).hexdigest()[:12]
        return self.repository.state_dir / "runs" / name

    @property
    def lock(self) -> Path:
        return self.folder / "lock"

    @property
    def wakeup(self) -> Path:
        """The named pipe. It is not in the git directory, whose file system may not support one."""
        return cache_home() / "planproof" / f"{self.key}.bell"

    @property
    def logs(self) -> Logs:
        return Logs(self.folder / "logs")

    def processes(self) -> Processes:
        return Processes(self.key, self.folder / "processes")


def run_name(repository: Repository, journal: Journal, plan_path: str, *, dry_run: bool) -> str:
    """Return the name of the plan's run in this checkout. Linked worktrees share a journal, but no run."""
    suffix, checkout = DRY_RUN * dry_run, repository.checkout_name
    own = f"{plan_path}{_IN_WORKTREE}{checkout}{suffix}"
    if journal.last_pinned(own):
        return own
    pinned = journal.last_pinned(plan_path + suffix)
    owner = pinned.checkout if pinned else ""
    if owner is None:  # release 0.1.0 did not record it, but only a checkout that has run a plan has a pool
        owner = checkout if repository.pool_root.exists() else ""
    return plan_path + suffix if owner == checkout else own


def plan_of_run(run: str) -> str:
    return run.removesuffix(DRY_RUN).partition(_IN_WORKTREE)[0]


def runs_here(repository: Repository, journal: Journal) -> list[str]:
    """Return the names of this checkout's runs, the most recently opened first."""
    return [
        run
        for run in journal.runs()
        if run == run_name(repository, journal, plan_of_run(run), dry_run=run.endswith(DRY_RUN))
    ]


def within(root: Path, cwd: Path) -> Path:
    """The folder that relative paths start from: the repository's root, if typed in a pooled worktree."""
    return cwd if cwd.resolve().is_relative_to(root) else root


def current_repository() -> Repository:
    return Repository.require(Path.cwd())


def project_root(folder: Path) -> Path:
    """Return the root of the repository around `folder`, or `folder` itself if there is none."""
    repository = Repository.around(folder)
    return repository.root if repository else folder
