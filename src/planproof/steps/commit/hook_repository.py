"""Gives the commit hooks a git directory of their own, which shares the repository's objects.

Hooks expect what they find in a person's checkout: a named branch, and refs that they may write, as
lint-staged does to the stash. A worktree offers neither, since its refs are the user's.
"""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from planproof.workspace.files import copy_atomically
from planproof.workspace.pool.worktree import Worktree

_NOT_SHARED = ("refs", "reftable", "logs", "worktrees", "rebase-merge", "rebase-apply", "sequencer")
_READABLE_REFS = ("refs/heads", "refs/remotes", "refs/tags")


def hook_repository(worktree: Worktree, branch: str, base: str, settings: Sequence[tuple[str, str]]) -> Path:
    """Make a git directory for the worktree, with `branch` checked out at `base`, and return its path."""
    repository, folder = worktree.repository, worktree.private / "git"
    shutil.rmtree(folder, ignore_errors=True)
    head = folder / "refs/heads" / branch
    head.parent.mkdir(parents=True)
    head.write_text(f"{base}\n")
    (folder / "HEAD").write_text(f"ref: refs/heads/{branch}\n")
    refs = repository.git.raw("for-each-ref", "--format=%(objectname) %(refname)", *_READABLE_REFS)
    (folder / "packed-refs").write_bytes(refs)
    for entry in repository.common_dir.iterdir():
        if entry.name == "shallow" or (entry.is_dir() and entry.name not in _NOT_SHARED):
            (folder / entry.name).symlink_to(entry)
    identity = [(key, value) for key, value in repository.settings.items() if key.startswith("user.")]
    own = [
        ("include.path", str(repository.common_dir / "config")),
        ("core.repositoryFormatVersion", "1"),
        ("core.bare", "false"),
        ("core.worktree", str(worktree.path)),
        ("core.sparseCheckout", "false"),
        ("core.fsmonitor", "false"),
        ("extensions.objectFormat", repository.settings.get("extensions.objectformat", "sha1")),
        # Not all refs are here, so a clean-up would take objects that are in use for garbage.
        ("extensions.preciousObjects", "true"),
        ("gc.auto", "0"),
        ("maintenance.auto", "false"),
    ]
    config = "".join(_config_entry(key, value) for key, value in (*own, *identity, *settings))
    (folder / "config").write_text(config, encoding="utf-8", errors="surrogateescape")
    return folder


@contextmanager
def linked_to(worktree: Worktree, git_dir: Path) -> Iterator[None]:
    """Make the worktree's `.git` this directory for the block, as hooks drop GIT_DIR or read `.git/`."""
    link, index = worktree.path / ".git", Path(f"{worktree.git_dir}/index")
    own = link.read_bytes()
    copy_atomically(index, git_dir / "index")  # git cannot rename a linked one across the sandbox's mounts
    replacement = worktree.private / "link"
    replacement.unlink(missing_ok=True)
    replacement.symlink_to(git_dir)
    replacement.replace(link)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):  # the pool notices a worktree that was deleted
            replacement.unlink(missing_ok=True)  # a hook may have put a symlink here
            replacement.write_bytes(own)
            replacement.replace(link)
            copy_atomically(git_dir / "index", index)


def _config_entry(key: str, value: str) -> str:
    section, _, rest = key.partition(".")
    subsection, _, name = rest.rpartition(".")
    heading = f"{section} {_quoted(subsection)}" if subsection else section
    return f"[{heading}]\n\t{name} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # git's config escapes quotes and newlines as JSON does
