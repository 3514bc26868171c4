"""Finds a Python project's formatters, linters and type checkers."""

import configparser
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from shutil import which
from typing import Any

from planproof.languages.listing import Folder, strings, table
from planproof.languages.python.dependencies import declared_needs
from planproof.languages.python.django import detection as django
from planproof.languages.stated_checks import CHECK_WORD, Check, stated_checks, usual_checks

_PACKAGE_OF = {"lint-imports": "import-linter"}
_NEED_NO_IMPORTS = ("ruff", "black", "isort", "flake8")
"""These read only the source, so a copy outside the project's environment gives the same answer."""


def package_of(check: Check) -> str:
    return _PACKAGE_OF.get(check.checker.program, check.checker.program)


def find_checks(
    folder: Folder, subprojects: list[str], members: list[str], is_declared: Callable[[str], bool]
) -> list[Check]:
    """Return the checks whose tools will be there. `members` are the packages of its workspace."""

    def can_run(check: Check) -> bool:
        package, place = package_of(check), folder / check.directory
        if check.checker.tool.language != "python" or (
            check.checker.command == "mypy" and not _targets(place)
        ):
            return False
        if script := re.match(r"python (\S+)", check.command().rpartition(" && ")[2]):
            return place.has(script[1])
        # Set-up installs every member's `dev` group.
        of_member = declared_needs(place, place.toml("pyproject.toml")) if check.directory in members else ()
        return (
            is_declared(package)
            or any(each.name == "dev" and each.holds(package) for each in of_member)
            or (check not in defaults and package in _NEED_NO_IMPORTS and bool(which(package)))
        )

    defaults = [
        each for place in (".", *members) for each in usual_checks(_configured(folder / place), place)
    ]
    scripts = [
        f"cd {shlex.quote(place)}; {text}"
        for place in (".", *members)
        for text in _task_scripts(folder / place)
    ]
    return stated_checks(folder, subprojects, can_run, scripts=scripts, defaults=defaults)


def command_of(check: Check, folder: Folder) -> str:
    command = check.command()
    if check.checker.program == "flake8" and "--extend-exclude" not in command:
        return f"{command} --extend-exclude=.venv"  # it does not skip the worktree's virtualenv by itself
    if _ruff_settings(folder / check.directory).get("fix") and "--no-fix" not in command:
        return command.replace("ruff check", "ruff check --no-fix", 1)
    return command


def configures(folder: Folder, tool: str) -> bool:
    files = (f"{dot}{tool}{suffix}" for dot in ("", ".") for suffix in (".toml", ".ini", ".cfg"))
    sections = re.search(rf"(?m)^\[(tool:)?{tool}\]", f"{folder.text('setup.cfg')}\n{folder.text('tox.ini')}")
    in_pyproject = tool in table(folder.toml("pyproject.toml"), "tool")
    return in_pyproject or folder.has(*files, f".{tool}") or bool(sections)


def _ruff_settings(folder: Folder) -> dict[str, Any]:
    embedded = table(folder.toml("pyproject.toml"), "tool", "ruff")
    return embedded | folder.toml("ruff.toml") | folder.toml(".ruff.toml")


def _targets(folder: Folder) -> bool:
    """Whether mypy's settings say what to check."""
    ini = "\n".join(map(folder.text, ("mypy.ini", ".mypy.ini", "setup.cfg")))
    keys = table(folder.toml("pyproject.toml"), "tool", "mypy").keys() & {"files", "packages", "modules"}
    return bool(keys or re.search(r"(?ms)^\[mypy\][^\[]*^(files|packages|modules)\s*=", ini))


def _configured(folder: Folder) -> list[str]:
    """Return the usual command of each tool that the folder has settings for."""
    commands = ["black --check .", "isort --check-only .", "flake8"]
    if "format" in _ruff_settings(folder) or "ruff-format" in folder.text(".pre-commit-config.yaml"):
        commands.append("ruff format --check .")
    mypy = "mypy" if _targets(folder) else "mypy src" if any((folder / "src").files(".py")) else "mypy ."
    found = [
        each for each in (*commands, "ruff check .", mypy, "ty check") if configures(folder, each.split()[0])
    ]
    pyright = configures(folder, "pyright") or folder.has("pyrightconfig.json")
    if pyright and mypy not in found and "ty check" not in found:  # it downloads itself on first use
        found.append("pyright")
    return [*found, *django.checks(folder)]


def _task_scripts(folder: Folder) -> Iterator[str]:
    """Yield the shell text of each task of tox, Hatch, PDM, Poe and taskipy, and of `scripts/lint.sh`."""
    yield from (f"./scripts/{name}" for name in (folder / "scripts").names("*") if CHECK_WORD.search(name))
    tool = table(folder.toml("pyproject.toml"), "tool")
    tox = table(folder.toml("tox.toml") or table(tool, "tox"), "env")
    hatch = table(folder.toml("hatch.toml") or table(tool, "hatch"), "envs")
    tables = [table(tool, "pdm", "scripts"), table(tool, "poe", "tasks"), table(tool, "taskipy", "tasks")]
    tasks = [
        task
        for each in (*tables, *(table(env, "scripts") for env in hatch.values()))
        for task in each.values()
    ]
    tasks = [table(task).get("cmd") or table(task).get("shell") or task for task in tasks]
    for commands in (table(env).get("commands") for env in tox.values()):
        tasks.append([" ".join(strings(words)) for words in commands] if isinstance(commands, list) else [])
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(folder.text("tox.ini"))
        tasks += [section.get("commands", "") for section in parser.values()]
    for task in tasks:
        text = task if isinstance(task, str) else "\n".join(strings(task))
        yield re.sub(r"\{(?:pos)?args:?([^}]*)\}", r"\1", text)
