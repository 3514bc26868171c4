"""Finds the repository that a command was started in."""

from pathlib import Path

from planproof.workspace.git.repository import Repository


def current_repository() -> Repository:
    return Repository.require(Path.cwd())


def project_root(folder: Path) -> Path:
    """Return the root of the repository around `folder`, or `folder` itself if there is none."""
    repository = Repository.around(folder)
    return repository.root if repository else folder
