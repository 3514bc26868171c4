"""Removes the worktrees and other files that runs have left on disk."""

import shutil
from contextlib import ExitStack
from dataclasses import dataclass

from planproof.journal.store import Journal
from planproof.languages.table import TOOLING
from planproof.runner.paths import DRY_RUN
from planproof.runner.session import Session
from planproof.steps.turn.worktree import save_unfinished
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.pool import Pool
from planproof.workspace.pool.worktree import Worktree


@dataclass
class Cleaned:
    worktrees: int = 0
    busy: int = 0
    """Worktrees that are in use."""
    refs: int = 0


def clean(repository: Repository, *, everything: bool) -> Cleaned:
    """Remove the pool's worktrees, saving any work in them first.

    With `everything`, also forget all runs and their saved attempts. Branches always stay.
    """
    cleaned, pool, journal = Cleaned(), Pool(repository, TOOLING), Journal(repository.state_dir)
    names = journal.runs()
    journal.close()
    with ExitStack() as sessions:
        handed_out = set()
        for name in names:  # opening a session fails if the run is live, and ends a killed run's processes
            path = name.removesuffix(DRY_RUN)
            session = sessions.enter_context(Session(repository, path, dry_run=path != name))
            shutil.rmtree(session.paths.folder / "evidence", ignore_errors=True)
            if session.state.rules.hosted and session.state.running and not everything:
                handed_out.add(session.paths.key)
        for member in pool.members():
            owner = (member.state.claim or "").partition("/")[0]
            lock = None if owner in handed_out else pool.lock(member)
            if lock is None:
                cleaned.busy += 1
                continue
            with lock:
                worktree = Worktree(repository, member.path, pool.tooling)
                save_unfinished(worktree)
                cleaned.worktrees += worktree.path.exists()
                pool.discard(worktree)
                shutil.rmtree(worktree.private, ignore_errors=True)
    if everything:
        cleaned.refs = repository.delete_kept()
        shutil.rmtree(repository.state_dir, ignore_errors=True)
    return cleaned
