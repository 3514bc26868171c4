"""Keeps Python's installers, imports and bytecode inside a worktree."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from planproof.languages.python import PACKAGE_MANIFESTS, imports, virtualenvs
from planproof.model.config import Config, Project
from planproof.model.suite_run import Completed
from planproof.workspace.provisioning.environment import prepend, users_environment
from planproof.workspace.provisioning.provisioner import Provisioner
from planproof.workspace.provisioning.setup_state import digest, recall, record, setup_key

_IN_PROJECT = {
    "POETRY_VIRTUALENVS_CREATE": "true",
    "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    "PIPENV_VENV_IN_PROJECT": "1",
    "PDM_VENV_IN_PROJECT": "1",
}


class PythonProvisioner(Provisioner):
    def files_changed(self, paths: Iterable[str]) -> None:
        # Python trusts bytecode whose source has the same size and second, which quick edits often do.
        for name in paths:
            source = self.worktree.path / name
            cache = source.parent / "__pycache__"
            if source.suffix == ".py" and cache.is_dir():
                for compiled in os.listdir(cache):  # noqa: PTH208 (a Path for each is most of the cost)
                    if compiled.startswith(f"{source.stem}."):
                        (cache / compiled).unlink()
            # A folder that is left with no files would still import, as a namespace package.
            if not source.exists():
                with suppress(OSError):
                    cache.rmdir()
                with suppress(OSError):
                    os.removedirs(source.parent)

    def prepare(self, projects: Sequence[Project]) -> None:
        """Give pip somewhere to install that is not the user's environment."""
        if projects and not any(map(self._may_use_python, projects)):
            return
        worktree, environment = self.worktree, users_environment(self.worktree)
        inputs = [digest(environment["PATH"])]
        if recall(worktree, "layer") != inputs:
            virtualenvs.write_guards(worktree, environment["PATH"])
            virtualenvs.build_layer(worktree, environment)
            record(worktree, "layer", inputs)
            for project in projects:  # what set-up put in the old layer is gone
                if not virtualenvs.own_virtualenv(worktree, project):
                    record(worktree, setup_key(project), [])

    def _may_use_python(self, project: Project) -> bool:
        commands = " ".join((project.test or "", *project.setup, *project.checks))
        files = (self.worktree.path / project.dir / name for name in (*PACKAGE_MANIFESTS, "requirements.txt"))
        names_a_tool = re.search(r"python|pytest|\b(pip3?|uv|poetry)\b", commands)
        return bool(names_a_tool) or any(map(Path.exists, files))

    def is_installed(self, project: Project) -> bool:
        own = virtualenvs.own_virtualenv(self.worktree, project)
        return own is not None and (own / "bin/python").exists()

    def begin_setup(self, project: Project, *, first: bool) -> list[str]:
        record(self.worktree, f"imports of {project.dir}", [])
        record(self.worktree, f"roots of {project.dir}", [])
        creation = virtualenvs.creation_command(project)
        if (own := virtualenvs.own_virtualenv(self.worktree, project)) and (creation or first):
            shutil.rmtree(own, ignore_errors=True)  # half made, or pip would leave what is no longer declared
        return [creation] if creation else []

    def check_imports(
        self, project: Project, config: Config, manifests: list[str], run: Callable[[str], Completed]
    ) -> None:
        packages = imports.top_level_packages(self.worktree, project, manifests)
        inputs = [digest(project.test, sorted(packages), recall(self.worktree, "layer"))]
        if recall(self.worktree, f"imports of {project.dir}") != inputs:
            imports.check(self.worktree, project, packages, run)
            record(self.worktree, f"imports of {project.dir}", inputs)

    def activate(self, environment: dict[str, str], projects: Sequence[Project]) -> None:
        environment |= _IN_PROJECT
        if "/" in environment.get("UV_PYTHON", ""):  # a version is harmless; `uv pip` installs into a path
            del environment["UV_PYTHON"]
        guards, layer = virtualenvs.guards(self.worktree), virtualenvs.layer(self.worktree)
        own = [folder for each in projects if (folder := virtualenvs.own_virtualenv(self.worktree, each))]
        tools = [folder / "bin" for folder in own]
        if guards.exists():
            tools.append(guards)
        if own:
            for name in ("CONDA_PREFIX", "CONDA_DEFAULT_ENV", "PYTHONHOME"):
                environment.pop(name, None)
            if (own[0] / "pyvenv.cfg").exists():
                environment["VIRTUAL_ENV"] = str(own[0])
        elif (layer / "pyvenv.cfg").exists():
            environment["VIRTUAL_ENV"] = str(layer)
            tools += [layer / "front", layer / "bin"]
            prepend(environment, "PYTHONPATH", list(layer.glob("lib/*/site-packages")))
        prepend(environment, "PATH", tools)

    def import_paths(self, projects: Sequence[Project]) -> dict[str, list[Path]]:
        roots = (root for project in projects for root in recall(self.worktree, f"roots of {project.dir}"))
        return {"PYTHONPATH": [self.worktree.path / root for root in roots]}
