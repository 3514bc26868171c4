"""Writes the files of `planproof init`, and never overwrites one."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

from planproof.model.config import Project
from planproof.model.errors import PlanproofError
from planproof.project.config_file import NAME, find_config
from planproof.project.detect import detect_projects
from planproof.project.gaps import gaps
from planproof.workspace.files import cache_home
from planproof.workspace.git.repository import Repository

CONFIG_NAME, PLAN_NAME = NAME, "plan.md"
SKILL_FOLDERS = (".claude/skills/planproof", ".agents/skills/planproof")

_HEAD = """\
# Planproof's settings. Every key is optional, and a command that is left out is detected.
# `planproof doctor` tries these in a real worktree.

# copy = [".env"]       # ignored files that a worktree needs; never committed
# agent = "claude"      # otherwise the first one on PATH
# agent_timeout = 1800  # seconds for one turn
# check_timeout = 1800  # seconds for one command
# examine = true        # a second agent tests each task from its text, without seeing the code
# max_cost = 20         # US dollars, after which the run pauses
# test_jobs = 1         # test runs at a time; raise it if they share no database or port
"""
_NOTHING_DETECTED = """
# No project was detected. Without `test`, no task's work is tested.
# test = "make test"
# junit = "reports/*.xml"  # the JUnit XML that it writes, for each test's result
# checks = ["make lint"]
# setup = ["make install"]
"""
_PLAN = """\
# Plan: My first plan

Text up here is context for every task: say what is being built, and why.

## Task T1: Say how to run the tests
- Files: `README.md`
- Commit: Say how to run the tests

Make sure that the README tells a newcomer how to set the project up and run its tests.

<!--
Replace that task with your own. Each becomes one commit, and every field is optional:

    ## Task T2: Add a percentage discount
    - Depends on: T1
    - Files: `shop/discount.py`, `tests/test_discount.py`
    - Tests: first
    - Verify: `python -m shop --help`
-->
"""


def config_text(projects: Sequence[Project]) -> str:
    if not projects:
        return _HEAD + _NOTHING_DETECTED
    if [project.dir for project in projects] == ["."]:
        return _HEAD + "\n" + _commands(projects[0])
    return _HEAD + "".join(f"\n[[project]]\ndir = {_toml(each.dir)}\n{_commands(each)}" for each in projects)


def _commands(project: Project) -> str:
    test = f"test = {_toml(project.test)}" if project.test else '# test = "make test"  # none was detected'
    return (
        f"# Prepares each worktree, and again when a manifest changes.\nsetup = {_toml(project.setup)}\n"
        f"# Linters and type checkers, which must change no file.\nchecks = {_toml(project.checks)}\n"
        f"# The whole suite.\n{test}\n"
    )


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def existing_config(root: Path) -> str | None:
    """Return the name of the file that already holds settings, if there is one."""
    file = find_config(root)
    return file.name if file else None


def write_config(root: Path) -> tuple[Sequence[Project], list[str]]:
    """Write a config for the projects that are detected. Returns them, and what they leave unchecked."""
    projects = detect_projects(root)
    _create(root, CONFIG_NAME, config_text(projects).encode(errors="replace"))
    return projects, list(gaps(root, projects))


def write_plan(root: Path) -> bool:
    return _create(root, PLAN_NAME, _PLAN.encode())


def host_commands(repository: Repository) -> list[str]:
    """Return how to start each agent so that it may write where hosted mode needs to."""
    worktrees = cache_home() / "planproof"
    worktrees.mkdir(parents=True, exist_ok=True)  # the agents refuse a folder that does not exist
    return [
        shlex.join(["claude", "--add-dir", str(worktrees)]),
        shlex.join(["codex", "--add-dir", str(worktrees), "--add-dir", str(repository.common_dir)]),
        shlex.join(["gemini", "--include-directories", str(worktrees)]),
    ]


def install_skill(root: Path) -> Iterator[tuple[str, bool]]:
    """Write the skill for each kind of agent. Yields each path, and whether it was written."""
    skill = (files("planproof") / "skill" / "SKILL.md").read_bytes()
    for folder in SKILL_FOLDERS:
        yield f"{folder}/SKILL.md", _create(root, f"{folder}/SKILL.md", skill)


def _create(root: Path, name: str, content: bytes) -> bool:
    path = root / name
    if os.path.lexists(path):
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        mend = "Mend that, then run the same command again."
        raise PlanproofError(f"{name} cannot be written: {error.strerror}.", mend) from None
    return True
