"""Recognises a formatter, linter or type checker in a command, by the tools that each language lists."""

import re
from typing import Literal, NamedTuple

from planproof.languages.language import Language
from planproof.languages.table import LANGUAGES

Kind = Literal["format", "lint", "other", "types"]
KINDS: tuple[Kind, ...] = ("format", "lint", "other", "types")
"""In the order in which they run. A type checker comes last, since it may leave build output."""

_LAUNCHER = "|".join(pattern for each in LANGUAGES for pattern in each.commands.launchers)
_START = re.compile(rf"(?:(?:cross-)?env )?(?P<variables>(?:\w+=\S* )*)(?:(?:{_LAUNCHER}) )*(?:\S*/)?")
_TEST_RUNNER = re.compile(
    "|".join(f"{pattern}(?= |$)" for each in LANGUAGES for pattern in each.commands.test_runners)
)
_EDITING = re.compile(
    r" (--(fix|fix-only|unsafe|unsafe-fixes|show-fixes|write|apply|apply-unsafe|allow-dirty|allow-staged)|-w)"
    r"(?= |$)"
)
_ONLY_REPORTING = re.compile(r" (--check(-only)?|--diff|--list-different|-s?[cdl]+)(?= |$)")
_NO_VERDICT = re.compile(
    r" --(watch|exit-zero|help|version|init|print-config|showConfig|add-noqa|clean|dry(?!-run))\b"
)


class Tool(NamedTuple):
    language: str
    kind: Kind
    pattern: str


class Checker(NamedTuple):
    """One use of a tool."""

    tool: Tool
    variables: str
    """The assignments before it, with a space after each."""
    command: str
    """From the tool's name on, so without a launcher such as `uv run` or `npx`."""

    @property
    def program(self) -> str:
        return self.command.partition(" ")[0]

    @property
    def edits(self) -> bool:
        is_formatter = self.tool.kind == "format"
        return bool(
            _EDITING.search(self.command) or (is_formatter and not _ONLY_REPORTING.search(self.command))
        )

    @property
    def gives_verdict(self) -> bool:
        """Whether it ends by itself, and with an exit code that tells if it found a problem."""
        watches = self.tool.kind == "types" and self.edits  # where `-w` is short for `--watch`
        return not watches and not _NO_VERDICT.search(self.command)


def _tools(language: Language) -> list[Tool]:
    commands = language.commands
    lists = (commands.formatters, commands.linters, commands.other_checks, commands.type_checkers)
    return [
        Tool(language.name, kind, each) for kind, listed in zip(KINDS, lists, strict=True) for each in listed
    ]


TOOLS = tuple(tool for language in LANGUAGES for tool in _tools(language))
_ANY_TOOL = re.compile("(?:" + "|".join(f"(?P<t{n}>{t.pattern})" for n, t in enumerate(TOOLS)) + ")(?= |$)")


def _split(command: str) -> tuple[str, str]:
    start = _START.match(command)
    assert start  # every part of the pattern is optional
    return start["variables"], command[start.end() :]


def without_launcher(command: str) -> str:
    return re.sub(rf"^(?:{_LAUNCHER}) (?=\w\S* )", "", command)


def checker_in(command: str) -> Checker | None:
    """Return the checker that a simple command starts, if any."""
    variables, rest = _split(command)
    found = _ANY_TOOL.match(rest)
    return Checker(TOOLS[int(str(found.lastgroup)[1:])], variables, rest) if found else None


def tools_named_in(command: str) -> set[Tool]:
    """Return the tools that a command names anywhere, as behind `xargs` or `docker run`."""
    starts = (word.end() for word in re.finditer(r"^|[ /]", command))
    found = (_ANY_TOOL.match(command, start) for start in starts)
    return {TOOLS[int(str(each.lastgroup)[1:])] for each in found if each}


def starts_tests(command: str) -> bool:
    return bool(_TEST_RUNNER.match(_split(command)[1]))


def without_fixing(command: str) -> str:
    return _EDITING.sub("", command)


def as_check(command: str, tool: Tool) -> str:
    """Return the tool's command, changed to report problems and to write no file."""
    command = without_fixing(command)
    language = next(each for each in LANGUAGES if each.name == tool.language)
    for pattern, replacement in language.commands.as_check:
        command = re.sub(pattern, replacement, command)
    if tool.kind == "format" and not re.search(r" (--check(-only)?|--list-different|-[cl])(?= |$)", command):
        return re.sub(rf"\b(?:{tool.pattern})(?= |$)", r"\g<0> --check", command, count=1)
    return command
