"""Removes the worktrees and other files that runs have left on disk."""

import shutil
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

from planproof.journal.store import DamagedJournalError, Journal
from planproof.languages.table import TOOLING
from planproof.model.errors import PlanproofError
from planproof.runner.paths import RunPaths
from planproof.runner.run import Record
from planproof.steps.turn.worktree import retire
from planproof.workspace.files import take_lock
from planproof.workspace.git import interrupted_writes
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.pool import Pool
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.processes.orphans import SessionFiles
from planproof.workspace.processes.processes import Processes


@dataclass
class Cleaned:
    worktrees: int = 0
    busy: int = 0
    """Worktrees that are in use."""
    refs: int = 0


def clean(repository: Repository, *, everything: bool) -> Cleaned:
    """Remove the pooled worktrees of all the repository's checkouts, saving any work in them first.

    With `everything`, also forget all runs and their saved attempts. Branches always stay.
    """
    cleaned, pool = Cleaned(), Pool(repository, TOOLING)
    runs, hosting = _read_journal(repository)
    with ExitStack() as locks:
        _lock_runs(repository, runs, locks)
        pool.recover()
        interrupted_writes.recover(repository)
        members = (*pool.members(), *pool.registered(), *pool.for_examiners().members())
        for member in {each.path: each for each in members}.values():
            handed_out = (member.state.claim or "").partition("/")[0] in hosting and not everything
            lock = None if handed_out else pool.lock(member)
            if lock is None:
                cleaned.busy += 1
                continue
            with lock:
                cleaned.worktrees += member.path.exists()
                retire(pool, Worktree(member.repository, member.path, pool.tooling))
        if everything:
            cleaned.refs = repository.delete_kept()
            shutil.rmtree(repository.state_dir, ignore_errors=True)
    return cleaned


def _read_journal(repository: Repository) -> tuple[list[RunPaths], set[str]]:
    """Return the runs, and the keys of those that have handed out work, as far as the journal can be read."""
    runs, hosting = [], set()
    with closing(Journal(repository.state_dir)) as journal, suppress(DamagedJournalError):
        runs = [RunPaths(repository, name) for name in journal.runs()]
        for paths in runs:
            with suppress(DamagedJournalError):
                state = Record(journal, paths.run).state
                if state.running and state.rules.hosted:
                    hosting.add(paths.key)
    return runs, hosting


def _lock_runs(repository: Repository, runs: list[RunPaths], locks: ExitStack) -> None:
    """Keep every run from starting, and end the processes of killed ones. Raises if a run is live."""
    known = {paths.folder: paths for paths in runs}
    for folder in sorted({*known, *repository.state_dir.glob("runs/*/")}):
        paths = known.get(folder)
        if not (lock := take_lock(folder / "lock")):
            raise PlanproofError(
                f"Another Planproof is already running {paths.run if paths else 'here'}.",
                "Follow it with `planproof status`, or end it with `planproof stop`.",
            )
        locks.enter_context(lock)
        owner = paths.key if paths else SessionFiles(folder / "processes").last_owner()
        Processes(owner, folder / "processes").end_orphans()
        shutil.rmtree(folder / "evidence", ignore_errors=True)
