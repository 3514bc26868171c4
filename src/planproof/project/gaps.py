"""Says, before a plan is approved, what the project's commands will leave unchecked."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from planproof.languages.checkers import Tool, starts_tests, tools_named_in, without_launcher
from planproof.languages.ci_files import Step, ci_steps
from planproof.languages.listing import Folder, Listing
from planproof.languages.stated_checks import CHECK_WORD, resolved
from planproof.languages.table import LANGUAGES, TOOLING
from planproof.model.config import Project
from planproof.model.display import listed, one_line
from planproof.testing.scripts import Call, calls
from planproof.text.shell import commands_as_written

UNKNOWN_STACK = (
    "No test command was detected, so no task's work would be tested. Write these two lines in "
    "planproof.toml, with your own command and the JUnit XML that it writes, if it can:\n"
    '    test = "make test"\n'
    '    junit = "reports/*.xml"'
)
_MOST_NAMED = 8
_OTHER_CHECK = re.compile(r"(?i)\b(pre-commit|prek|audit|fmt|format|style|deny|zizmor)\b")
_NO_CHECK = re.compile(
    r"(^|[ /])(install|add|sync|setup[\w-]*|fix|\w+:fix|autofix)\b|--(version|fix|write)\b"
    r"|^(\w+=\S* )*(echo|printf|export|git|gh|curl|wget|cat|cp|mv|rm|mkdir|chmod|tar|test|grep|sudo|ls)\b"
)


def gaps(root: Path, projects: Sequence[Project]) -> Iterator[str]:
    """Yield a note for each kind of check that the repository has, and that no command of ours runs."""
    is_detected = not projects or any(project.detected for project in projects)
    if is_detected and not any(project.test for project in projects):
        yield UNKNOWN_STACK
    listing = Listing.of(root)
    ours = _Reach(root, projects)
    if configs := list(_unused_type_settings(listing, ours)):
        named = listed(configs, _MOST_NAMED)
        yield (
            f"No type check is run, although there is a type checker's config ({named}), so code "
            "with type errors can land. Add the command to `checks` in planproof.toml."
        )
    steps = ci_steps(Folder(listing, "."))
    if missed := list(dict.fromkeys(each for step in steps for each in _not_run(step, root, ours))):
        named = listed((f"`{each}`" for each in missed), _MOST_NAMED)
        yield (
            f"Your CI has checks that Planproof will not run: {named}. "
            "Add any that can run here, and change no file, to `checks` in planproof.toml."
        )


class _Reach:
    """What the projects' checks and tests run, through all their scripts."""

    def __init__(self, root: Path, projects: Sequence[Project]) -> None:
        commands = [(each, root / p.dir) for p in projects for each in (*p.checks, p.test) if each]
        self.calls = [call for command, directory in commands for call in calls(command, directory)]
        self._tools = {(tool, _place(call)) for call in self.calls for tool in tools_named_in(resolved(call))}

    def runs(self, tool: Tool, place: Path) -> bool:
        return any(tool == each and _are_nested(place, other) for each, other in self._tools)

    def checks_types(self, language: str, place: Path) -> bool:
        tools = (tool for tool, _ in self._tools if (tool.language, tool.kind) == (language, "types"))
        # A command such as `nx run-many -t typecheck` cannot be followed, and is taken at its word.
        says_so = (call for call in self.calls if re.search(r"(?i)type-?check|\btyp(es|ing)\b", call.text))
        return any(self.runs(tool, place) for tool in tools) or any(
            _are_nested(place, _place(call)) and call.is_leaf for call in says_so
        )


def _place(call: Call) -> Path:
    return Path(os.path.normpath(call.directory))


def _are_nested(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _unused_type_settings(listing: Listing, ours: _Reach) -> Iterator[str]:
    for path in sorted(listing.folders):
        folder = Folder(listing, path)
        for language in LANGUAGES:
            for name, mark in language.type_settings:
                if (
                    name in listing.folders[path]
                    and not TOOLING.is_auxiliary(path)
                    and re.search(mark, folder.text(name))
                    and not ours.checks_types(language.name, folder.directory)
                ):
                    yield os.path.normpath(f"{path}/{name}")


def _not_run(step: Step, root: Path, ours: _Reach) -> Iterator[str]:
    """Yield the step's commands that check something which we do not."""
    texts = {call.text for call in ours.calls}
    for command in commands_as_written(step.script):
        if _NO_CHECK.search(command) or command in texts:
            continue
        reached = calls(command, root / step.directory)
        checking = (call for call in reached if not _NO_CHECK.search(call.text))
        tools = [(tool, _place(call)) for call in checking for tool in tools_named_in(resolved(call))]
        if tools:
            is_missed = not all(ours.runs(*each) for each in tools)
        else:  # all that is left to go by is its name
            name = re.sub(r" -\S+", "", command)
            is_check = CHECK_WORD.search(name) or _OTHER_CHECK.search(name)
            leaves = (call.text for call in reached if call.is_leaf)
            is_missed = bool(is_check) and not all(each in texts or starts_tests(each) for each in leaves)
        if is_missed:
            yield one_line(without_launcher(command).replace("$EXPRESSION", "…"), 80)
