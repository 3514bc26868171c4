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

_UV_SOURCES = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
_PIP_SOURCES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_NO_INDEX")


def setup_commands(
    folder: Folder, pyproject: dict[str, Any], chosen: list[Needs], more: list[str]
) -> list[str]:
    """Return commands that install the project, its `chosen` lists and `more` undeclared packages."""
    tool = table(pyproject, "tool")
    uses_uv = folder.has("uv.lock") or table(tool, "uv").keys() & {"workspace", "sources", "dev-dependencies"}
    if uses_uv and which("uv") and not _switched_on("PIP_NO_INDEX"):
        return _uv_sync(folder, pyproject, chosen, more)
    if (folder.has("poetry.lock") or "poetry" in tool) and which("poetry"):
        return _poetry(pyproject, chosen, more)
    return _pip(folder, pyproject, chosen, more)


def rebuild_command(folder: Folder, pyproject: dict[str, Any], setup: list[str]) -> str | None:
    """Return the command that rebuilds compiled modules, which an editable install builds only once."""
    compiles = re.search(r"\b(ext_modules|rust_extensions|cffi_modules)\b", folder.text("setup.py")) or (
        "ext-modules" in table(pyproject, "tool", "setuptools")
        or table(pyproject, "build-system").get("build-backend") in ("maturin", "scikit_build_core.build")
    )
    if not compiles or not setup:
        return None
    installer = "uv pip" if setup[0].startswith("uv ") else "python -m pip"
    return f"{installer} install --quiet --no-deps -e ."


def _options(chosen: list[Needs], **flags: str) -> list[str]:
    return [word for needs in chosen if needs.kind in flags for word in (flags[needs.kind], needs.name)]


def _uv_sync(folder: Folder, pyproject: dict[str, Any], chosen: list[Needs], more: list[str]) -> list[str]:
    words = ["uv", "sync"]
    # A frozen sync downloads from the addresses in the lock, whatever index the user has named.
    if folder.has("uv.lock") and not any(map(os.environ.get, _UV_SOURCES)):
        words.append("--frozen")
    if "workspace" in table(pyproject, "tool", "uv"):
        words.append("--all-packages")
    commands = [shlex.join([*words, *_options(chosen, group="--group", extra="--extra")])]
    rest = [*_options(chosen, file="-r"), *more]
    return [*commands, shlex.join(["uv", "pip", "install", *rest])] if rest else commands


def _poetry(pyproject: dict[str, Any], chosen: list[Needs], more: list[str]) -> list[str]:
    options = _options(chosen, poetry="--with", group="--with", extra="--extras")
    commands = [shlex.join(["poetry", "install", "--no-interaction", *options])]
    rest = [*_options(chosen, file="-r"), *more]
    return [*commands, shlex.join(["python", "-m", "pip", "install", *rest])] if rest else commands


def _pip(folder: Folder, pyproject: dict[str, Any], chosen: list[Needs], more: list[str]) -> list[str]:
    uv = which("uv") and (_switched_on("UV_OFFLINE") or not _only_pip_knows_the_index())
    install = ["uv", "pip", "install"] if uv else ["python", "-m", "pip", "install"]
    if not uv and _switched_on("UV_OFFLINE"):
        install.append("--no-index")
    # Groups are installed by name where possible, so that a task can add to one. Pip learnt that in 25.1.
    by_name = "dependency-groups" in pyproject and (
        uv or not any(map(_switched_on, ("PIP_NO_INDEX", "UV_OFFLINE")))
    )
    groups = _options(chosen, group="--group") if by_name else []
    spelled = ("poetry",) if by_name else ("poetry", "group")
    words = [
        *groups,
        *(line for needs in chosen if needs.kind in spelled for line in needs.requirements),
        *more,
    ]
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
    return [shlex.join([*install, *batch]) for batch in batches if batch]


def is_package(folder: Folder, pyproject: dict[str, Any]) -> bool:
    """Whether the project itself can be installed. An application that names no build system often cannot."""
    tool = table(pyproject, "tool")
    if table(tool, "uv").get("package") is False or table(tool, "poetry").get("package-mode") is False:
        return False
    if folder.has("setup.py") or "[metadata]" in folder.text("setup.cfg"):
        return True
    named = "project" in pyproject or "poetry" in tool
    return named and (
        "build-system" in pyproject or "setuptools" in tool or any((folder / "src").files(".py"))
    )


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
