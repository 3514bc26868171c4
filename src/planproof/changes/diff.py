"""A change as the gates see it: each file before and after."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from posixpath import splitext
from typing import TypeVar

from planproof.languages.table import is_test_path, syntax_of

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

# Matching lines in order takes quadratic time, so larger edits are compared as bags of lines.
_LONGEST_ALIGNED = 2000
_PROSE_AND_DATA = re.compile(
    r"\.(?:mdx?|rst|txt|adoc|json[lc5]?|toml|ya?ml|ini|cfg|lock|mod|sum|[ct]sv|xml|svg|snap|ambr|golden|s?css)"
)


@dataclass(frozen=True)
class ChangedFile:
    """One file before and after a change, None where it is absent. A move is a removal and an addition."""

    path: str
    old: bytes | None
    new: bytes | None
    is_link: bool = False
    """A symbolic link or a submodule, on either side."""
    too_large: str | None = None
    """The limit that it is over. `old` and `new` then only stand for its content, and count as binary."""

    @classmethod
    def unread(cls, path: str, old_id: str | None, new_id: str | None, *, why: str) -> "ChangedFile":
        old, new = (f"\0{id}".encode() if id else None for id in (old_id, new_id))
        return cls(path, old, new, too_large=why)

    @cached_property
    def is_test(self) -> bool:
        return is_test_path(self.path)

    @property
    def is_binary(self) -> bool:
        return b"\0" in (self.new or self.old or b"")[:8000]

    @property
    def is_code(self) -> bool:
        """Whether it may hold logic. A language that nobody listed does, so that it is reported as unread."""
        if syntax_of(self.path):
            return not self.is_link
        if suffix := splitext(self.path)[1]:
            return not (self.is_binary or self.is_link or _PROSE_AND_DATA.fullmatch(suffix.lower()))
        return (self.new or b"").startswith(b"#!")

    @cached_property
    def added_lines(self) -> set[int]:
        """The lines of `new`, counted from 1, that `old` does not have. Line endings are no difference."""
        if self.new is None or self.is_binary:
            return set()
        old, new = _lines(self.old or b""), _lines(self.new)
        start = _common_prefix(old, new)
        end = _common_prefix(old[start:][::-1], new[start:][::-1])
        added = _added(old[start : len(old) - end], new[start : len(new) - end])
        return {start + index + 1 for index in added}


def as_text(content: bytes | None) -> str:
    return (content or b"").decode(errors="replace")


def _lines(data: bytes) -> list[bytes]:
    return data.replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n") if data else []


def _common_prefix(old: list[bytes], new: list[bytes]) -> int:
    differing = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _added(old: list[bytes], new: list[bytes]) -> list[int]:
    """Return the indexes of the lines in `new` that were added."""
    if old and max(len(old), len(new)) <= _LONGEST_ALIGNED:
        from difflib import SequenceMatcher

        edits = SequenceMatcher(None, old, new).get_opcodes()
        return [index for kind, _, _, first, last in edits if kind != "equal" for index in range(first, last)]
    return surplus(range(len(new)), old, lambda index: new[index])


def surplus(items: Iterable[T], known: Iterable[Hashable], key: Callable[[T], Hashable]) -> list[T]:
    """Return the items that are left once each of the `known` keys has been matched with one of them."""
    unmatched, left = Counter(known), []
    for item in items:
        unmatched[key(item)] -= 1
        if unmatched[key(item)] < 0:
            left.append(item)
    return left


def indexed(items: Iterable[T], keys: Callable[[T], Iterable[K]]) -> dict[K, list[T]]:
    """Return the items that have each key, in their order."""
    index: dict[K, list[T]] = {}
    for item in items:
        for key in keys(item):
            index.setdefault(key, []).append(item)
    return index
