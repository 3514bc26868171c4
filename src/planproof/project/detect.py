"""Finds a repository's projects, and the commands that set up, check and test each."""

from pathlib import Path
from typing import Protocol

from planproof.languages.go import detection as go
from planproof.languages.node import detection as node
from planproof.languages.python import detection as python
from planproof.languages.rust import detection as rust
from planproof.model.config import Project
from planproof.project.listing import Folder, Listing
from planproof.workspace.manifests import is_aside


class Language(Protocol):
    def is_project(self, folder: Folder) -> bool:
        """Whether the folder has a manifest."""

    def covers(self, folder: Folder, nested: Folder) -> bool:
        """Whether the commands for `folder` also serve a project below it, as in a workspace."""

    def detect(self, folder: Folder, apart: list[str]) -> Project:
        """`apart` are the folders below, relative to this one, that are projects of their own."""


LANGUAGES: tuple[Language, ...] = (python, node, go, rust)


def detect_projects(root: Path) -> tuple[Project, ...]:
    """One project a folder, the root's first. Reads files, and runs none of the project's code."""
    listing = Listing.of(root)
    folders = [
        Folder(listing, path) for path in sorted({".", *listing.folders}, key=_depth) if not is_aside(path)
    ]
    found: dict[str, list[Project]] = {}
    for language in LANGUAGES:
        owners = _owners(language, folders)
        for folder in owners:
            project = language.detect(folder, _below(folder, owners))
            # A nested manifest with nothing to run is not worth a set-up in every worktree.
            if project.test or project.checks or (folder.path == "." and project.setup):
                found.setdefault(folder.path, []).append(project)
    if not any(python.is_project(folder) for folder in folders) and (bare := python.detect_bare(folders[0])):
        found.setdefault(".", []).append(bare)
    return tuple(_merged(path, found[path]) for path in sorted(found, key=_depth))


def detect_in(listing: Listing, path: str) -> Project:
    """The commands for a folder that the user named."""
    folder = Folder(listing, path)
    found = [language.detect(folder, []) for language in LANGUAGES if language.is_project(folder)]
    if not found and (bare := python.detect_bare(folder)):
        found = [bare]
    return _merged(path, found)


def _depth(path: str) -> tuple[int, str]:
    return (0 if path == "." else 1 + path.count("/"), path)


def _owners(language: Language, folders: list[Folder]) -> list[Folder]:
    owners: list[Folder] = []
    for folder in filter(language.is_project, folders):
        if not any(owner.relative(folder.path) and language.covers(owner, folder) for owner in owners):
            owners.append(folder)
    return owners


def _below(folder: Folder, others: list[Folder]) -> list[str]:
    return [inner for other in others if other is not folder and (inner := folder.relative(other.path))]


def _merged(path: str, parts: list[Project]) -> Project:
    """A folder has one suite. Where two languages share it, the second's tests count as a check."""
    tests = [part.test for part in parts if part.test]
    checks = (*(check for part in parts for check in part.checks), *tests[1:])
    setup = tuple(command for part in parts for command in part.setup)
    detected = tuple(name for name, found in (("test", tests), ("checks", checks), ("setup", setup)) if found)
    return Project(path, tests[0] if tests else None, checks, setup, detected=detected)
