"""Cleans up after a git that was killed while it moved a branch or wrote to the user's checkout for us.

Each such write is announced in a file first. A file that outlives its runner says which locks are stale, and
which files may be half-way between two commits.
"""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import psutil

from planproof.model.value import Value
from planproof.workspace.files import take_lock
from planproof.workspace.git.command import STARTED_BY, Git
from planproof.workspace.git.repository import FileChange, Repository
from planproof.workspace.processes.orphans import await_git

_CHECKOUT_LOCKS = ("index", "next-index-*", "HEAD", "ORIG_HEAD", "AUTO_MERGE", "reftable/tables.list")
_CLOCK_SLACK = 2
"""Seconds by which the times of files and processes may be off."""
_LARGEST_COMPARED = 64 * 1024 * 1024


class Write(Value, frozen=True):
    branch: str
    before: str | None = None
    after: str | None = None
    """With `before`: the checkout's files are being taken from the one commit to the other."""
    committing: tuple[str, ...] = ()
    """Files of the checkout that are being committed as they are."""


@contextmanager
def announced(repository: Repository, write: Write) -> Iterator[None]:
    """Keep a record of the write during the block. It stays if the block raises, as git may be half done."""
    path = repository.state_dir / "writes" / f"{os.getpid()}-{secrets.token_hex(4)}"
    record = take_lock(path, wait=True)
    assert record
    with record:
        record.write(msgspec.json.encode(write))
        record.flush()
        yield
        path.unlink(missing_ok=True)


def recover(repository: Repository) -> None:
    """Remove the locks of each write whose runner is gone, and take back its half-made changes."""
    for path in sorted(repository.state_dir.glob("writes/*")):
        if not (record := take_lock(path)):
            continue
        with record:
            with suppress(msgspec.DecodeError):  # then git had not been started
                write = msgspec.json.decode(path.read_bytes(), type=Write)
                if not psutil.pid_exists(runner := int(path.name.partition("-")[0])):
                    await_git(runner)
                if not _undo(repository, write, began=path.stat().st_mtime):
                    continue
            path.unlink(missing_ok=True)


def _undo(repository: Repository, write: Write, began: float) -> bool:
    """Returns False if a lock may be somebody else's, so that it must be looked at again another time."""
    ref = f"refs/heads/{write.branch}"
    place = repository.git.text("for-each-ref", "--format=%(worktreepath)", ref)
    git = Git(Path(place)) if place and Path(place).is_dir() else None
    locks = [repository.common_dir / f"{name}.lock" for name in (ref, "packed-refs", "reftable/tables.list")]
    if git:
        git_dir = Path(git.text("rev-parse", "--absolute-git-dir"))
        locks += [lock for name in _CHECKOUT_LOCKS for lock in git_dir.glob(f"{name}.lock")]
    for lock in filter(Path.exists, locks):
        made = lock.stat().st_mtime
        if made < began - _CLOCK_SLACK:
            continue  # not ours
        if _may_be_held(repository, git, began, made):
            return False
        lock.unlink()
    if git and write.committing:
        _reset_index(git, write.committing)
    if git and write.before and write.after and repository.resolve(ref) == write.before:
        _restore_files(git, repository.changes(write.before, write.after))
    return True


def _may_be_held(repository: Repository, checkout: Git | None, began: float, made: float) -> bool:
    """Whether somebody's git is at work here that could have made a lock since our write began."""
    folders = [repository.root, repository.common_dir, *([checkout.cwd] if checkout else [])]
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if (
                process.name() == "git"
                and began - _CLOCK_SLACK < process.create_time() < made + _CLOCK_SLACK
                and any(map(Path(process.cwd()).is_relative_to, folders))
                and process.environ().get(STARTED_BY) != str(os.getpid())
            ):
                return True
    return False


def _restore_files(git: Git, changes: list[FileChange]) -> None:
    """Put back each file that git wrote, removed or began to write. One that a person has edited stays."""
    differing = _differing_from_new(git, changes)
    ours = [
        change for change in changes if change.path not in differing or _is_missing_or_cut_short(git, change)
    ]
    _reset_index(git, tuple(change.path for change in ours))
    for change in ours:
        if not change.old_id:
            with suppress(OSError):  # it was not made yet, or its folder holds more
                (git.cwd / change.path).unlink()
                os.removedirs((git.cwd / change.path).parent)
    if old := [change.path for change in ours if change.old_id]:
        git.raw("checkout-index", "-fu", "-z", "--stdin", stdin=os.fsencode("\0".join(old)))


def _differing_from_new(git: Git, changes: list[FileChange]) -> set[str]:
    """Return the paths whose files are not those of the new commit, as git judges it through its filters."""
    entries = "".join(f"{each.new_mode} {each.new_id}\t{each.path}\0" for each in changes if each.new_id)
    with tempfile.TemporaryDirectory(prefix="planproof-") as scratch:
        env = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
        git.raw("update-index", "-z", "--index-info", stdin=os.fsencode(entries), env=env)
        git.attempt("update-index", "-q", "--refresh", env=env)
        edited = git.fields("diff-files", "-z", "--name-only", "--ignore-submodules", env=env)
    return {*edited, *(change.path for change in changes if not change.new_id)}


def _is_missing_or_cut_short(git: Git, change: FileChange) -> bool:
    file = git.cwd / change.path
    if not os.path.lexists(file):
        return True
    if file.is_dir() and not file.is_symlink():
        return not change.new_id  # it made room for a folder
    if file.is_symlink() or not change.new_id or file.stat().st_size > _LARGEST_COMPARED:
        return False
    whole = git.raw("cat-file", "--filters", f"--path={change.path}", change.new_id)
    return whole.startswith(file.read_bytes())


def _reset_index(git: Git, paths: tuple[str, ...]) -> None:
    if paths:
        listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
        git.raw("reset", "-q", *listed, "HEAD", stdin=os.fsencode("\0".join(paths)))
