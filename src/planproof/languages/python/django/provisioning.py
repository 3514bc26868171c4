"""Installs the module that gives a Django project a test database for each slot."""

from collections.abc import Sequence
from pathlib import Path

from planproof.languages.python import virtualenvs
from planproof.model.config import Project
from planproof.testing.scripts import small_text
from planproof.workspace.provisioning.provisioner import Provisioner

_MODULE = "planproof_django"
_SOURCE = Path(__file__).with_name("inside") / f"{_MODULE}.py"
_SITECUSTOMIZE = f"import {_MODULE}\n\n{_MODULE}.run_hidden_sitecustomize()\n"


class DjangoProvisioner(Provisioner):
    """Has Python load the module at start-up, in two ways.

    PYTHONPATH reaches any interpreter. A `.pth` file reaches the worktree's own, also where a command sets
    PYTHONPATH anew, and where a hosting agent starts it without our variables.
    """

    @property
    def _folder(self) -> Path:
        return self.worktree.private / "django"

    def finish_setup(self, project: Project, manifests: list[str]) -> None:
        if not self._uses_django(project, manifests):
            return
        files = {
            self._folder / _SOURCE.name: _SOURCE.read_text(encoding="utf-8"),
            self._folder / "sitecustomize.py": _SITECUSTOMIZE,
            self._folder / "slot": str(self.worktree.slot),
        }
        start = f"import sys; sys.path.append({str(self._folder)!a}); import {_MODULE}; sys.path.pop()\n"
        virtualenv = virtualenvs.own_virtualenv(self.worktree, project) or virtualenvs.layer(self.worktree)
        if not virtualenv.is_symlink():  # which could lead to the user's own
            files |= {folder / f"{_MODULE}.pth": start for folder in virtualenv.glob("lib/*/site-packages")}
        self._folder.mkdir(exist_ok=True)
        for path, text in files.items():
            if small_text(path) != text:
                path.write_text(text, encoding="utf-8")

    def import_paths(self, projects: Sequence[Project]) -> dict[str, list[Path]]:
        return {"PYTHONPATH": [self._folder]} if self._folder.is_dir() else {}

    def _uses_django(self, project: Project, manifests: list[str]) -> bool:
        home = self.worktree.path / project.dir
        files = [home / "manage.py", *home.glob("*/manage.py"), *(self.worktree.path / m for m in manifests)]
        return any("django" in small_text(path).lower() for path in files)
