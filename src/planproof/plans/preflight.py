"""Finds the entries and commands of a plan that cannot work here, before an agent is paid for them."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from shutil import which

from msgspec.structs import replace

from planproof.languages.table import LANGUAGES, TOOLING
from planproof.model.config import Project
from planproof.model.display import one_line
from planproof.model.plan import Check, Plan, Remark, Task
from planproof.model.scope import Scope
from planproof.text.shell import programs

_LONGEST_NAME = 255


def _obstacles(plan: Plan, root: Path, projects: Callable[[], Sequence[Project]]) -> dict[str, list[Remark]]:
    """Return what stands in the way of each unfinished task. The key "" is for the plan's acceptance.

    `projects` is called only if a command is missing, since detecting them takes time.
    """
    finder = _CommandFinder(plan, root, projects)
    found = {}
    for task in plan.tasks:
        if task.status not in ("done", "skipped"):
            checks = (*task.verify, *([Check(task.run)] if task.run else ()))
            found[task.id] = [*_phrases(task, root), *finder.missing(checks, f"Task {task.id}", task.line)]
    found[""] = list(finder.missing(plan.acceptance, "The acceptance", None))
    return {id: remarks for id, remarks in found.items() if remarks}


def obstacles(plan: Plan, root: Path, projects: Sequence[Project]) -> list[Remark]:
    return [remark for remarks in _obstacles(plan, root, lambda: projects).values() for remark in remarks]


def with_obstacles(plan: Plan, root: Path, projects: Callable[[], Sequence[Project]]) -> Plan:
    """Return the plan with a warning for each obstacle, and with the tasks concerned held for a person."""
    found = _obstacles(plan, root, projects)

    def held(task: Task) -> Task:
        if task.id not in found:
            return task
        # Should a person let it go on, a list that holds a phrase must not fail the agent's work.
        is_complete = task.files_complete and not any(_phrases(task, root))
        text = " ".join(f"{remark.text} {remark.mend}" for remark in found[task.id])
        return replace(task, obstacle=text, files_complete=is_complete)

    warnings = (remark for remarks in found.values() for remark in remarks)
    return replace(plan, tasks=tuple(map(held, plan.tasks)), warnings=(*plan.warnings, *warnings))


def _phrases(task: Task, root: Path) -> Iterator[Remark]:
    for entry in task.files or ():
        if not _can_be_path(entry, root):
            text = f"Task {task.id} lists `{one_line(entry, 80)}` among its files, which cannot be a path."
            yield Remark(text, task.line, mend="Give a file, a folder or a glob instead.")


def _can_be_path(entry: str, root: Path) -> bool:
    """Whether it exists or could be made. A name with spaces must at least end like a file or a folder."""
    path = PurePosixPath(entry)
    if os.path.lexists(root / entry):
        return True
    if re.search(r"[\0\n]|<[^<>]*>", entry) or any(len(part) > _LONGEST_NAME for part in path.parts):
        return False
    if any((root / folder).is_file() for folder in path.parents):
        return False
    return " " not in entry or bool(re.search(r"(\.\w+|[/*])$", entry))


class _CommandFinder:
    """Tells whether a program is there, or may be there by the time that a command runs."""

    def __init__(self, plan: Plan, root: Path, projects: Callable[[], Sequence[Project]]) -> None:
        self._plan, self._root, self._load_projects = plan, root, projects
        self._known: dict[str, bool] = {}

    def missing(self, checks: Sequence[Check], owner: str, line: int | None) -> Iterator[Remark]:
        for check in checks:
            if name := next((name for name in programs(check.command) if not self._has(name)), None):
                text = f"{owner} runs `{one_line(check.command, 80)}`, but there is no program `{name}`."
                yield Remark(text, check.line or line, mend="Install it, or mend the command in the plan.")

    def _has(self, name: str) -> bool:
        if name not in self._known:
            self._known[name] = self._has_file(name) if "/" in name else self._has_program(name)
        return self._known[name]

    def _has_file(self, name: str) -> bool:
        if os.path.lexists(self._root / os.path.expanduser(name)):  # noqa: PTH111 (tolerates ~nobody)
            return True
        if name.startswith(("/", "~")):
            return False
        path = os.path.normpath(name)
        may_write = (task.files is None or Scope(task.files).covers(path) for task in self._plan.tasks)
        return any(may_write) or any(project.setup for project in self._projects)

    def _has_program(self, name: str) -> bool:
        if which(name) or any(variable == "PATH" for each in self._projects for variable, _ in each.env):
            return True
        # The checkout's own environments show what set-up installs, and stand in where there is none.
        return any(self._root.glob(f"*/*bin/{glob.escape(name)}")) or self._may_be_installed(name)

    def _may_be_installed(self, name: str) -> bool:
        """Whether set-up may install it: a language's usual tool, or a word in a manifest or in the plan."""
        if self._projects and not (self._plan.setup or any(project.setup for project in self._projects)):
            return False
        if any(re.fullmatch(pattern, name) for pattern in _tools()):
            return True
        word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        # A capital letter begins a sentence, which any text may share.
        return not name[:1].isupper() and bool(word.search(self._dependency_text))

    @cached_property
    def _projects(self) -> Sequence[Project]:
        return self._load_projects()

    @cached_property
    def _dependency_text(self) -> str:
        """The manifests, the set-up commands, and the plan's words outside its commands."""
        plan = self._plan
        prose = "\n".join([plan.context, *(f"{task.title}\n{task.text}" for task in plan.tasks)])
        for command in {check.command for task in plan.tasks for check in task.verify}:
            prose = prose.replace(command, "")
        folders = (self._root / project.dir for project in self._projects)
        files = (file for folder in folders for file in folder.glob("*") if file.is_file())
        manifests = (file for file in files if TOOLING.declares_dependencies(file.name))
        setup = (*plan.setup, *(command for project in self._projects for command in project.setup))
        return "\n".join([prose, *setup, *(file.read_text(errors="replace") for file in manifests)])


def _tools() -> Iterator[str]:
    for commands in (language.commands for language in LANGUAGES if language.suffixes):
        yield from (*commands.interpreters, *commands.formatters, *commands.linters)
        yield from (*commands.type_checkers, *commands.test_runners)
