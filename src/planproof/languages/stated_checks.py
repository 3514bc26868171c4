"""Finds the checks that a project states in its CI, its make targets and its other scripts.

Only a checker's own command is taken, never the target or the step around it. So whatever else those do,
such as a deployment, is not run, and one checker that fails does not keep the next from running.
"""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from planproof.languages.checkers import KINDS, Checker, Tool, as_check, checker_in
from planproof.languages.ci_files import ci_steps
from planproof.languages.listing import Folder
from planproof.testing.scripts import Call, calls, recipe_commands

CHECK_WORD = re.compile(r"(?i)lint|check(?!out)|\btyp(es?|ing)\b|\bverify\b")
"""What people call a script or a target that checks."""
_ASSIGNMENT = re.compile(r"""(?m)^\s*(?:export +)?(\w+)=("[^"$`]*"|'[^']*'|[^\s"'$`;]*)\s*$""")
_UNRESOLVED = re.compile(r"[$`]|\{\w+(:[^}]*)?\}| \+(nightly|beta|\d)")
_SELECTION = re.compile(r"--select[ =]\S+|(?:-p|--project) (?!(?:\./)?tsconfig\.json)\S+\.json")

Purpose = tuple[Tool, str, str]
"""A tool, the folder that it runs in, and any option that gives it another job than its usual one."""


class Check(NamedTuple):
    checker: Checker
    directory: str = "."
    """Relative to the project."""

    @property
    def purpose(self) -> Purpose:
        selection = _SELECTION.search(self.checker.command)
        return self.checker.tool, self.directory, selection[0] if selection else ""

    def command(self, launcher: str = "") -> str:
        """Return the command for the project's folder, changed where needed to write no file."""
        command = self.checker.variables + launcher + as_check(self.checker.command, self.checker.tool)
        return command if self.directory == "." else f"cd {shlex.quote(self.directory)} && {command}"


def usual_checks(commands: Iterable[str], directory: str = ".") -> list[Check]:
    """Return the checks for a language's own commands, as the `defaults` of `stated_checks`."""
    return [Check(checker, directory) for checker in map(checker_in, commands) if checker]


def resolved(call: Call) -> str:
    """Return the call's text, with the variables that its script sets to plain values filled in."""
    values = {name: value.strip("\"'") for name, value in _ASSIGNMENT.findall(call.script)}
    return re.sub(r"\$\{?(\w+)\}?", lambda found: values.get(found[1], found[0]), call.text)


def check_of(call: Call, folder: Folder) -> Check | None:
    """Return the check that a call makes, if it makes one."""
    checker = checker_in(resolved(call))
    return Check(checker, os.path.relpath(call.directory, folder.directory)) if checker else None


def ci_calls(folder: Folder) -> list[list[Call]]:
    """Return what each job of the repository's CI may run."""
    root = folder.listing.root
    jobs = groupby(ci_steps(Folder(folder.listing, ".")), key=lambda step: (step.file, step.job))
    return [
        [call for step in steps for call in calls(step.script, root / step.directory)] for _, steps in jobs
    ]


def stated_checks(
    folder: Folder,
    subprojects: list[str],
    can_run: Callable[[Check], bool],
    *,
    scripts: Iterable[str] = (),
    defaults: Iterable[Check] = (),
    covered: Iterable[Purpose] = (),
) -> list[Check]:
    """Return the checks that are stated for a project, each tool's from the best evidence that has it.

    That is the CI, then make targets, then the other `scripts`, then the `defaults`, and last a linter that
    is only ever told to fix. `covered` is what the caller has found a command for.
    """
    stated = [*ci_calls(folder), *_recipe_calls(folder), *(calls(text, folder.directory) for text in scripts)]
    groups = [list(filter(can_run, _usable(group, folder, subprojects))) for group in stated]
    clean = [[check for check in group if not check.checker.edits] for group in groups]
    usual = [[check] for check in defaults if can_run(check)]
    fixers = [[check] for group in groups for check in group if check.checker.tool.kind == "lint"]
    chosen: dict[str, Check] = {}
    seen = set(covered)
    for group in (*clean, *usual, *fixers):
        for check in group:
            tool, _, selection = check.purpose
            # What runs at the project's root takes in the folders below, except for a type checker.
            if check.purpose not in seen and (tool.kind == "types" or (tool, ".", selection) not in seen):
                chosen[check.command()] = check
        seen |= {check.purpose for check in group}
    return sorted(chosen.values(), key=lambda check: KINDS.index(check.checker.tool.kind))


def _recipe_calls(folder: Folder) -> Iterator[list[Call]]:
    """Yield what each make or just target runs, in the folder and at the root. Likely names come first."""
    for directory in dict.fromkeys((folder.directory, folder.listing.root)):
        for command in sorted(recipe_commands(directory), key=lambda command: not CHECK_WORD.search(command)):
            yield calls(command, directory)


def _usable(group: list[Call], folder: Folder, subprojects: list[str]) -> Iterator[Check]:
    """Yield the checks that belong to this project, and that mean the same outside their script."""
    for call in group:
        check = check_of(call, folder) if call.is_leaf else None
        if check and check.checker.gives_verdict and not _UNRESOLVED.search(check.command()):
            place = Path(check.directory)
            is_elsewhere = ".." in place.parts or any(map(place.is_relative_to, subprojects))
            is_ignored = re.search(rf"{re.escape(call.text)}\s*\|\| *(true|:|exit 0)", call.script)
            if not is_elsewhere and not is_ignored and call.directory.is_dir():
                yield check
