"""Checks that a project's tests load the worktree's code, not the user's checkout or an installed copy."""

import json
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from planproof.languages.python import PACKAGE_MANIFESTS
from planproof.model.config import Project
from planproof.model.errors import PlanproofError
from planproof.model.suite_run import Completed
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.setup_state import record

_NOT_PACKAGES = frozenset(("setup", "conftest", "noxfile", "scripts", "tools", "tasks", "manage"))
_MARK = "planproof-imports:"
# Without the current folder, as the `pytest` program and a test's own child processes see it.
_PROBE = f"""import importlib.util, json, sys
sys.path[:] = [entry for entry in sys.path if entry]
def place(spec):
    folders = spec and spec.submodule_search_locations or ()
    return spec.origin if spec and spec.has_location else next(iter(folders), None)
print({_MARK!r} + json.dumps({{name: place(importlib.util.find_spec(name)) for name in sys.argv[1:]}}))"""
_RUNNER = re.compile(r"(?:.*/)?(?:(python[\d.]*|pypy3?)|pytest|py\.test|coverage)")


def top_level_packages(worktree: Worktree, project: Project, manifests: list[str]) -> dict[str, Path]:
    """Return each importable name that an install could shadow, with its folder in the worktree."""
    home = worktree.path / project.dir
    files = (worktree.path / name for name in manifests)
    installable = [file.parent for file in files if file.name in PACKAGE_MANIFESTS]
    sources = [folder / part for folder in (home, *installable) for part in ("src", "lib", "python")]
    packages: dict[str, Path] = {}
    for root in (*sources, *installable):
        if not root.is_dir() or (root in sources and (root / "__init__.py").exists()):
            continue
        for entry in sorted(root.iterdir()):
            name = entry.name.removesuffix(".py")
            is_taken = name in _NOT_PACKAGES or name in sys.stdlib_module_names
            if is_taken or not name.isidentifier() or worktree.tooling.is_auxiliary(name):
                continue
            namespace = root in sources and any(any(entry.glob(depth)) for depth in ("*.py", "*/__init__.py"))
            if entry.suffix == ".py" or (entry / "__init__.py").exists() or namespace:
                packages.setdefault(name, root)
    return packages


def check(
    worktree: Worktree, project: Project, packages: dict[str, Path], run: Callable[[str], Completed]
) -> None:
    """Put on PYTHONPATH the folders whose packages resolve elsewhere, and stop if even that does not help."""
    record(worktree, f"roots of {project.dir}", [])
    if not packages or not (elsewhere := _loaded_elsewhere(worktree, project, packages, run)):
        return
    roots = {packages[name].relative_to(worktree.path).as_posix() for name in elsewhere}
    record(worktree, f"roots of {project.dir}", sorted(roots))
    for name, place in _loaded_elsewhere(worktree, project, packages, run).items():
        if place.is_relative_to(worktree.repository.root) or place.name == "__init__.py":
            raise PlanproofError(
                f"In a worktree, `import {name}` loads {place}, so tests would not run a task's code.",
                "Give worktrees an environment of their own in planproof.toml, such as "
                'setup = ["pip install -e . pytest"] with test = "python -m pytest".',
            )


def _loaded_elsewhere(
    worktree: Worktree, project: Project, packages: dict[str, Path], run: Callable[[str], Completed]
) -> dict[str, Path]:
    done = run(f"{interpreter_of(project.test or '')} {shlex.join(['-c', _PROBE, *packages])}")
    answer = re.search(rf"(?m)^{_MARK}(.*)", done.output)
    # An interpreter that does not start imports nothing wrong, and the suite will say why.
    places = {name: Path(at).resolve() for name, at in json.loads(answer[1]).items() if at} if answer else {}
    return {
        name: place
        for name, place in places.items()
        if not place.is_relative_to(worktree.path)
        or ("site-packages" in place.relative_to(worktree.path).parts and not place.is_dir())
    }


def interpreter_of(test: str) -> str:
    """Return shell text that starts the Python of a test command, with its variables and launcher."""
    for segment in re.split(r"&&|\|\||;", test):
        words = re.findall(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""", segment)
        for position, word in enumerate(words):
            if runner := _RUNNER.fullmatch(word.strip("\"'")):
                before = words[:position]
                if runner[1]:
                    return " ".join([*before, word, *{"-I", "-E"} & set(words[position + 1 : position + 2])])
                if "run" in before:
                    return " ".join([*before, "python"])
                sibling = f'"$(dirname "$(command -v {word})")/python3"'
                return " ".join([*before, sibling])
    return "python3"
