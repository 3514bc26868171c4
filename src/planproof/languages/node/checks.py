"""Finds the checks of a Node package or workspace, by what its scripts run."""

import re
import shlex
from collections.abc import Iterator
from functools import cached_property

from planproof.languages.checkers import as_check, starts_tests
from planproof.languages.listing import Folder, table
from planproof.languages.node import packages
from planproof.languages.stated_checks import CHECK_WORD, Check, Purpose, check_of, ci_calls, stated_checks
from planproof.languages.table import TOOLING
from planproof.testing.scripts import calls
from planproof.text.shell import split_at_and

# A script with such a name is a check even if it runs a tool that we do not know. One of each row counts.
_USUAL_NAMES = (
    ("format:check", "fmt:check", "check:format", "prettier:check", "format-check"),
    ("lint", "lint:check", "lint:ci", "check:lint"),
    ("typecheck", "type-check", "check:types", "check:type", "check-types", "types:check"),
)
_HARMLESS = frozenset({"echo", "printf", "true", "exit", "set", "export"})
_LEAVES_THE_WORKTREE = re.compile(r"(?:^| )\S*\b(deploy|publish|release|push|upload|migrate|seed)(?= |$)")
_FILTER = re.compile(r" (--filter|-F|--workspace|workspace|--scope)[ =]")
_PACKAGE_OF = {"tsc": "typescript", "tsgo": "@typescript/", "ng": "@angular/cli", "flow": "flow-bin"}


class _Script:
    """One script of one package, with all that it runs."""

    def __init__(self, project: Folder, package: Folder, name: str) -> None:
        self.name, self.text = name, packages.scripts(package)[name]
        self._calls = calls(shlex.join(["npm", "run", name]), package.directory)
        leaves = [call for call in self._calls if call.is_leaf and call.words[0] not in _HARMLESS]
        self.commands = {(call.words, call.directory) for call in leaves}
        found = [(call, check_of(call, project)) for call in leaves]
        self.checks = [check for _, check in found if check]
        self._others = [call for call, check in found if not check]
        self.purposes = {check.purpose for check in self.checks}

    @cached_property
    def is_check(self) -> bool:
        """Whether it only checks. Of a script that runs other things too, its name must say so."""
        if not self.commands or any(map(self._rules_out, (call.text for call in self._calls))):
            return False
        if any(check.checker.edits or not check.checker.gives_verdict for check in self.checks):
            return False
        if any(self.name in row for row in _USUAL_NAMES):
            return True
        if not self.checks or any(starts_tests(call.text) for call in self._others):
            return False
        checkers = (check.checker for check in self.checks)
        writes_nothing = all(as_check(each.command, each.tool) == each.command for each in checkers)
        return bool(CHECK_WORD.search(self.name)) or (writes_nothing and not self._others)

    @staticmethod
    def _rules_out(command: str) -> bool:
        return packages.watches_or_edits(command) or bool(_LEAVES_THE_WORKTREE.search(command))


def check_commands(folder: Folder, subprojects: list[str], manager: str, build: str | None) -> list[str]:
    """Return the checks. `build` must run before a member's types can be checked, if it is given."""
    in_ci = {word for job in ci_calls(folder) for call in job for word in call.words}
    own = _chosen(folder, folder, in_ci, set())
    commands = [command for script in own for command in _commands_for(script, folder, manager)]
    members = {
        place: member for place, member in packages.members(folder).items() if not TOOLING.is_auxiliary(place)
    }
    covered = _covered([check for script in own for check in script.checks], list(members))
    places_by_name: dict[str, list[str]] = {}
    for place, member in members.items():
        for script in _chosen(folder, member, in_ci, covered):
            # A task runner such as Nx may reach it in a way that cannot be followed.
            if all(script.name != each.name or each.checks for each in own):
                places_by_name.setdefault(script.name, []).append(place)
                covered |= script.purposes
    of_members = [
        command
        for name, places in places_by_name.items()
        for command in packages.in_members(folder, manager, name, places)
    ]
    for check in _within_other_commands(folder, subprojects, list(members), covered):
        (commands if check.directory == "." else of_members).append(check.command(packages.EXEC[manager]))
    if build and of_members:
        of_members[0] = f"{build} && {of_members[0]}"  # the checks share a checkout, so once is enough
    return list(dict.fromkeys((*commands, *of_members)))


