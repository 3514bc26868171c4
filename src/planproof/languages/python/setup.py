"""The commands that install a Python project into a worktree's virtualenv."""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from shutil import which
from typing import Any

from planproof.languages.listing import Folder, table
from planproof.languages.python.dependencies import Needs

_UV_INSTALL, _PIP_INSTALL = "uv pip install", "python -m pip install"
_UV_SOURCES = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
_PIP_SOURCES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_NO_INDEX")


def setup_commands(
    folder: Folder, pyproject: dict[str, Any], chosen: list[Needs], more: list[str]
) -> list[str]:
    """Return commands that install the project, its `chosen` lists and `more` undeclared packages."""
    tool = table(pyproject, "tool")
    uses_uv = folder.has("uv.lock") or table(tool, "uv").keys() & {"workspace", "sources", "dev-dependencies"}
    if uses_uv and which("uv") and not _switched_on("PIP_NO_INDEX"):
        first, install = _uv_sync(folder, pyproject, chosen), _UV_INSTALL
    elif (folder.has("poetry.lock") or "poetry" in tool) and which("poetry"):
        options = _options(chosen, poetry="--with", group="--with", extra="--extras")
        first, install = ["poetry", "install", "--no-interaction", *options], _PIP_INSTALL
    elif folder.has("Pipfile") and which("pipenv"):
        verb = ["sync"] if folder.has("Pipfile.lock") else ["install", "--skip-lock"]
        first, install = ["pipenv", *verb, "--dev"], _PIP_INSTALL
    else:
        return _pip(folder, pyproject, chosen, more)
    rest = [*_options(chosen, file="-r"), *more]
    return [shlex.join(first), f"{install} {shlex.join(rest)}"] if rest else [shlex.join(first)]


def rebuild_command(folder: Folder, pyproject: dict[str, Any], setup: list[str]) -> str | None:
    """Return the command that rebuilds compiled modules, which an editable install builds only once."""
    compiles = re.search(r"\b(ext_modules|rust_extensions|cffi_modules)\b", folder.text("setup.py")) or (
        "ext-modules" in table(pyproject, "tool", "setuptools")
        or table(pyproject, "build-system").get("build-backend") in ("maturin", "scikit_build_core.build")
    )
    if not compiles or not setup:
        return None
    install = _UV_INSTALL if setup[0].startswith("uv ") else _PIP_INSTALL
    return f"{install} --quiet --no-deps -e ."


def _options(chosen: list[Needs], **flags: str) -> list[str]:
    return [word for needs in chosen if needs.kind in flags for word in (flags[needs.kind], needs.name)]


def _uv_sync(folder: Folder, pyproject: dict[str, Any], chosen: list[Needs]) -> list[str]:
    words = ["uv", "sync"]
    # A frozen sync downloads from the addresses in the lock, whatever index the user has named.
    if folder.has("uv.lock") and not any(map(os.environ.get, _UV_SOURCES)):
        words.append("--frozen")
    if "workspace" in table(pyproject, "tool", "uv"):
        words.append("--all-packages")
    return [*words, *_options(chosen, group="--group", extra="--extra")]


def _pip(folder: Folder, pyproject: dict[str, Any], chosen: list[Needs], more: list[str]) -> list[str]:
    uv = which("uv") and (_switched_on("UV_OFFLINE") or not _only_pip_knows_the_index())
    install = _UV_INSTALL if uv else _PIP_INSTALL
    if not uv and _switched_on("UV_OFFLINE"):
        install += " --no-index"
    # Groups are installed by name where possible, so that a task can add to one. Pip learnt that in 25.1.
    offline = _switched_on("PIP_NO_INDEX") or _switched_on("UV_OFFLINE")
    by_name = "dependency-groups" in pyproject and (uv or not offline)
    groups = _options(chosen, group="--group") if by_name else []
    spelled = ("poetry", "pipenv") if by_name else ("poetry", "pipenv", "group")
    lines = (line for needs in chosen if needs.kind in spelled for line in needs.requirements)
    words = [*groups, *lines, *more]
    extras = ",".join(needs.name for needs in chosen if needs.kind == "extra")
    if is_package(folder, pyproject):
        words = ["-e", f".[{extras}]" if extras else ".", *words]
    else:
        listed = (needs for needs in chosen if needs.kind in ("main", "extra"))
        words = [*(line for needs in listed for line in needs.requirements if line != "python"), *words]
    files = _options(chosen, file="-r")
    hashed = any("--hash=" in line for needs in chosen for line in needs.requirements)
    batches = [files, words] if hashed else [[*files, *words]]  # hashes are all or nothing in one call
    if groups and not uv:
        batches.insert(0, ["pip>=25.1"])
    return [f"{install} {shlex.join(batch)}" for batch in batches if batch]


def is_package(folder: Folder, pyproject: dict[str, Any]) -> bool:
    """Whether the project itself can be installed. An application that names no build system often cannot."""
    tool = table(pyproject, "tool")
    if table(tool, "uv").get("package") is False or table(tool, "poetry").get("package-mode") is False:
        return False
    if folder.has("setup.py") or "[metadata]" in folder.text("setup.cfg"):
        return True
    named = "project" in pyproject or "poetry" in tool
    built = "build-system" in pyproject or "setuptools" in tool or any((folder / "src").files(".py"))
    return named and built


def _switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false", "no", "off")


def _only_pip_knows_the_index() -> bool:
    """Whether the user names a package index for pip alone. uv would ignore it for the public one."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    if _switched_on("PIP_NO_INDEX"):
        return True
    if any(map(os.environ.get, _UV_SOURCES)) or (config / "uv/uv.toml").exists():
        return False
    files = (
        os.environ.get("PIP_CONFIG_FILE") or os.devnull,
        config / "pip/pip.conf",
        Path.home() / ".pip/pip.conf",
        Path.home() / "Library/Application Support/pip/pip.conf",
        "/etc/pip.conf",
    )
    for file in files:
        with suppress(OSError):
            if re.search(rb"(?m)^\s*((extra-)?index-url|no-index)", Path(file).read_bytes()):
                return True
    return any(map(os.environ.get, _PIP_SOURCES))
