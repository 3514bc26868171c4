"""Copies the ignored files that the config's `copy` names from the user's checkout into a worktree."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from planproof.model.errors import PlanproofError
from planproof.workspace.git.staging import pattern_for
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.setup_state import keep, recall, record

MANY_FILES = 200
"""A folder with more is kept whole, and not file by file."""


def copy_in(worktree: Worktree, entries: Sequence[str]) -> None:
    """Make the copies equal the user's files again. A file that git tracks is never overwritten."""
    root = worktree.repository.root
    found = {entry: list(sources(root, entry)) for entry in entries}
    tracked = set(recall(worktree, "tracked copies"))
    names = {name for files in found.values() for name in files}
    stale = [name for name in names - tracked if _stamp(root / name) != _stamp(worktree.path / name)]
    if stale:
        tracked = names & set(worktree.git.fields("ls-files", "-z"))
        record(worktree, "tracked copies", sorted(tracked))
    patterns = []
    for entry, files in found.items():
        whole = len(files) > MANY_FILES and (root / entry).is_dir() and tracked.isdisjoint(files)
        patterns += [entry] if whole else [name for name in files if name not in tracked]
    for gone in set(recall(worktree, "copies")) - names:
        _clear(worktree, gone)
    keep(worktree, "copy", map(pattern_for, patterns))
    kept = (name for name in names - tracked if pattern_for(name) in worktree.state.kept)
    record(worktree, "copies", sorted(kept))
    for name in set(stale) - tracked:
        try:
            _copy(worktree, name)
        except OSError as error:
            mend = "Mend that, or take it out of `copy`."
            raise PlanproofError(
                f"{name} cannot be copied into a worktree: {error.strerror or error}.", mend
            ) from None


def _stays_a_link(path: Path) -> bool:
    """Whether to copy this as a link. Other links are followed, so that no write goes through one."""
    return path.is_symlink() and (path.is_dir() or not path.exists() or "node_modules" in path.parts)


def _stamp(path: Path) -> object:
    if _stays_a_link(path):
        return path.readlink()
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None


def _clear(worktree: Worktree, name: str) -> bool:
    """Remove a copy. Returns False, and removes nothing, if a linked folder leads out of the worktree."""
    target = worktree.path / name
    if not target.parent.resolve().is_relative_to(worktree.path):
        return False
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    return True


def _copy(worktree: Worktree, name: str) -> None:
    source, target = worktree.repository.root / name, worktree.path / name
    if _clear(worktree, name):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target, follow_symlinks=not _stays_a_link(source))


def sources(root: Path, entry: str) -> Iterator[str]:
    """Yield the files and links that a path, a folder or a glob names, relative to `root`."""
    if os.path.lexists(root / entry):
        found = [root / entry]
    else:
        found = sorted(root.glob(f"{entry}/*" if entry.endswith("**") else entry))
    for path in found:
        if ".git" in path.relative_to(root).parts:
            continue
        if not path.is_dir():
            yield from [path.relative_to(root).as_posix()] * path.exists()
            continue
        for folder, inner, names in os.walk(path):
            inner[:] = [name for name in inner if name != ".git"]
            links = [name for name in inner if Path(folder, name).is_symlink()]
            prefix = Path(folder).relative_to(root).as_posix()
            yield from (f"{prefix}/{name}" for name in (*names, *links) if name != ".git")
