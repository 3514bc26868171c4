"""The files that detection looks at. A manifest that cannot be read counts as empty."""

import json
import os
import posixpath
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from planproof.languages.table import TOOLING
from planproof.text.encoding import decode
from planproof.workspace.git.command import Git


class Listing:
    def __init__(self, root: Path, files: Iterable[str]) -> None:
        self.root = root
        self.folders: dict[str, set[str]] = defaultdict(set)
        for path in files:
            folder, _, name = path.rpartition("/")
            self.folders[folder or "."].add(name)

    @classmethod
    def of(cls, root: Path) -> "Listing":
        """List the tracked files, since a worktree has no others. If there are none, list the disk."""
        tracked = Git(root).maybe("ls-files", "-z")
        return cls(root, tracked.split("\0")[:-1] if tracked else _walk(root))


def _walk(root: Path) -> Iterator[str]:
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name in ("test", "tests") or not TOOLING.is_auxiliary(name)]
        relative = Path(folder).relative_to(root)
        yield from ((relative / name).as_posix() for name in names)


class Folder:
    """One folder of a listing. Paths are relative to it."""

    def __init__(self, listing: Listing, path: str) -> None:
        self.listing = listing
        self.path = path

    def __truediv__(self, relative: str) -> "Folder":
        return Folder(self.listing, posixpath.normpath(f"{self.path}/{relative}"))

    @property
    def directory(self) -> Path:
        return self.listing.root / self.path

    def has(self, *paths: str) -> bool:
        """Whether any of these files exists."""
        places = (posixpath.split(posixpath.normpath(f"{self.path}/{path}")) for path in paths)
        return any(name in self.listing.folders.get(folder or ".", ()) for folder, name in places)

    def names(self, pattern: str) -> list[str]:
        return sorted(name for name in self.listing.folders.get(self.path, ()) if fnmatchcase(name, pattern))

    def relative(self, path: str) -> str | None:
        """Return a path of the listing relative to this folder, or None if it is not below."""
        if self.path == ".":
            return path
        return (path[len(self.path) + 1 :] or ".") if f"{path}/".startswith(f"{self.path}/") else None

    def files(self, suffix: str) -> Iterator[str]:
        """Yield the files with this suffix, at any depth."""
        for folder, names in self.listing.folders.items():
            if (inner := self.relative(folder)) is not None:
                prefix = "" if inner == "." else f"{inner}/"
                yield from (prefix + name for name in names if name.endswith(suffix))

    def having(self, name: str) -> list["Folder"]:
        """Return the folders that hold a file of this name, at any depth."""
        return [self / folder for folder, file in map(posixpath.split, self.files(name)) if file == name]

    def text(self, path: str) -> str:
        try:
            return decode((self.directory / path).read_bytes()) if self.has(path) else ""
        except OSError:
            return ""

    def toml(self, path: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(path))
        except (ValueError, RecursionError):
            return {}

    def json(self, path: str) -> dict[str, Any]:
        try:
            return table(json.loads(self.text(path)))
        except (ValueError, RecursionError):
            return {}


def table(document: Any, *keys: str) -> dict[str, Any]:
    """Return the table at these keys, or an empty one."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def strings(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a workspace's member globs take in this folder. A pattern with `!` leaves it out again."""
    found = False
    for pattern in patterns:
        glob = posixpath.normpath(pattern.removeprefix("!"))
        if "**" in glob:
            hit = fnmatchcase(path, glob) or fnmatchcase(f"/{path}/", glob)
        else:
            hit = fnmatchcase(path, glob) and path.count("/") == glob.count("/")
        found = not pattern.startswith("!") if hit else found
    return found
