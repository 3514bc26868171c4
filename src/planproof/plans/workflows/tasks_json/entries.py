"""Reads a task's files and command, which the splitter copies from a design's Markdown tables."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from planproof.languages.table import TOOLING
from planproof.model.plan import Check
from planproof.plans.inference.checks import expects_failure, listed_commands, read_check
from planproof.plans.inference.paths import cleaned, is_path

_REMARK = re.compile(r" \([^()]*\)$")
_DOCUMENT = re.compile(r"(?i)(?:\.(?:md|mdx|rst|adoc|txt)|^docs?/|(?:^|/)(?:readme|licen[cs]e|changelog))$")
# In a shell command a backtick follows a program's name, and those do not start with a capital.
_HAS_CODE_SPANS = re.compile(r"`|[A-Z][a-z]+\b[^`=]*`")


def files_in(entries: Sequence[str]) -> Iterator[str]:
    """Yield the paths that the entries plainly name. Any other entry stays as it is, for the preflight."""
    for entry in entries:
        bare = re.sub(r"^\*\*([^*/].*[^*/])\*\*$", r"\1", _REMARK.sub("", entry.strip()))
        names = [cleaned(name.strip("` ")) for name in re.split(r", +| and ", bare)]
        yield from names if all(map(is_path, names)) else [cleaned(entry.strip("` "))]


def are_documents(files: Sequence[str]) -> bool:
    """Whether all of them are documents. Phrases among them do not count."""
    paths = [name for name in files if " " not in name]
    is_setting = any(TOOLING.declares_dependencies(name) or "CMakeLists" in name for name in paths)
    return bool(paths) and not is_setting and all(map(_DOCUMENT.search, paths))


def checks_of(command: str, expected: str) -> tuple[Check, ...]:
    """Return a check for each command in backticks, or else for the text as it stands."""
    spans = listed_commands(command) if _HAS_CODE_SPANS.match(command) else []
    alone = re.fullmatch(r"`+([^`]+)`+", command)
    commands = [alone[1].strip()] if alone else [each for each, _ in spans] or [command]
    expect: Literal["failure", "success"] = "failure" if expects_failure(expected) else "success"
    return tuple(read_check(each, expected) or Check(each, expect) for each in commands if each)
