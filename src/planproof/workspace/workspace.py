"""Provides worktrees that are set up, and runs the project's commands in them."""

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from planproof.model.config import Config, Project
from planproof.model.suite_run import Completed
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.pool import Pool
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.processes.processes import Processes
from planproof.workspace.processes.sandbox import confine
from planproof.workspace.provisioning.environment import command_environment
from planproof.workspace.provisioning.provision import provision
from planproof.workspace.tooling import Tooling


@dataclass(frozen=True)
class Workspace:
    """A repository with its pool and config. Each step has a copy, so its processes can be ended alone."""

    repository: Repository
    pool: Pool
    config: Config
    processes: Processes
    test_slots: threading.Semaphore
    confined: bool = False

    @classmethod
    def open(
        cls,
        repository: Repository,
        config: Config,
        processes: Processes,
        tooling: Tooling,
        *,
        confined: bool = False,
    ) -> "Workspace":
        pool = Pool(repository, tooling)
        return cls(repository, pool, config, processes, threading.Semaphore(config.test_jobs), confined)

    @contextmanager
    def gate_worktree(self, commit: str) -> Iterator[Worktree]:
        """Lease a clean checkout that no agent enters. It takes one of the `test_jobs`, so never nest two."""
        with self.test_slots, self.pool.lease("gate") as worktree:
            worktree.checkout(commit)
            provision(self, worktree)
            yield worktree

    def execute(
        self,
        worktree: Worktree,
        project: Project,
        command: str,
        *,
        env: Mapping[str, str] | None = None,
        writable: Sequence[Path] = (),
        seconds: float = math.inf,
    ) -> Completed:
        """Run a command in the project's folder. Under confinement it may also write to `writable`."""
        cwd, tooling = worktree.path / project.dir, worktree.tooling
        private = (worktree.private / name for name in tooling.private_folders)
        granted = [worktree.path, *private, *writable, *map(Path, self.config.sandbox_writable)]
        return self.processes.run(
            confine(command, cwd=cwd, writable=granted, tooling=tooling) if self.confined else command,
            cwd=cwd,
            env=command_environment(worktree, project) | dict(env or {}),
            timeout=min(seconds, self.config.check_timeout),
        )
