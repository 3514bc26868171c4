"""Finds and parses the config file, and tells on which line a key stands."""

import re
import tomllib
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planproof.model.errors import PlanproofError, located
from planproof.model.limits import CONFIG_NESTING, CONFIG_SIZE
from planproof.text.encoding import decode

NAME = "planproof.toml"
_EMBEDDED = ("tool", "planproof")

KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class ConfigFile:
    name: str
    text: str
    values: dict[str, Any]
    prefix: KeyPath = ()

    def error(self, key: KeyPath, cause: str, mend: str) -> PlanproofError:
        return PlanproofError(located(self.name, self._line_of((*self.prefix, *key)), cause), mend)

    def _line_of(self, key: KeyPath) -> int | None:
        """Return the line of the statement that defines a key or, if it is missing, the table around it."""
        lines = self.text.split("\n")

        # The parser keeps no positions, so we look for the shortest beginning of the file that has the key.
        def depth_through(number: int) -> int:
            for end in range(number, len(lines) + 1):
                with suppress(tomllib.TOMLDecodeError):  # the statement goes on in the next line
                    return _depth_in(tomllib.loads("\n".join(lines[:end])), key)
            return 0

        return bisect_left(range(len(lines)), depth_through(len(lines)), key=depth_through) or None


def _depth_in(value: Any, key: KeyPath) -> int:
    """Return how many of the key's parts lead to a value."""
    for depth, part in enumerate(key):
        try:
            value = value[part]
        except (LookupError, TypeError):
            return depth
    return len(key)


def find_config(root: Path) -> ConfigFile | None:
    """Return planproof.toml, or else the `[tool.planproof]` table of pyproject.toml."""
    if (text := _read(root, NAME)) is not None:
        values = _parse(NAME, text)
        if list(values) == ["tool"] and isinstance(_embedded(values), dict):  # moved over with its header
            return ConfigFile(NAME, text, _embedded(values), _EMBEDDED)
        return ConfigFile(NAME, text, values)
    text = _read(root, "pyproject.toml")
    if text is None or "planproof" not in text:
        return None
    try:
        values = _embedded(_parse("pyproject.toml", text))
    except PlanproofError:
        if "tool.planproof" in text:
            raise
        return None  # a broken file that only mentions Planproof is for the project's own tools to report
    return ConfigFile("pyproject.toml", text, values, _EMBEDDED) if isinstance(values, dict) else None


def _embedded(document: dict[str, Any]) -> Any:
    tool = document.get("tool")
    return tool.get("planproof") if isinstance(tool, dict) else None


def _read(root: Path, name: str) -> str | None:
    try:
        with (root / name).open("rb") as file:
            data = file.read(CONFIG_SIZE.most + 1)
        CONFIG_SIZE.check(len(data), name, "Take out what is no setting.")
        return decode(data)
    except FileNotFoundError:
        return None
    except OSError as error:
        cause = f"{name} cannot be read: {error.strerror}."
        raise PlanproofError(cause, "Make it a readable file, or remove it.") from None


def _parse(name: str, text: str) -> dict[str, Any]:
    too_deep = CONFIG_NESTING.refusal(name, "No setting needs more than a list or a table in a table.")
    try:
        values = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise _syntax_error(name, text, error) from None
    level: list[Any] = [values]
    for _ in range(CONFIG_NESTING.most):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [
            value for values_within in inner for value in values_within if isinstance(value, dict | list)
        ]
    if level:
        raise too_deep
    return values


def _syntax_error(name: str, text: str, error: ValueError) -> PlanproofError:
    place = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)$", str(error))
    lines = text.rstrip("\n").split("\n")
    number = min(int(place[1]), len(lines)) if place and place[1] else len(lines)
    problem = str(error)[: place.start()] if place else str(error)
    cause = located(name, number, f"this is not valid TOML: {problem}.")
    return PlanproofError(cause, _syntax_mend(problem, lines[number - 1]))


def _syntax_mend(problem: str, line: str) -> str:
    if "\0" in line:
        return "Save the file as UTF-8."
    if line.startswith("```"):
        return "Remove the Markdown fence around the settings."
    if re.search("[“”‘’]", line):
        return "Replace the curly quotes with straight ones."
    if re.search("[\u00a0\u200b\u3000]", line):
        return "The line holds a non-breaking or invisible space. Type it again."
    if "overwrite" in problem or "twice" in problem:
        return "Give each key once. Each project's table starts with [[project]], in double brackets."
    if "\\" in line:
        return "Put text that holds a backslash in single quotes."
    return 'Write `key = value`, with text in quotes and lists in brackets: checks = ["ruff check ."]'
