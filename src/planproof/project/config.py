"""Loads the user's settings, and fills in the commands that they leave out."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from planproof.model.config import Budget, Config, Project
from planproof.model.policy import Overrides
from planproof.project import settings
from planproof.project.config_file import ConfigFile, find_config

DETECTABLE = ("test", "checks", "setup")
Given = Mapping[str, Any]
"""The fields of a Project that the config sets."""


def load_config(root: Path, *, declared_commands: bool = False) -> Config:
    """Read the config in the user's checkout, never a worktree, and detect the commands that it omits."""
    file = find_config(root) or ConfigFile("", "", {})
    flat = {key: value for key, value in file.values.items() if key != "project"}
    values = settings.read_table(file, flat, settings.TOP)
    given = _among(values, settings.COMMANDS)
    if "project" in file.values:
        projects = _listed_projects(root, _tables(root, file, given), declared_commands)
    else:
        projects = _implied_projects(root, given, declared_commands)
    return Config(
        projects=projects,
        run_budget=_budget(values, "max_"),
        task_budget=_budget(values, "max_task_"),
        rules=Overrides(**_among(values, settings.RULES)),
        **_among(values, settings.GENERAL),
    )


def _among(values: Given, keys: Mapping[str, object]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in keys}


def _budget(values: Given, prefix: str) -> Budget:
    return Budget(values.get(f"{prefix}cost"), values.get(f"{prefix}tokens"), values.get(f"{prefix}minutes"))


def _tables(root: Path, file: ConfigFile, flat: Given) -> list[Given]:
    tables = file.values["project"]
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        mend = "Start each project's table with [[project]], in double brackets."
        raise file.error(("project",), "`project` must be a list of tables.", mend)
    if stray := next((key for key in flat if key != "env"), None):
        mend = 'Move it into a [[project]] table; the one for the root has dir = ".".'
        raise file.error((stray,), f"`{stray}` cannot stand beside [[project]] tables.", mend)
    read: dict[str, Given] = {}
    for index, table in enumerate(tables):
        given = settings.read_table(file, table, settings.PROJECT, ("project", index))
        place, folder = ("project", index, "dir"), given.get("dir")
        if folder is None:
            mend = 'Add its folder, or dir = "." for the root.'
            raise file.error(place, "this project has no `dir`.", mend)
        if folder in read:
            raise file.error(place, f"two projects have dir = {folder!r}.", "Merge their tables.")
        if not (root / folder).resolve().is_relative_to(root.resolve()):
            raise file.error(place, f"{folder!r} leads out of the repository.", "Name a folder inside it.")
        if not (root / folder).is_dir():
            mend = "Name a folder that exists, relative to the repository's root."
            raise file.error(place, f"there is no folder {folder!r}.", mend)
        variables = dict(flat.get("env", ())) | dict(given.get("env", ()))
        read[folder] = given | {"env": tuple(variables.items())}
    return list(read.values())


def _complete(given: Given) -> bool:
    return all(key in given for key in DETECTABLE)


def _listed_projects(root: Path, tables: list[Given], declared: bool) -> tuple[Project, ...]:
    if all(map(_complete, tables)):
        return tuple(Project(**given) for given in tables)
    from planproof.languages.listing import Listing
    from planproof.project.detect import detect_in

    listing = Listing.of(root)
    return tuple(_filled(root, detect_in(listing, given["dir"]), given, declared) for given in tables)


def _implied_projects(root: Path, given: Given, declared: bool) -> tuple[Project, ...]:
    if _complete(given):
        return (Project(**given),)
    from planproof.project.detect import detect_projects

    found = detect_projects(root)
    at_root = [project for project in found if project.dir == "."]
    top = _filled(root, at_root[0] if at_root else Project(), given, declared)
    # A command that is given for the root speaks for the whole repository.
    spoken_for: dict[str, Any] = {key: None if key == "test" else () for key in DETECTABLE if key in given}
    nested = [
        _filled(root, project, spoken_for | {"env": given.get("env", ())}, False)
        for project in found
        if project.dir != "."
    ]
    return tuple(project for project in (top, *nested) if project.test or project.checks or project.setup)


def _filled(root: Path, found: Project, given: Given, declared: bool) -> Project:
    from planproof.project.declared import with_declared

    project = replace(with_declared(root, found) if declared else found, **given)
    return replace(project, detected=tuple(k for k in DETECTABLE if k not in given and getattr(project, k)))
