"""Runs pytest with a plugin that is loaded through the environment, so it works behind any wrapper."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from planproof.languages.python.runners.forked_mutants import with_early_mutants
from planproof.languages.python.runners.pytest_report import read_report
from planproof.model.suite_run import Completed, SuiteRun
from planproof.testing.runner import Runner, SuiteRequest
from planproof.testing.scripts import Call

_PLUGIN = "planproof_pytest_plugin"
_SOURCE = Path(__file__).with_name("pytest_plugin.py")
_FOLDER = "PLANPROOF_PYTEST"
_SERIAL = "PLANPROOF_PYTEST_SERIAL"
_PASSED_ON = (_FOLDER, "PYTEST_PLUGINS", "PYTHONPATH")
_NOT_FOUND = f"No module named '{_PLUGIN}'"


def claims(calls: list[Call]) -> bool:
    return any(call.after(r"py\.?test|tox|nox") is not None for call in calls)


def timing_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that make pytest run its tests one at a time and without its cache."""
    options = _joined(" ", environment.get("PYTEST_ADDOPTS"), "-p no:cacheprovider")
    return {_SERIAL: "1", "PYTEST_ADDOPTS": options}


def run(request: SuiteRequest) -> SuiteRun:
    folder, directory = request.scratch.resolve() / "pytest", request.directory.resolve()
    worktree = directory.parents[depth - 1] if (depth := len(Path(request.project.dir).parts)) else directory
    folder.mkdir(exist_ok=True)
    shutil.copyfile(_SOURCE, folder / f"{_PLUGIN}.py")
    orders = {
        "files": [str((directory / name).resolve()) for name in request.files],
        "held_back": str(request.held_back or ""),
        "serial": _SERIAL in request.environment,
        "outer_run": request.environment.get("PYTEST_XDIST_TESTRUNUID"),
    }
    (folder / "orders.json").write_text(json.dumps(orders))

    # An assignment in the command would push our folder off the path.
    command = re.sub(r"(?<![\w$])PYTHONPATH=", f'PYTHONPATH="${_FOLDER}":', request.command)
    variables = _variables(request.environment, folder)
    completed = request.execute(command, variables)
    if _NOT_FOUND in completed.output:
        completed = _run_with_copies(request, variables, _likely_on_path(completed, directory, worktree))
    if _NOT_FOUND in completed.output:
        return SuiteRun(request.execute(request.command, {}))
    return read_report(folder / "events.jsonl", completed, directory, worktree)


def _variables(environment: Mapping[str, str], folder: Path) -> dict[str, str]:
    tox_4 = f"testenv.pass_env+={','.join(_PASSED_ON)}"
    return {
        _FOLDER: str(folder),
        "PYTEST_PLUGINS": _joined(",", environment.get("PYTEST_PLUGINS"), _PLUGIN),
        "PYTHONPATH": _joined(os.pathsep, environment.get("PYTHONPATH"), str(folder)),
        "TOX_OVERRIDE": _joined(";", environment.get("TOX_OVERRIDE"), tox_4),
        "TOX_TESTENV_PASSENV": _joined(" ", environment.get("TOX_TESTENV_PASSENV"), *_PASSED_ON),
    }


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))


def _likely_on_path(completed: Completed, directory: Path, worktree: Path) -> list[Path]:
    """Return the worktree's folders from which pytest may import, when a script has replaced its path."""
    installed = re.findall(r'File "(.+?)/_pytest/', completed.output)
    children = (directory / name for name in ("src", "lib", "app", "tests", "test"))
    folders = {*map(Path, installed), worktree, directory, *children}
    return [folder for folder in folders if folder.is_dir() and folder.resolve().is_relative_to(worktree)]


def _run_with_copies(request: SuiteRequest, variables: Mapping[str, str], folders: list[Path]) -> Completed:
    copies = [folder / f"{_PLUGIN}.py" for folder in folders]
    try:
        for copy in copies:
            with suppress(OSError):
                shutil.copyfile(_SOURCE, copy)
        return request.execute(request.command, variables)
    finally:
        for copy in copies:
            copy.unlink(missing_ok=True)


# pytest reports from behind any wrapper, so it is worth listening for even when nothing names it.
RUNNER = Runner(
    "pytest", claims, partial(with_early_mutants, run), is_default=True, timing_variables=timing_variables
)
