"""Gives a worktree somewhere to install Python packages that is not the user's environment.

A project whose set-up installs packages has its own `.venv`. Any other borrows the user's interpreter, and
installers are pointed at a layer: an empty virtualenv beside the worktree that sees the user's packages.
"""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from planproof.model.config import Project
from planproof.workspace.pool.worktree import Worktree

_MANAGERS = re.compile(r"\b(uv (sync|venv|run)|venv|virtualenv|poetry|pdm|pipenv)\b")
_PIP = re.compile(r"(?<![\w./-])pip3?\b")
_DESCRIBE = (
    "import os, sys; print(getattr(sys, '_base_executable', sys.executable));"
    "print('python%d.%d' % sys.version_info[:2]);"
    "print(*(p for p in sys.path if p.endswith('-packages') and os.path.isdir(p)), sep='\\n')"
)


def own_virtualenv(worktree: Worktree, project: Project) -> Path | None:
    """Return where the project's own virtualenv is or will be, or None if set-up makes none."""
    folder = worktree.path / project.dir / ".venv"
    setup = "\n".join(project.setup)
    owned = setup and (_MANAGERS.search(setup) or _PIP.search(setup) or (folder / "pyvenv.cfg").exists())
    return folder if owned else None


def creation_command(project: Project) -> str | None:
    """Return the command that creates `.venv`, if set-up installs into whichever environment is active."""
    setup = "\n".join(project.setup)
    if _MANAGERS.search(setup) or not _PIP.search(setup):
        return None
    return "uv venv --quiet .venv" if "uv pip" in setup else "python3 -m venv .venv"


def guards(worktree: Worktree) -> Path:
    """Return the folder of a `pip` that installs only into VIRTUAL_ENV, even one that has no pip."""
    return worktree.private / "guards"


def layer(worktree: Worktree) -> Path:
    return worktree.private / "layer"


def write_guards(worktree: Worktree, search_path: str) -> None:
    pip = shutil.which("pip3", path=search_path) or shutil.which("pip", path=search_path)
    python = '"${VIRTUAL_ENV:?pip needs a virtualenv here}/bin/python"'
    outside = (
        f'{python} -c "import pip" 2>/dev/null || exec {shlex.quote(pip)} --python {python} "$@"\n'
        if pip
        else ""
    )
    for name in ("pip", "pip3"):
        _script(guards(worktree) / name, f'{outside}exec {python} -m pip "$@"')


def build_layer(worktree: Worktree, environment: Mapping[str, str]) -> None:
    """Create the layer. Its files are written directly, because `python -m venv` is slow."""
    folder = layer(worktree)
    shutil.rmtree(folder, ignore_errors=True)
    path = environment["PATH"]
    pythons = {name: at for name in ("python", "python3") if (at := shutil.which(name, path=path))}
    described = _describe(Path(next(iter(pythons.values()))), environment) if pythons else None
    if described is None:
        return
    base, version, *sites = described
    packages = folder / "lib" / version / "site-packages"
    packages.mkdir(parents=True)
    lines = [*sites, *(f"import site; site.addsitedir({site!a})" for site in sites)]
    (packages / "borrowed.pth").write_bytes(os.fsencode("\n".join(lines) + "\n"))
    (folder / "bin").mkdir()
    for name in ("python", "python3"):
        (folder / "bin" / name).symlink_to(base)
    for name, real in pythons.items():
        # All but pip runs on the user's interpreter itself, so that sys.prefix is what tests expect.
        to_layer = f'[ "$1 $2" = "-m pip" ] && exec {shlex.quote(str(folder / "bin" / name))} "$@"'
        _script(folder / "front" / name, f'{to_layer}\nexec {shlex.quote(real)} "$@"')
    settings = f"home = {Path(base).parent}\ninclude-system-site-packages = false\n"
    (folder / "pyvenv.cfg").write_bytes(os.fsencode(settings))


def _describe(python: Path, environment: Mapping[str, str]) -> list[str] | None:
    """Return the base interpreter, its version's folder name, and the folders of its packages."""
    prefix = python.parent.parent
    sites = list(prefix.glob("lib/python*/site-packages"))
    if (prefix / "pyvenv.cfg").is_file() and python.is_symlink() and len(sites) == 1:
        return [str(python.resolve()), sites[0].parent.name, str(sites[0])]
    try:
        done = subprocess.run(
            [python, "-c", _DESCRIBE], input=b"", capture_output=True, env=environment, cwd="/", timeout=60
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    lines = list(filter(None, os.fsdecode(done.stdout).split("\n")))
    return lines if not done.returncode and len(lines) > 1 else None


def _script(path: Path, body: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.fsencode(f"#!/bin/sh\n{body}\n"))
    path.chmod(0o755)
