"""Matches paths against the files, folders and globs that a plan lists."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from posixpath import basename, normpath


class Scope:
    """A name stands for that file or folder at the repository's root. A glob is read as in .gitignore."""

    def __init__(self, entries: Iterable[str] | None) -> None:
        self._entries = [normpath(entry) for entry in entries or ()]

    def covers(self, path: str) -> bool:
        return any(_covers(entry, path) for entry in self._entries)

    def overlaps(self, other: "Scope") -> bool:
        """Whether some file could be in both scopes. Says yes when the entries alone cannot tell."""
        return any(_overlap(ours, theirs) for ours in self._entries for theirs in other._entries)


def is_glob(entry: str) -> bool:
    return "*" in entry or "?" in entry  # brackets alone are a name, as in app/[id].tsx


def _covers(entry: str, path: str) -> bool:
    return entry in (path, ".") or path.startswith(f"{entry}/") or (is_glob(entry) and _matcher(entry)(path))


@cache
def _matcher(glob: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec  # slow to import, and most plans have no glob

    with_literal_brackets = re.sub(r"[\[\]]", r"\\\g<0>", glob)
    return GitIgnoreSpec.from_lines((glob, with_literal_brackets)).match_file


def _overlap(one: str, other: str) -> bool:
    first, second = _prefix(one), _prefix(other)
    if not (first.startswith(second) or second.startswith(first)):
        return False
    if is_glob(one) == is_glob(other):
        return True
    glob, name = (one, other) if is_glob(one) else (other, one)
    may_be_folder = name == "." or "." not in basename(name)
    return may_be_folder or _covers(glob, name)


@cache
def _prefix(entry: str) -> str:
    """Return what every match starts with. A glob with no slash matches in any folder."""
    if not is_glob(entry):
        return "" if entry == "." else f"{entry}/"
    return re.split(r"[*?]", entry)[0] if "/" in entry else ""
