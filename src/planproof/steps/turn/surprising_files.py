"""Tells the user of files in an agent's work that they would not expect a commit to have, or to lack."""

from contextlib import suppress

from planproof.model.display import listed
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.worktree import Worktree

LARGE_BYTES = 5_000_000
_MOST_NAMED = 8


def surprising_files(worktree: Worktree, base: str, tree: str) -> list[str]:
    """Return notes on core dumps, large files and ignored files. `tree` is the worktree's last snapshot."""
    repository = worktree.repository
    written = [change for change in repository.changes(base, tree) if change.new_id]
    forced = set(worktree.force_added())
    large, small = [], []
    for change in written:
        with suppress(OSError):
            size = (worktree.path / change.path).lstat().st_size
            if size >= LARGE_BYTES and not _was_large(repository, change.old_id):
                large.append(f"{change.path} ({size / 1e6:.0f} MB)")
            elif not change.old_id:
                small.append((size, change.path))
    if (total := sum(size for size, _ in small)) >= LARGE_BYTES:
        large.append(f"{total / 1e6:.0f} MB in {len(small)} new files such as {max(small)[1]}")
    found = {
        "A program crashed in the agent's worktree, and its core dump is left out": worktree.core_dumps,
        "The work has large files, which stay in git's history once it lands": large,
        "The agent added files by force that git ignores, and they land with the work": [
            change.path for change in written if not change.old_id and change.path in forced
        ],
    }
    return [f"{what}: {listed(names, _MOST_NAMED)}." for what, names in found.items() if names]


def _was_large(repository: Repository, blob: str | None) -> bool:
    return blob is not None and int(repository.git.maybe("cat-file", "-s", blob) or 0) >= LARGE_BYTES
