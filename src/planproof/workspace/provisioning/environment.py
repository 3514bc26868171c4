"""The environment in which a worktree's commands run: the user's, turned away from their checkout."""

import os
import re
from functools import lru_cache
from pathlib import Path

from planproof.model.config import Project
from planproof.workspace.agent_credentials import is_agent_key
from planproof.workspace.git.command import inherited_environment
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.setup_state import noted
from planproof.workspace.provisioning.virtualenvs import guards, layer, own_virtualenv

# Each would send an installer to the user's environment, or a build to a folder that worktrees share.
_DESTINATIONS = frozenset(
    (
        *("VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "POETRY_ACTIVE", "PIPENV_ACTIVE", "CARGO_TARGET_DIR"),
        *("UV_PROJECT_ENVIRONMENT", "UV_PROJECT", "UV_WORKING_DIR", "UV_SYSTEM_PYTHON"),
        *("PIP_PYTHON", "PIP_PREFIX", "PIP_TARGET", "PIP_USER", "PIP_ROOT"),
        *("npm_config_local_prefix", "INIT_CWD", "PYTHONPYCACHEPREFIX"),
    )
)
_IN_PROJECT = {
    "POETRY_VIRTUALENVS_CREATE": "true",
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "PIPENV_VENV_IN_PROJECT": "1",
    "PDM_VENV_IN_PROJECT": "1",
}
_REFERENCE = re.compile(r"\$\{(\w+)\}")


def command_environment(worktree: Worktree, project: Project) -> dict[str, str]:
    """For tests, checks and set-up. Holds no agent's key, unless the project's `env` names it."""
    inherited = _with_tools(worktree, (project,))
    given = {
        name: _REFERENCE.sub(lambda reference: inherited.get(reference[1], ""), value)
        for name, value in project.env
    }
    environment = {name: value for name, value in inherited.items() if not is_agent_key(name)} | given
    _prepend(environment, "PYTHONPATH", _import_roots(worktree, (project,)))
    return environment


def agent_environment(worktree: Worktree, projects: tuple[Project, ...]) -> dict[str, str]:
    """For an agent: its keys, and the worktree's tools in place of the user's."""
    environment = _with_tools(worktree, projects)
    for project in projects:
        for name, value in project.env:
            # A key or an address that is meant for the tests must not replace the agent's own.
            if not is_agent_key(name) and not is_agent_key(re.sub(r"_[A-Z_]*URL$", "_KEY", name)):
                environment[name] = _REFERENCE.sub(lambda ref: environment.get(ref[1], ""), value)
    _prepend(environment, "PYTHONPATH", _import_roots(worktree, projects))
    return environment


def users_environment(worktree: Worktree) -> dict[str, str]:
    """With search paths that led into the user's checkout leading into the worktree."""
    environment = {"PATH": os.defpath} | inherited_environment()
    for name in _DESTINATIONS:
        environment.pop(name, None)
    if "/" in environment.get("UV_PYTHON", ""):  # a version is harmless; a path is where `uv pip` installs
        del environment["UV_PYTHON"]
    for name in ("PATH", "PYTHONPATH", "NODE_PATH", "MYPYPATH"):
        if environment.get(name):
            entries = environment[name].split(os.pathsep)
            environment[name] = os.pathsep.join(
                moved for entry in entries for moved in _moved(worktree, entry)
            )
    return environment


def _moved(worktree: Worktree, entry: str) -> list[str]:
    root = worktree.repository.root
    if not entry.startswith("/"):
        return [entry]
    path = _within(root, entry)
    if path is None or (path.parent / "pyvenv.cfg").exists():
        return [entry]
    twin = worktree.path / path.relative_to(root)
    return [str(twin)] if twin.exists() else [str(twin), entry]


@lru_cache(maxsize=256)  # asked of every entry of PATH, for every command
def _within(root: Path, entry: str) -> Path | None:
    path = Path(entry if entry.startswith(f"{root}/") else os.path.realpath(entry))
    return path if path.is_relative_to(root) else None


def _with_tools(worktree: Worktree, projects: tuple[Project, ...]) -> dict[str, str]:
    environment = users_environment(worktree) | _IN_PROJECT
    own = [folder for project in projects if (folder := own_virtualenv(worktree, project))]
    tools = [folder / "bin" for folder in own]
    tools += [guards(worktree)] * guards(worktree).exists()
    if own:
        for name in ("CONDA_PREFIX", "CONDA_DEFAULT_ENV", "PYTHONHOME"):
            environment.pop(name, None)
        if (own[0] / "pyvenv.cfg").exists():
            environment["VIRTUAL_ENV"] = str(own[0])
    elif (layer(worktree) / "pyvenv.cfg").exists():
        environment["VIRTUAL_ENV"] = str(layer(worktree))
        tools += [layer(worktree) / "front", layer(worktree) / "bin"]
        _prepend(environment, "PYTHONPATH", list(layer(worktree).glob("lib/*/site-packages")))
    modules = (worktree.path / project.dir / "node_modules/.bin" for project in projects)
    _prepend(environment, "PATH", tools)
    # Last, so that a package of the project's cannot stand in for git or for an agent.
    environment["PATH"] = os.pathsep.join([environment["PATH"], *map(str, filter(Path.is_dir, modules))])
    return environment


def _import_roots(worktree: Worktree, projects: tuple[Project, ...]) -> list[Path]:
    return [
        worktree.path / root for project in projects for root in noted(worktree, f"roots of {project.dir}")
    ]


def _prepend(environment: dict[str, str], name: str, folders: list[Path]) -> None:
    if folders:
        environment[name] = os.pathsep.join(filter(None, [*map(str, folders), environment.get(name)]))
