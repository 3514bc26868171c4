"""Fills a worktree's submodules and LFS files from the user's own objects, with no network."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from planproof.workspace.git import Git
from planproof.workspace.worktree import BUILD_CACHES, Worktree


def fill_submodules(worktree: Worktree) -> str | None:
    """Returns what could not be done, if anything."""
    # In an agent's worktree git's own index is at the base, and the private one has the work on top.
    index = worktree.private / "index"
    env = {"GIT_INDEX_FILE": str(index)} if worktree.memo.commit is None and index.exists() else {}
    return _fill(worktree, worktree.path, env)


def _fill(worktree: Worktree, parent: Path, env: Mapping[str, str]) -> str | None:
    if not (parent / ".gitmodules").exists():
        return None
    for entry in Git(parent).fields("ls-files", "-z", "--stage", env=env):
        header, _, path = entry.partition("\t")
        mode, commit, _ = header.split()
        if mode != "160000":
            continue
        name = (parent / path).relative_to(worktree.path)
        users = worktree.repository.root / name
        if not (users / ".git").exists():
            continue
        git = _borrowing(parent / path, users)
        if git.maybe("cat-file", "-e", f"{commit}^{{commit}}") is None:
            return (
                f"The submodule {name} is recorded at {commit[:12]}, which your checkout of it does not have."
            )
        git.raw("checkout", "-qf", "--detach", commit, "--")
        inside = f"/{name}/"
        kept = [
            f"/{pattern.removeprefix(inside)}" for pattern in worktree.memo.kept if pattern.startswith(inside)
        ]
        git.raw("clean", "-ffdxq", *(f"--exclude={each}" for each in (*BUILD_CACHES[1:], *kept)))
        if problem := _fill(worktree, parent / path, {}):
            return problem
    return None


def _borrowing(folder: Path, users: Path) -> Git:
    """A repository of its own, so that nothing done in it reaches the user's."""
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
    """A checkout leaves pointers where the user has switched smudging off."""
    if (worktree.repository.common_dir / "lfs/objects").exists() and (
        os.environ.get("GIT_LFS_SKIP_SMUDGE")
        or "--skip" in (worktree.git.maybe("config", "filter.lfs.process") or "")
    ):
        worktree.git.raw("lfs", "checkout")
