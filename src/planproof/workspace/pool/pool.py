"""Worktrees outside the repository, reused between tasks and runs."""

import itertools
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Literal

from planproof.workspace.files import regain_access, sweep_drafts, take_lock, write_atomically
from planproof.workspace.git.command import GitError
from planproof.workspace.git.isolated import IsolatedRepository
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.worktree import Worktree, WorktreeLostError, WorktreeState
from planproof.workspace.tooling import Tooling

Role = Literal["agent", "gate", "review", "commit"]
"""Roles never share a worktree, so no agent enters one in which gates run."""


def _lock_file_exists(lock: IO[bytes]) -> bool:
    try:
        return os.path.samestat(os.fstat(lock.fileno()), Path(lock.name).stat())
    except FileNotFoundError:
        return False


def _git_locks(worktree: Worktree) -> list[Path]:
    locks = [*worktree.private.glob("index.lock")]
    if git_dir := worktree.git_dir:
        locks += [*git_dir.glob("*.lock"), *git_dir.glob("reftable/*.lock")]
    return locks


class Pool:
    def __init__(self, repository: Repository, tooling: Tooling, *, isolated: bool = False) -> None:
        """If `isolated`, each worktree has a repository of its own, and so cannot read the saved attempts."""
        self.repository, self._isolated = repository, isolated
        self.tooling = tooling
        self.root = repository.pool_root / "examiners" if isolated else repository.pool_root
        self._swept: set[Path] = set()
        self._locks: dict[Path, IO[bytes]] = {}

    def for_examiners(self) -> "Pool":
        return Pool(self.repository, self.tooling, isolated=True)

    def worktree_at(self, path: Path) -> Worktree:
        """Return the worktree with its stored state as it is now."""
        own = path.with_name(f"{path.name}.private") / "repository"
        repository = IsolatedRepository(self.repository, own) if self._isolated else self.repository
        return Worktree(repository, path, self.tooling)

    @contextmanager
    def lease(self, role: Role, wanted: Callable[[WorktreeState], bool] | None = None) -> Iterator[Worktree]:
        """Lock a worktree for the block: a `wanted` one if there is any, else any that is unclaimed."""
        try:
            worktree, lock = self._take(role, wanted)
        except FileNotFoundError:  # a folder that was made an instant ago
            raise WorktreeLostError(self.root) from None
        with lock:
            try:
                self._make_usable(worktree)
            except (GitError, OSError):
                if _lock_file_exists(lock):
                    raise
            if not _lock_file_exists(lock):
                raise WorktreeLostError(worktree.path)
            with worktree.watched():
                yield worktree

    def members(self, role: Role | Literal["*"] = "*") -> list[Worktree]:
        folders = sorted(self.root.glob(f"{role}-*.private"))
        return [self.worktree_at(folder.with_suffix("")) for folder in folders]

    def registered(self) -> list[Worktree]:
        """The pooled worktrees that git knows, in any pool: each checkout has one, named after its path."""
        paths = (path for _, path in self._records() if os.access(f"{path}.private", os.W_OK))
        worktrees = (Worktree(self.repository, path, self.tooling) for path in paths)
        # A copy of a repository has the records of the original's worktrees too.
        common_dir = self.repository.common_dir.resolve()
        return [each for each in worktrees if not each.git_dir or each.git_dir.is_relative_to(common_dir)]

    def _records(self) -> Iterator[tuple[Path, Path]]:
        """Yield the git directory and the path of each worktree in a cache folder of ours."""
        for record in self.repository.common_dir.glob("worktrees/*/gitdir"):
            with suppress(FileNotFoundError):
                path = (record.parent / os.fsdecode(record.read_bytes()).rstrip("\n")).resolve().parent
                if "planproof" in path.parts[-4:-2]:
                    yield record.parent, path

    def left_behind(self) -> Iterator[Worktree]:
        """Yield the worktrees of pools that nobody will use again, as the repository or the cache moved."""
        for worktree in self.registered():
            home = worktree.home
            is_another_checkouts = worktree.git_dir and home != self.repository.root and home.is_dir()
            if worktree.path.parent != self.root and not is_another_checkouts:
                yield worktree

    def reconnect(self, worktree: Worktree) -> None:
        """Point a worktree at the repository again, after that was moved. The caller holds the lock."""
        for git_dir, path in self._records():
            link = path / ".git"  # a symlink, if a run was killed during a commit hook
            if path == worktree.path and (link.is_file() or link.is_symlink()) and not worktree.git_dir:
                link.unlink()
                link.write_bytes(os.fsencode(f"gitdir: {git_dir}\n"))
                del worktree.git_dir
        self._remove_git_locks(worktree)

    def recover(self) -> None:
        """Remove what killed git commands left: half-added worktrees, and locks in those that are idle."""
        for git_dir, path in self._records():
            if path.is_relative_to(self.root) and (git_dir / "locked").exists():
                with self._registry_lock(), suppress(FileNotFoundError):
                    if (git_dir / "locked").read_text().strip() in ("", "initializing"):
                        shutil.rmtree(path, ignore_errors=True)
                        shutil.rmtree(git_dir)
        for worktree in self.members():
            if worktree.state.claim is None and _git_locks(worktree) and (lock := self.lock(worktree)):
                with lock:
                    self._remove_git_locks(worktree)

    def _remove_git_locks(self, worktree: Worktree) -> None:
        """The caller holds the worktree, so any lock was left by a git that was killed."""
        for stale in _git_locks(worktree):
            stale.unlink(missing_ok=True)

    def lock(self, worktree: Worktree) -> IO[bytes] | None:
        return take_lock(worktree.private / "lock")

    def _take(self, role: Role, wanted: Callable[[WorktreeState], bool] | None) -> tuple[Worktree, IO[bytes]]:
        preferred = [member.path for member in self.members(role) if wanted(member.state)] if wanted else []
        for path in itertools.chain(preferred, (self.root / f"{role}-{n}" for n in itertools.count(1))):
            if path in self._locks and not self._locks[path].closed:
                continue  # even if somebody has deleted its lock
            if lock := take_lock(path.with_name(f"{path.name}.private") / "lock"):
                worktree = self.worktree_at(path)
                if worktree.state.claim is None or (wanted and wanted(worktree.state)):
                    self._locks[path] = lock
                    return worktree, lock
                lock.close()
        raise AssertionError("the count is endless")

    def _make_usable(self, worktree: Worktree) -> None:
        git_dir = worktree.git_dir
        if git_dir is None:
            self.save_leftover_files(worktree)
            self.discard(worktree)
            (worktree.private / "home").write_text(str(self.repository.root))
            if isinstance(worktree.repository, IsolatedRepository):
                worktree.repository.create(worktree.path)
            else:
                self.add(worktree.path, "--no-checkout", "--detach", revision="HEAD")
            self._link_filter_folders(worktree)
            return
        if worktree.path not in self._swept:
            self._swept.add(worktree.path)
            sweep_drafts(git_dir)
            sweep_drafts(worktree.private)
            if worktree.home != self.repository.root:  # checkouts of the same name share a pool
                write_atomically(worktree.private / "home", os.fsencode(self.repository.root))
        self._remove_git_locks(worktree)

    def _link_filter_folders(self, worktree: Worktree) -> None:
        """Share the folders in which filters keep their keys. git-crypt looks in each worktree's own."""
        keys = (key.split(".") for key in self.repository.settings)
        for name in {key[1] for key in keys if key[0] == "filter"} - {"lfs"}:
            if worktree.git_dir and (folder := self.repository.common_dir / name).is_dir():
                (worktree.git_dir / name).symlink_to(folder)

    def save_leftover_files(self, worktree: Worktree) -> None:
        """Save a broken worktree's unsaved files under a ref. Nothing builds on them: some may be gone."""
        state = worktree.state
        if state.unsaved and state.base and worktree.path.is_dir():
            tree = worktree.snapshot()
            commit = worktree.repository.commit(tree, state.base, f"Planproof attempt {state.unsaved}\n")
            worktree.repository.keep(f"attempts/{state.unsaved}-remains-{tree[:8]}", commit)

    def add(self, path: Path, *options: str, revision: str) -> None:
        with self._registry_lock():
            if self.root.is_relative_to(self.repository.root):  # a home folder under git, say
                (self.root / ".gitignore").write_text("*\n")
            # Its reflog tells a commit that an agent made there from a person's.
            logged = ("-c", "core.logAllRefUpdates=true")
            add = partial(self.repository.git.raw, *logged, "worktree", "add", "-qff", *options)
            try:
                add(str(path), revision)
            except GitError:  # the folder may have been deleted under git, which undoes its half of the work
                add(str(path), revision)

    def discard(self, worktree: Worktree) -> None:
        """Remove the files and git's record of them. The caller holds the lock, and has saved any work."""
        regain_access(worktree.path)
        shutil.rmtree(worktree.path, ignore_errors=True)
        with self._registry_lock():
            self.repository.git.maybe("worktree", "remove", "-ff", str(worktree.path))
        for leftover in worktree.private.glob("*"):
            if leftover.is_dir():
                shutil.rmtree(leftover, ignore_errors=True)
            elif leftover.name != "lock":
                leftover.unlink()
        worktree.reset_state()

    def _registry_lock(self) -> IO[bytes]:
        """Lock git's list of worktrees, since git fails on the half-written record of one being added."""
        lock = take_lock(self.root / "registry.lock", wait=True)
        assert lock
        return lock
