"""Every key of the config, and the values that it may have."""

import math
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, get_args

from planproof.model.display import one_line
from planproof.model.policy import Batch, Checkpoints, Landing, ReviewMode, TestsMode
from planproof.project.config_file import ConfigFile, KeyPath

Reader = Callable[[Any], Any]
"""Returns the value as the model holds it, or raises BadValueError."""

LONGEST_TIMEOUT = 7 * 24 * 3600


class BadValueError(Exception):
    """Its arguments are what is wanted, in words, and an example."""


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _text(example: str) -> Reader:
    def read(value: Any) -> Any:
        if not _is_text(value):
            raise BadValueError("text in quotes", f'"{example}"')
        return value.strip()

    return read


def _texts(example: str) -> Reader:
    def read(value: Any) -> Any:
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(map(_is_text, items)):
            raise BadValueError("a list of texts in quotes, or [] for none", f'["{example}"]')
        return tuple(item.strip() for item in items)

    return read


def _number(example: int, *, whole: bool = False, most: float = math.inf) -> Reader:
    def read(value: Any) -> Any:
        kinds = (int,) if whole else (int, float)
        if type(value) not in kinds or not 0 < value < 2**63 or value > most:
            wanted = "a whole number from 1" if whole else "a number above 0"
            raise BadValueError(wanted + (f", up to {most}" if most < math.inf else ""), str(example))
        return value

    return read


def _count(value: Any) -> Any:
    if type(value) is not int or not 0 <= value < 2**63:
        raise BadValueError("a whole number from 0", "40")
    return value


def _one_of(*choices: str) -> Reader:
    def read(value: Any) -> Any:
        if value not in choices:
            closest = _closest(str(value), choices) or choices[0]
            raise BadValueError("one of " + ", ".join(f'"{choice}"' for choice in choices), f'"{closest}"')
        return value

    return read


def _switch(value: Any) -> Any:
    if not isinstance(value, bool):
        raise BadValueError("true or false", "true")
    return value


def _test(value: Any) -> Any:
    if value != "" and not _is_text(value):
        raise BadValueError('one command in quotes, or "" for none', '"python -m pytest -q"')
    return value.strip() or None


def _inside(path: str, example: str) -> str:
    normal = posixpath.normpath(path.replace("\\", "/"))
    parts = normal.split("/")
    if re.match(r"[/~]|[A-Za-z]:/", normal) or ".." in parts or ".git" in parts:
        raise BadValueError("a relative path inside the repository, outside .git", example)
    return normal


def _path(example: str) -> Reader:
    return lambda value: _inside(_text(example)(value), f'"{example}"')


def _copies(value: Any) -> Any:
    paths = tuple(_inside(path, '[".env"]') for path in _texts(".env")(value))
    if "." in paths:
        raise BadValueError("files or folders within the repository, not all of it", '[".env"]')
    return paths


def _patterns(value: Any) -> Any:
    patterns = _texts("quota exceeded")(value)
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            raise BadValueError(f"regular expressions ({error})", "['quota \\w+ exceeded']") from None
    return patterns


def _variables(value: Any) -> Any:
    if not isinstance(value, dict) or not all(
        re.fullmatch(r"[A-Za-z_]\w*", name) and isinstance(text, str | int | float) and "\0" not in str(text)
        for name, text in value.items()
    ):
        raise BadValueError("a table of variables' names and values", '{ DATABASE_URL = "sqlite://" }')
    return tuple(
        (name, str(text).lower() if isinstance(text, bool) else str(text)) for name, text in value.items()
    )


COMMANDS: Mapping[str, Reader] = {
    "test": _test,
    "checks": _texts("ruff check ."),
    "setup": _texts("uv sync"),
    "junit": _path("build/test-results/*.xml"),
    "env": _variables,
}
PROJECT: Mapping[str, Reader] = {"dir": _path("backend"), **COMMANDS}
GENERAL: Mapping[str, Reader] = {
    "copy": _copies,
    "agent_timeout": _number(1800, most=LONGEST_TIMEOUT),
    "idle_timeout": _number(900, most=LONGEST_TIMEOUT),
    "check_timeout": _number(1800, most=LONGEST_TIMEOUT),
    "test_jobs": _number(1, whole=True, most=1000),
    "suite": _one_of("all", "affected"),
    "mutants": _count,
    "agent": _text("claude"),
    "agent_cmd": _text("./my-agent"),
    "model": _text("sonnet"),
    "models": _texts("haiku"),
    "reviewer": _text("codex"),
    "reviewer_model": _text("opus"),
    "examiner": _text("codex"),
    "examiner_model": _text("opus"),
    "fallback_agent": _text("codex"),
    "limit_patterns": _patterns,
    "sandbox": _one_of("auto", "on", "off"),
    "sandbox_writable": _texts("~/.m2"),
    "notify_command": _text("notify-send Planproof"),
    "notify_urls": _texts("ntfy://my-topic"),
}
_LIMITS = {"cost": _number(20), "tokens": _number(5_000_000, whole=True), "minutes": _number(60)}
BUDGETS = {f"max_{scope}{name}": reader for scope in ("", "task_") for name, reader in _LIMITS.items()}
RULES: Mapping[str, Reader] = {
    "land": _one_of(*get_args(Landing)),
    "tests": _one_of(*get_args(TestsMode)),
    "checkpoints": _one_of(*get_args(Checkpoints)),
    "review": _one_of(*get_args(ReviewMode)),
    "batch": _one_of(*get_args(Batch)),
    "attempts": _number(3, whole=True, most=1000),
    "jobs": _number(1, whole=True, most=1000),
    "one_at_a_time": _switch,
    "selfcheck": _switch,
    "timing": _switch,
    "examine": _switch,
    "ahead": _switch,
}
TOP: Mapping[str, Reader] = {**COMMANDS, **GENERAL, **BUDGETS, **RULES}
_PRIVATE = ("env", "notify_urls", "notify_command", "agent_cmd")
"""The keys whose values may hold secrets, so that no message repeats them."""


def read_table(
    file: ConfigFile, table: Mapping[str, Any], readers: Mapping[str, Reader], at: KeyPath = ()
) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        if key not in readers:
            raise file.error((*at, key), f"unknown key `{one_line(key, 60)}`.", _suggestion(key, readers))
        if key in ("test", "checks", "setup") and "\\xa0" in repr(value):  # a shell would not split there
            raise file.error((*at, key), f"`{key}` holds a non-breaking space.", "Type its spaces again.")
        try:
            values[key] = readers[key](value)
        except BadValueError as bad:
            wanted, example = bad.args
            found = "" if key in _PRIVATE else f", not {one_line(repr(value), 60)}"
            mend = f"For example: {key} = {example}"
            if key == "tests" and " " in str(value):
                mend = "The command that runs the tests is `test`."
            raise file.error((*at, key), f"`{key}` must be {wanted}{found}.", mend) from None
    return values


def _suggestion(key: str, readers: Mapping[str, Reader]) -> str:
    if key in TOP:
        return "It holds for the whole repository: move it above the first [[project]]."
    if key in PROJECT:
        return "It belongs in a [[project]] table."
    known = [*readers, "project"] if readers is TOP else list(readers)
    if closest := _closest(key, known):
        return f"Did you mean `{closest}`?"
    return f"The keys are: {', '.join(known)}."


def _closest(word: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    word = re.sub(r"_(command|cmd)s?$", "", word.lower().replace("-", "_"))
    return next(iter(get_close_matches(word, list(known), n=1)), None)
