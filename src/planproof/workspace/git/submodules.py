"""Fills a worktree's submodules and LFS files from the user's own objects, with no network."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from planproof.workspace.git.command import Git
from planproof.workspace.pool.worktree import Worktree


def fill_submodules(worktree: Worktree) -> str | None:
    """Check out the worktree's submodules. Returns what could not be done, if anything."""
    # In an agent's worktree git's own index is at the base, and the private one has the work on top.
    index = worktree.private / "index"
    env = {"GIT_INDEX_FILE": str(index)} if worktree.state.commit is None and index.exists() else {}
    return _fill(worktree, worktree.path, env)


class Edit(NamedTuple):
    content: bytes | None
    """None for a file that was removed."""
    tracked: bool
    """Otherwise it is new, and may be only a build's output."""


def edits_in_submodules(worktree: Worktree, base: str) -> dict[str, Edit]:
    """Return the files that were written or removed inside submodules, which a snapshot leaves out."""
    edits = _edited(worktree, worktree.path, base)
    return {path.relative_to(worktree.path).as_posix(): edit for path, edit in edits}


def _edited(worktree: Worktree, parent: Path, commit: str) -> Iterator[tuple[Path, Edit]]:
    for path, recorded in submodules(parent, "ls-tree", "-rz", commit):
        folder = parent / path
        if not (folder / ".git").exists():
            files = filter(Path.is_file, folder.rglob("*"))
            yield from ((file, Edit(file.read_bytes(), False)) for file in files)
            continue
        git, users = Git(folder), worktree.repository.root / folder.relative_to(worktree.path)
        # Moving to a commit that the user has too is a change that can land.
        head = git.maybe("rev-parse", "HEAD") or recorded
        since = head if (users / ".git").exists() and _has(Git(users), head) else recorded
        if not _has(git, since):
            continue
        ours = (f"--exclude={each}" for each in (*worktree.tooling.generated, *_kept_in(worktree, folder)))
        tracked = git.fields("diff", "--name-only", "-z", "--no-renames", since, "--")
        for name in (*tracked, *git.fields("ls-files", "-z", "--others", "--exclude-standard", *ours)):
            file = folder / name
            if not file.is_symlink() and not file.is_dir():
                yield file, Edit(file.read_bytes() if file.is_file() else None, name in tracked)
        yield from _edited(worktree, folder, since)


def submodules(parent: Path, *listing: str, env: Mapping[str, str] | None = None) -> list[tuple[str, str]]:
    """Return each submodule's path and commit, from what `ls-tree` or `ls-files --stage` lists."""
    if not (parent / ".gitmodules").exists():
        return []
    entries = (entry.partition("\t") for entry in Git(parent).fields(*listing, env=env))
    return [(path, max(head.split(), key=len)) for head, _, path in entries if head.startswith("160000")]


def _has(git: Git, commit: str) -> bool:
    return git.maybe("cat-file", "-e", f"{commit}^{{commit}}") is not None


def _kept_in(worktree: Worktree, folder: Path) -> list[str]:
    inside = f"/{folder.relative_to(worktree.path)}/"
    return [f"/{each.removeprefix(inside)}" for each in worktree.state.kept if each.startswith(inside)]


def _fill(worktree: Worktree, parent: Path, env: Mapping[str, str]) -> str | None:
    for path, commit in submodules(parent, "ls-files", "-z", "--stage", env=env):
        name = (parent / path).relative_to(worktree.path)
        users = worktree.repository.root / name
        if not (users / ".git").exists():
            continue
        git = _repository_sharing_objects(parent / path, users)
        if not _has(git, commit):
            place = commit[:12]
            return f"The submodule {name} is recorded at {place}, which your checkout of it does not have."
        git.raw("checkout", "-qf", "--detach", commit, "--")
        kept = _kept_in(worktree, parent / path)
        git.raw("clean", "-ffdxq", *(f"--exclude={each}" for each in (*worktree.tooling.build_caches, *kept)))
        if problem := _fill(worktree, parent / path, {}):
            return problem
    return None


def _repository_sharing_objects(folder: Path, users: Path) -> Git:
    """Make `folder` a repository that reads the user's objects, but cannot change theirs."""
    git, alternates = Git(folder), folder / ".git/objects/info/alternates"
    if not alternates.exists():
        asked = Git(users).text(
            "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-object-format"
        )
        source, _, object_format = asked.rpartition("\n")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        git.raw("init", "-q", "--template=", f"--object-format={object_format}")
        git.raw("config", "lfs.storage", f"{source}/lfs")
        if Path(source, "shallow").exists():
            shutil.copy(Path(source, "shallow"), folder / ".git")
        alternates.write_bytes(os.fsencode(f"{source}/objects\n"))
    (folder / ".git/index.lock").unlink(missing_ok=True)
    return git


def fill_lfs(worktree: Worktree) -> None:
    """Replace LFS pointers by their content, where the user has switched that off for checkouts."""
    if (worktree.repository.common_dir / "lfs/objects").exists() and (
        os.environ.get("GIT_LFS_SKIP_SMUDGE")
        or "--skip" in (worktree.git.maybe("config", "filter.lfs.process") or "")
    ):
        worktree.git.raw("lfs", "checkout")