def _chosen(project: Folder, package: Folder, in_ci: set[str], covered: set[Purpose]) -> list[_Script]:
    """Return the package's check scripts, without those that repeat what another does."""
    scripts = (_Script(project, package, name) for name in packages.scripts(package))
    usable = {script.name: script for script in scripts if script.is_check}
    usual = [next((name for name in row if name in usable), None) for row in _USUAL_NAMES]

    def rank(script: _Script) -> tuple[bool, bool, bool, int]:
        name = script.name
        return name not in in_ci, name not in usual, not CHECK_WORD.search(name), -len(script.commands)

    chosen: list[_Script] = []
    for script in sorted(usable.values(), key=rank):
        if (script.checks and script.purposes <= covered) or (
            _FILTER.search(script.text) and script.name not in usual
        ):
            continue  # a package that the filter names is found by itself
        is_wanted = script.name in in_ci or script.name in usual
        if script.purposes.difference(*(each.purposes for each in chosen)) or (
            is_wanted and script.commands.difference(*(each.commands for each in chosen))
        ):
            chosen.append(script)
    return sorted(chosen, key=lambda script: usual.index(script.name) if script.name in usual else len(usual))


def _commands_for(script: _Script, folder: Folder, manager: str) -> Iterator[str]:
    """Yield commands for a script, such that a failure in one part of it does not hide the other parts."""
    scripts = packages.scripts(folder)
    parts = [
        re.fullmatch(r"(?:npm|pnpm|yarn|bun)(?: run)? (\S+)", each) for each in split_at_and(script.text)
    ]
    inner = [_Script(folder, folder, part[1]) for part in parts if part and part[1] in scripts]
    has_hooks = f"pre{script.name}" in scripts or f"post{script.name}" in scripts
    if (
        len(inner) == len(parts) > 1
        and not has_hooks
        and all(each.is_check and each.checks for each in inner)
    ):
        yield from (shlex.join([manager, "run", each.name]) for each in inner)
    elif has_hooks or re.search(r"[&|;]|--continue|--no-bail", script.text):
        yield shlex.join([manager, "run", script.name])
    elif turbo := re.match(r"turbo( run)? \S+", script.text):
        yield f"{packages.EXEC[manager]}{turbo[0]} --continue{script.text[turbo.end() :]}"
    elif re.match(r"pnpm (run )?(-r|--recursive) ", script.text):
        yield script.text.replace("pnpm", "pnpm --no-bail", 1)
    else:
        yield shlex.join([manager, "run", script.name])


def _covered(checks: list[Check], members: list[str]) -> set[Purpose]:
    """Return what the checks see to. At the root, only a type checker stops short of the members."""
    covered = {check.purpose for check in checks}
    for check in checks:
        follows_references = re.search(r" (-b|--build)\b", check.checker.command)
        if check.directory == "." and (check.checker.tool.kind != "types" or follows_references):
            covered |= {(check.checker.tool, place, "") for place in members}
    return covered


def _within_other_commands(
    folder: Folder, subprojects: list[str], members: list[str], covered: set[Purpose]
) -> list[Check]:
    """Return the checkers that are started by CI, make or a script with more to do: `tsc && vite build`."""
    typed = {place for tool, place, _ in covered if tool.kind == "types"}

    def can_run(check: Check) -> bool:
        tool, program = check.checker.tool, check.checker.program
        manifests = (each.json("package.json") for each in (folder, folder / check.directory))
        declared = (
            n for each in manifests for key in ("dependencies", "devDependencies") for n in table(each, key)
        )
        return (
            tool.language == "node"
            and check.directory in (".", *members)
            and not re.search(r"\b(fixtures?|examples?)/\S*\.json", check.checker.command)
            and not (tool.kind == "types" and check.directory in typed)
            and any(_PACKAGE_OF.get(program, program) in name for name in declared)
        )

    scripts = [
        f"cd {shlex.quote(place)} && {text}"
        for place in (".", *members)
        for text in packages.scripts(folder / place).values()
    ]
    return stated_checks(folder, subprojects, can_run, scripts=scripts, covered=covered)
