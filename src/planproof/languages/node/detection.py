"""Detects Node packages and workspaces, and their commands under npm, pnpm, yarn or bun."""

import re
from shutil import which

from planproof.languages.ci_files import ci_steps
from planproof.languages.listing import Folder, matches
from planproof.languages.node import LOCKS, packages
from planproof.languages.node.builds import members_need_a_build, tests_need_a_build
from planproof.languages.node.checks import check_commands
from planproof.model.config import Project

_TESTS = ("test", "test:ci", "test:run", "test:unit")
_PLACEHOLDER = re.compile(r"no test specified|^\s*(echo\b[^&;|]*|true|exit \d|:)?\s*(&&\s*exit \d\s*)?$")
_BUILDS = re.compile(r"\b(build|compile|prepare|turbo|nx|wireit|tsup|rollup|tsc(?![^&;]*--noEmit))\b")
_CALL = re.compile(r"\b(?:npm|pnpm|yarn|bun)(?: run)? ([\w:-]+)")


def is_project(folder: Folder) -> bool:
    return folder.has("package.json")


def covers(folder: Folder, nested: Folder) -> bool:
    return _is_member(folder, nested) or (bool(packages.member_patterns(folder)) and _is_unused(nested))


def _is_member(folder: Folder, nested: Folder) -> bool:
    return matches(folder.relative(nested.path) or "", packages.member_patterns(folder))


def _is_unused(package: Folder) -> bool:
    """Whether nothing shows that a package outside the workspace is ever installed, as with a retired one."""
    if any(package.has(*locks) for locks in LOCKS.values()):
        return False
    steps = ci_steps(Folder(package.listing, "."))
    return not any(package.path in f"{step.directory} {step.script}" for step in steps)


def detect(folder: Folder, subprojects: list[str]) -> Project:
    top = _workspace_root(folder)
    manager = _manager(top)
    scripts = packages.scripts(folder)
    members = list(packages.members(folder).values())
    needed = _build_command(folder, manager) if members_need_a_build(members) else None
    checks = check_commands(folder, subprojects, manager, needed)
    test = _test(manager, scripts) or _members_test(folder, manager)
    if not test and manager == "bun" and any(".test." in name for name in folder.files("")):
        test = "bun test"
    if test and (build := _build(folder, manager)):
        test = f"{build} && {test}"
    install = _install(top, manager)
    if top is not folder:
        levels = (top.relative(folder.path) or "").count("/") + 1
        install = f"cd {'/'.join(['..'] * levels)} && {install}"
    needs = top.json("package.json").keys() & {"dependencies", "devDependencies", "optionalDependencies"}
    return Project(
        folder.path, test, tuple(checks), (install,) if needs or packages.member_patterns(top) else ()
    )


def _workspace_root(folder: Folder) -> Folder:
    above = folder
    while above.path != ".":
        above /= ".."
        if _is_member(above, folder):
            return above
    return folder


def _manager(folder: Folder) -> str:
    named = str(folder.json("package.json").get("packageManager")).partition("@")[0]
    if named in LOCKS:
        return named
    locked = [manager for manager, locks in LOCKS.items() if folder.has(*locks)]
    if locked:
        return next(filter(which, locked), locked[0])
    return "pnpm" if folder.has("pnpm-workspace.yaml") else "npm"


def _is_modern_yarn(folder: Folder) -> bool:
    named = str(folder.json("package.json").get("packageManager"))
    return folder.has(".yarnrc.yml") or bool(re.match(r"yarn@(?!1\.)", named))


def _install(folder: Folder, manager: str) -> str:
    locked = folder.has(*LOCKS[manager])
    if manager == "npm":
        return f"npm {'ci' if locked else 'install --no-package-lock'} --no-audit --no-fund"
    if manager == "yarn" and _is_modern_yarn(folder):
        return f"yarn install --{'immutable' if locked else 'no-immutable'}"
    unlocked = "--no-save" if manager == "bun" else "--no-lockfile"
    return f"{manager} install {'--frozen-lockfile' if locked else unlocked}"


def _expanded(scripts: dict[str, str], name: str) -> str:
    """Return a script's text with that of the scripts it calls."""
    names = [name]
    for current in names:
        called = (f"pre{current}", f"post{current}", *_CALL.findall(scripts[current]))
        names += [other for other in dict.fromkeys(called) if other in scripts and other not in names]
    return " ; ".join(scripts[each] for each in names)


def _first_usable(scripts: dict[str, str], names: tuple[str, ...]) -> str | None:
    for name in names:
        if (
            name in scripts
            and not _PLACEHOLDER.search(scripts[name])
            and not packages.watches_or_edits(_expanded(scripts, name))
        ):
            return name
    return None


def _test(manager: str, scripts: dict[str, str]) -> str | None:
    # `bun test` is bun's own runner, and not the script.
    command = "bun run test" if manager == "bun" else f"{manager} test"
    name = _first_usable(scripts, _TESTS)
    if name and not re.fullmatch(r"(react-scripts|craco) test[^&|;]*", scripts[name]):
        return command if name == "test" else f"{manager} run {name}"
    script = scripts.get("test", "")
    if name:  # these watch unless they are told not to
        return f"CI=true {manager} run {name}"
    if re.fullmatch(r"(jest|vitest|mocha)\b[^&|;]*", script) and not packages.EDITS.search(script):
        once = re.sub(r" (--watch\w*(=true)?|--ui|watch|dev)(?= |$)", "", script)
        return f"{'npx --no --' if manager == 'npm' else manager + ' run' * (manager != 'pnpm')} {once}"
    return None


def _build(folder: Folder, manager: str) -> str | None:
    """Return the build command that the tests need, unless they start it themselves."""
    members = list(packages.members(folder).values())
    for scripts in map(packages.scripts, (folder, *members)):
        if (name := _first_usable(scripts, _TESTS)) and _BUILDS.search(_expanded(scripts, name)):
            return None
    return _build_command(folder, manager) if tests_need_a_build(folder, members) else None


def _build_command(folder: Folder, manager: str) -> str | None:
    members = packages.members(folder).values()
    if _first_usable(packages.scripts(folder), ("build",)):
        return f"{manager} run build"
    # Only pnpm builds the members in the order of their dependencies.
    in_members = manager == "pnpm" and any("build" in packages.scripts(member) for member in members)
    return "pnpm --recursive run build" if in_members else None


def _members_test(folder: Folder, manager: str) -> str | None:
    """Return a command that runs each member's test script, for a root that has none."""
    members = packages.members(folder)
    tested = [
        place for place, member in members.items() if _first_usable(packages.scripts(member), ("test",))
    ]
    return " && ".join(packages.in_members(folder, manager, "test", tested)) if tested else None
