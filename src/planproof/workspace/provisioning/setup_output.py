"""Tells what set-up leaves in a worktree from what was there before, which may be an agent's work."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

from planproof.workspace.git.staging import pattern_for
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.setup_state import keep, kept_by

MANY_FILES = 50
"""A new folder with more is kept whole. In a smaller one, a task may still add files of its own."""


@contextmanager
def output_set_aside(worktree: Worktree) -> Iterator[None]:
    """Keep the files that the block creates out of commits, and restore the files that it changes."""
    before = _status(worktree)
    paths = {name: worktree.path / name for name, state in before.items() if state != "!!"}
    work = {path: path.read_bytes() for path in paths.values() if path.is_file() and not path.is_symlink()}
    removed = [path for path in paths.values() if not os.path.lexists(path)]
    try:
        yield
    finally:
        new = {name: state for name, state in _status(worktree).items() if name not in before}
        made = [name for name, state in new.items() if state in ("??", "!!")]
        patterns = map(pattern_for, _folded(worktree, made, before))
        keep(worktree, "set-up", [*kept_by(worktree, "set-up"), *patterns])
        if altered := sorted(new.keys() - set(made)):
            worktree.git.raw("checkout-index", "-fuz", "--stdin", stdin=os.fsencode("\0".join(altered)))
        for path, content in work.items():
            if not path.is_file() or path.read_bytes() != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        for path in removed:
            with suppress(OSError):
                path.unlink()


def _status(worktree: Worktree) -> dict[str, str]:
    excludes = worktree.private / "setup-excludes"
    excludes.write_bytes(os.fsencode("\n".join((*worktree.tooling.caches, *worktree.state.kept)) + "\n"))
    options = ("--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching", "--ignore-submodules=all")
    entries = worktree.git.fields("-c", f"core.excludesFile={excludes}", "status", *options)
    caches = tuple(f"/{cache}" for cache in worktree.tooling.caches)
    return {entry[3:]: entry[:2] for entry in entries if not f"/{entry[3:]}".endswith(caches)}


def _folded(worktree: Worktree, made: list[str], before: dict[str, str]) -> set[str]:
    """Return the new files, with each large new folder in place of the files in it."""
    names = [name for name in made if "\n" not in name]
    sizes = Counter(folder for name in names for folder in _folders(name))
    large = {folder for folder, size in sizes.items() if size > MANY_FILES}
    if large:
        known = (*worktree.git.fields("ls-files", "-z"), *before)
        large -= {folder for name in known for folder in _folders(name)}
    return {next((folder for folder in _folders(name) if folder in large), name) for name in names}


def _folders(name: str) -> list[str]:
    """Return the folders above a file, outermost first."""
    return [f"{parent}/" for parent in reversed(PurePosixPath(name).parents[:-1])]
