"""Finds a repository's projects, and the commands that set up, check and test each."""

from collections.abc import Iterable
from pathlib import Path

from planproof.languages.language import Detection, Language
from planproof.languages.listing import Folder, Listing
from planproof.languages.table import LANGUAGES, TOOLING
from planproof.model.config import Project


def detect_projects(root: Path) -> tuple[Project, ...]:
    """Return one project for each folder that has any, the root's first. Runs none of their code."""
    listing = Listing.of(root)
    paths = sorted({".", *listing.folders}, key=_depth)
    folders = [Folder(listing, path) for path in paths if not TOOLING.is_auxiliary(path)]
    found: dict[str, list[Project]] = {}
    without_manifest = []
    for language in LANGUAGES:
        if not language.detection:
            continue
        detection = language.detection()
        owners = _owners(detection, folders)
        for folder in owners:
            project = detection.detect(folder, _below(folder, owners))
            # A nested manifest with nothing to run is not worth a set-up in every worktree.
            if project.test or project.checks or (folder.path == "." and project.setup):
                found.setdefault(folder.path, []).append(project)
        if not owners:
            without_manifest.append(language)
    for project in _detect_without_manifest(without_manifest, folders[0]):
        found.setdefault(".", []).append(project)
    return tuple(_merged(path, found[path]) for path in sorted(found, key=_depth))


def detect_in(listing: Listing, path: str) -> Project:
    """Return the commands for a folder that the user named."""
    folder = Folder(listing, path)
    detections = [language.detection() for language in LANGUAGES if language.detection]
    found = [detection.detect(folder, []) for detection in detections if detection.is_project(folder)]
    return _merged(path, found or _detect_without_manifest(LANGUAGES, folder))


def _detect_without_manifest(languages: Iterable[Language], folder: Folder) -> list[Project]:
    detectors = [each.detect_without_manifest() for each in languages if each.detect_without_manifest]
    return [project for detect in detectors if (project := detect(folder))]


def _depth(path: str) -> tuple[int, str]:
    return (0 if path == "." else 1 + path.count("/"), path)


def _owners(detection: Detection, folders: list[Folder]) -> list[Folder]:
    """Return the projects whose commands are not those of a project above them."""
    owners: list[Folder] = []
    for folder in filter(detection.is_project, folders):
        if not any(owner.relative(folder.path) and detection.covers(owner, folder) for owner in owners):
            owners.append(folder)
    return owners


def _below(folder: Folder, others: list[Folder]) -> list[str]:
    return [inner for other in others if other is not folder and (inner := folder.relative(other.path))]


def _merged(path: str, parts: list[Project]) -> Project:
    """Join the projects of several languages in one folder. Test commands after the first become checks."""
    tests = [part.test for part in parts if part.test]
    checks = (*(check for part in parts for check in part.checks), *tests[1:])
    setup = tuple(command for part in parts for command in part.setup)
    detected = tuple(name for name, found in (("test", tests), ("checks", checks), ("setup", setup)) if found)
    return Project(path, tests[0] if tests else None, checks, setup, detected=detected)
