"""Finds the programs that a shell command reaches through scripts and make targets, without running it.

It may find more than will run. That costs nothing, since a runner that never starts leaves no report.
"""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from planproof.text.encoding import decode
from planproof.text.shell import commands_as_written, fails_if_any_command_does, simple_commands, split_at_and

_SCRIPT_RUNNERS = frozenset(
    {"npm", "pnpm", "yarn", "bun", "turbo", "lerna", "nx", "run-s", "run-p", "npm-run-all", "concurrently"}
)
_EVERY_PACKAGE = re.compile(
    r"turbo|lerna|nx|workspaces?|recursive|-[rwF]|--?(ws|workspaces?|filter|recursive)"
)
_RECIPE_FILES = {
    "g?make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_FOLDER_OPTIONS = ("-C", "--prefix", "--dir", "--cwd", "--directory")
_ASSIGNMENT = re.compile(r"^(?:export +)?([\w.]+) *[:?+]*= *(.*)", re.MULTILINE)
_RULE = re.compile(r"^([^\s:=#][^:=#\n]*):(?!:?=)(.*(?:\n(?:[ \t#].*)?$)*)", re.MULTILINE)
_RECIPE_PREFIX = re.compile(r"^[-@+ \t]+", re.MULTILINE)
_REFERENCE = re.compile(r"\$[({]([\w.]+)[)}]|\{\{ *(\w+) *\}\}")
_SHELL_SCRIPT = re.compile(r"#!.*\b(?:ba|da|z)?sh\b")
_LAUNCHER_SCRIPTS = ("mvnw", "gradlew")
"""These stand for the tool that they download and start."""
_LARGEST_FILE = 512 * 1024
_DEEPEST = 8
_DEEPEST_PACKAGE = 4


@dataclass(frozen=True)
class Call:
    """One simple command."""

    words: tuple[str, ...]
    directory: Path
    heeded: bool
    """Whether its failure is sure to be the whole command's."""
    script: str
    """The shell text that it is a part of."""
    text: str
    """As the script writes it."""
    depth: int = 0
    """How many scripts and recipes lie between it and the command."""
    is_leaf: bool = True
    """Whether it starts a program, and not a script or a recipe that was followed."""

    @property
    def alone(self) -> str | None:
        """The command as the script writes it, if it is a whole part of an `a && b` chain."""
        parts = split_at_and(self.script)
        return next((part for part in parts if simple_commands(part) == (self.words,)), None)

    def after(self, program: str) -> tuple[str, ...] | None:
        """The words after the first whose last path segment matches this regular expression."""
        for index, word in enumerate(self.words):
            if re.fullmatch(program, _last_segment(word)):
                return self.words[index + 1 :]
        return None


def _last_segment(word: str) -> str:
    return word.rstrip("/").rpartition("/")[2]


def calls(command: str, directory: Path) -> list[Call]:
    """Every simple command that `command` may run, with those in the scripts and recipes that it calls."""
    return list(_follow(command, directory, True, set(), 0))


def packages_behind(reached: list[Call]) -> set[str]:
    """The development dependencies of each package whose scripts these calls run."""
    folders = {folder for call in reached for _, folder in _package_scripts(call)}
    manifests = (folder / "package.json" for folder in folders)
    return {name for manifest in manifests for name in _table(manifest, "devDependencies")}


def recipe_commands(directory: Path) -> Iterator[str]:
    """A command for each goal of the folder's Makefile and justfile."""
    for program, names in _RECIPE_FILES.items():
        text = next(filter(None, (small_text(directory / name) for name in names)), "")
        goals = (goal for goal in _rules(text) if not goal.startswith("."))
        yield from (shlex.join([program.removeprefix("g?"), goal]) for goal in goals)


def small_text(path: Path) -> str:
    """The text of a script or a source file. Empty if it is missing, huge or not a regular file."""
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= _LARGEST_FILE:
            return decode(path.read_bytes())
    return ""


def _follow(
    text: str, directory: Path, heeded: bool, seen: set[tuple[str, Path]], depth: int
) -> Iterator[Call]:
    if depth > _DEEPEST or (text, directory) in seen:
        return
    seen.add((text, directory))
    heeded = heeded and fails_if_any_command_does(text)
    for words, written in zip(simple_commands(text), commands_as_written(text), strict=True):
        if words[0] == "cd" and len(words) > 1:
            directory = directory / words[1]
            continue
        call = Call(words, directory, heeded, text, written, depth)
        in_packages, others = list(_package_scripts(call)), [*_recipes(call), *_shell_scripts(call)]
        yield replace(call, is_leaf=not in_packages and not others)
        for inner, folder in in_packages:
            yield from _follow(inner, folder, heeded, seen, depth + 1)
        for inner, folder in others:
            yield from _follow(inner, folder, False, seen, depth + 1)


def _value(words: tuple[str, ...], options: tuple[str, ...]) -> str | None:
    """The value given to the first of these options, as `--dir x` or `--dir=x`."""
    for word, following in pairwise((*words, "")):
        option, _, attached = word.partition("=")
        if option in options:
            return attached or following
    return None


def _package_scripts(call: Call) -> Iterator[tuple[str, Path]]:
    if not any(_last_segment(word) in _SCRIPT_RUNNERS for word in call.words) and "--run" not in call.words:
        return
    root = call.directory / (_value(call.words, _FOLDER_OPTIONS) or ".")
    manifests = [root / "package.json"]
    in_every_package = any(_EVERY_PACKAGE.fullmatch(word.partition("=")[0]) for word in call.words)
    if in_every_package:
        manifests += _manifests_below(root, _DEEPEST_PACKAGE)
    for manifest in manifests:
        scripts = _nx_commands(manifest) | _table(manifest, "scripts")
        for index, word in enumerate(call.words):
            wanted = "test" if word == "t" else word.removeprefix("npm:")
            rest = call.words[index + 1 :]
            # Before `--`, the words of `turbo run lint --continue` are the task runner's own.
            passed_on = rest[rest.index("--") + 1 :] if "--" in rest else () if in_every_package else rest
            for name in [name for name in scripts if fnmatchcase(name, wanted)]:
                if manifest.parent != call.directory or not call.script.startswith(f"{scripts[name]} "):
                    yield f"{scripts[name]} {shlex.join(passed_on)}", manifest.parent
                    hooks = (scripts.get(when + name, "") for when in ("pre", "post"))
                    yield from ((hook, manifest.parent) for hook in hooks if hook)


def _manifests_below(folder: Path, levels: int) -> Iterator[Path]:
    for inner in sorted(folder.glob("[!.]*/")) if levels else ():
        if inner.name != "node_modules" and not inner.is_symlink():
            yield from filter(Path.is_file, (inner / "package.json", inner / "project.json"))
            yield from _manifests_below(inner, levels - 1)


def _nx_commands(manifest: Path) -> dict[str, str]:
    """The targets of an Nx project that are shell commands."""
    try:
        targets = json.loads(small_text(manifest))["targets"].items()
        return {
            name: str((target | target.get("options", {})).get("command", "")) for name, target in targets
        }
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _table(manifest: Path, key: str) -> dict[str, str]:
    try:
        return {name: str(value) for name, value in json.loads(small_text(manifest))[key].items()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _recipes(call: Call) -> Iterator[tuple[str, Path]]:
    for program, names in _RECIPE_FILES.items():
        if (words := call.after(program)) is None:
            continue
        folder = call.directory / (_value(words, _FOLDER_OPTIONS) or ".")
        named = _value(words, ("-f", "--file", "--justfile"))
        text = next(filter(None, (small_text(folder / name) for name in ([named] if named else names))), "")
        rules = _rules(text)
        goals = [word for word in words if word in rules] or [goal for goal in rules if goal[0] != "."][:1]
        for goal in goals:
            prerequisites, _, recipe = rules[goal].partition("\n")
            prerequisites, _, inline = prerequisites.partition(";")
            goals += [word for word in dict.fromkeys(prerequisites.split()) if word in rules.keys() - goals]
            # Each line has a shell of its own, so a `cd` lasts only to its end.
            yield from ((line, folder) for line in _RECIPE_PREFIX.sub("", f"{inline}\n{recipe}").split("\n"))


@lru_cache(maxsize=8)  # detection follows each of a file's goals
def _rules(text: str) -> dict[str, str]:
    """Each goal's prerequisites and recipe, with plain variables filled in."""
    text = text.replace("\\\n", " ")
    variables = {"MAKE": "make"} | dict(_ASSIGNMENT.findall(text))
    for _ in range(3):
        if len(text) < _LARGEST_FILE:
            text = _REFERENCE.sub(lambda found: variables.get(found[1] or found[2], "")[:500], text)
    rules: dict[str, str] = {}
    for goals, body in _RULE.findall(text):
        for goal in goals.split():
            rules[goal] = f"{body}\n{rules[goal]}" if goal in rules else body
    return rules


def _shell_scripts(call: Call) -> Iterator[tuple[str, Path]]:
    quotes_commands = call.after(r"(ba|da|z)?sh|concurrently|cross-env-shell") is not None
    for word in call.words:
        if quotes_commands and " " in word:
            yield word, call.directory
        text = (
            ""
            if word.startswith("-") or word.endswith(_LAUNCHER_SCRIPTS)
            else small_text(call.directory / word)
        )
        if word.endswith(".sh") or _SHELL_SCRIPT.match(text):
            yield text, call.directory
