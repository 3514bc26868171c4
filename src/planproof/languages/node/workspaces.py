"""Reads which Node packages depend on each other, and leaves some out of a workspace's commands."""

import re
import shlex
from collections.abc import Iterator, Mapping

from planproof.languages.language import Package
from planproof.languages.listing import Folder, table
from planproof.languages.node.packages import EXEC, members, scripts
from planproof.text.shell import fails_if_any_command_does, split_at_and

_KINDS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_ALIAS = re.compile(r"(?:workspace|npm):(@?[^@]+)@.*")
_PATH = re.compile(r"(?:workspace|file|link|portal):(\..*)")
_SCRIPT_CALL = re.compile(r"(npm|pnpm|yarn|bun)(?: run)? ([\w:-]+)")
_BUILD = re.compile(r"\b(build|compile|prepare)\b")
_ONE_MEMBER = re.compile(r" --(?:workspace=|filter=\./)(\S+)")
_EXCLUDING = {
    r"\bturbo( run)? [^-]\S*": "--filter=!{name}",
    r"\bnx run-many\b": "--exclude={name}",
    r"\blerna run\b": "--ignore={name}",
    r"\byarn workspaces foreach\b": "--exclude={name}",
    r"\bvitest( run)?(?= -|$)": "--exclude={place}/**",
}
"""Task runners, each with the option that follows its name to leave one package out."""


def packages(root: Folder) -> Iterator[Package]:
    needs = {folder: set(_needs(folder)) for folder in root.having("package.json")}
    for folder in needs:
        # What a workspace's root depends on is installed for all its members.
        above = (names for each, names in needs.items() if each.relative(folder.path))
        yield Package(folder.path, _name(folder), frozenset().union(*above))


def _name(folder: Folder) -> str:
    return str(folder.json("package.json").get("name", folder.path))


def _needs(folder: Folder) -> Iterator[str]:
    manifest = folder.json("package.json")
    for name, version in (entry for kind in _KINDS for entry in table(manifest, kind).items()):
        if path := _PATH.fullmatch(str(version)):
            yield _name(folder / path[1])
        else:
            yield alias[1] if (alias := _ALIAS.fullmatch(str(version))) else name


def narrowed(command: str, folder: Folder, left_out: Mapping[str, str]) -> str:
    if (call := _SCRIPT_CALL.fullmatch(command)) and call[2] in scripts(folder):
        inlined = _inlined(call[1], call[2], folder, left_out)
        return command if inlined is None else inlined
    return _narrowed(command, folder, left_out)


def _inlined(manager: str, name: str, folder: Folder, left_out: Mapping[str, str]) -> str | None:
    """Return a script's own commands, narrowed. None if they cannot stand in for the script."""
    known = scripts(folder)
    if {f"pre{name}", f"post{name}"} & known.keys() or not fails_if_any_command_does(known[name]):
        return None
    parts = split_at_and(known[name])
    shorter = [_narrowed(part, folder, left_out) for part in parts]
    if shorter == parts:
        return None
    commands = []
    for part, narrow in zip(parts, shorter, strict=True):
        program = part.partition(" ")[0]
        if program in EXEC:
            commands.append(narrow)
        elif program in ("turbo", "nx", "lerna", "vitest"):
            commands.append(EXEC[manager] + narrow)
        else:
            return None  # it may need what the package manager sets up for a script
    return " && ".join(filter(None, commands))


def _narrowed(command: str, folder: Folder, left_out: Mapping[str, str]) -> str:
    if _BUILD.search(command):  # the packages that are kept need their dependencies built
        return command
    for runner, option in _EXCLUDING.items():
        if found := re.search(runner, command):
            options = shlex.join(option.format(place=place, name=name) for place, name in left_out.items())
            return f"{command[: found.end()]} {options}{command[found.end() :]}"
    if (place := re.fullmatch(r"\(cd (\S+) && .*\)", command)) and place[1] in left_out:
        return ""
    command = _with_members_named(command, folder)
    if found := re.fullmatch(r"yarn workspaces run (.*)", command):
        kept = (_name(member) for place, member in members(folder).items() if place not in left_out)
        return " && ".join(f"yarn workspace {shlex.quote(name)} run {found[1]}" for name in kept)
    shorter = _ONE_MEMBER.sub(lambda found: "" if found[1] in left_out else found[0], command)
    return shorter if shorter == command or _ONE_MEMBER.search(shorter) else ""


def _with_members_named(command: str, folder: Folder) -> str:
    """Replace npm's or pnpm's option for all members by one for each."""
    places = list(members(folder))
    if not places or re.search(r" (--filter|-F|--include-workspace-root)\b", command):
        return command
    if command.startswith("npm "):
        named = shlex.join(f"--workspace={place}" for place in places)
        return re.sub(r"(?<= )(--workspaces|--?ws)(?= |$)", lambda _: named, command, count=1)
    if command.startswith("pnpm "):
        named = shlex.join(f"--filter=./{place}" for place in places)
        if re.search(r" (run|test)\b", command):
            named += " --if-present"  # those that are kept may all lack the script
        return re.sub(r"(?<= )(--recursive|-r)(?= |$)", lambda _: named, command, count=1)
    return command
