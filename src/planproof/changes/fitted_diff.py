"""Fits a diff into a number of characters, keeping what matters most and listing what it leaves out."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from planproof.languages.table import bulk_kind, syntax_of
from planproof.model.display import counted

# A path may itself hold " b/". It is given twice, unless the file was renamed.
_HEADER = re.compile(r'diff --git (?:"?a/(.*)"? "?b/\1|.* "?b/(.*?))"?$', re.MULTILINE)
_MINIFIED_LINE = 5000
_SMALLEST_SHARE = 1000
_MOST_LISTED = 100


@dataclass(frozen=True, eq=False)
class Part:
    """The diff of one file."""

    path: str
    text: str

    @cached_property
    def bulk(self) -> str | None:
        """What kind of file it is, if it is one that nobody writes by hand."""
        is_minified = len(self.text) > _MINIFIED_LINE * self.text.count("\n")
        return bulk_kind(self.path, self.text[:1000]) or ("generated" if is_minified else None)

    @cached_property
    def size(self) -> tuple[int, int]:
        """How many lines were added, and how many removed."""
        hunks = self.text.partition("\n@@")[2]
        return hunks.count("\n+"), hunks.count("\n-")

    @property
    def hides_code(self) -> bool:
        """Whether git shows source as binary, for a `-diff` attribute, a NUL byte or its size."""
        is_binary = "\nBinary files " in self.text and not self.text.endswith("/dev/null differ\n")
        return is_binary and syntax_of(self.path) is not None

    def __str__(self) -> str:
        added, removed = self.size
        return f"{self.path} ({f'{self.bulk}, ' if self.bulk else ''}+{added} -{removed})"


def parts_of(patch: str) -> list[Part]:
    """Split a diff into its files."""
    texts = re.split(r"(?m)^(?=diff --git )", patch)
    return [Part(_path(text), text) for text in texts if text]


def _path(text: str) -> str:
    header = _HEADER.match(text)
    return header[1] or header[2] if header else ""


@dataclass(frozen=True)
class FittedDiff:
    text: str
    cut: tuple[Part, ...]
    """The files written by hand that are shown in part, or not at all."""
    summarised: tuple[Part, ...]
    """The lock, vendored and generated files that are not shown."""

    def left_out(self) -> Iterator[str]:
        """Yield a line on each file that is not shown whole."""
        parts = (*self.cut, *self.summarised)
        yield from map(str, parts[:_MOST_LISTED])
        if len(parts) > _MOST_LISTED:
            yield f"and {counted(len(parts) - _MOST_LISTED, 'other file')}"


def fitted(patch: str, limit: int, goes_first: Callable[[str], bool] = lambda path: False) -> FittedDiff:
    """Give the room to the files that go first, then to others written by hand, then to the rest.

    Of the rest, only a short diff is shown, or that of a file that goes first and is no lock file.
    """
    parts = parts_of(patch)
    written, bulk = [part for part in parts if not part.bulk], [part for part in parts if part.bulk]
    first = [part for part in written if goes_first(part.path)]
    shown = _shared(first, limit)
    shown |= _shared([part for part in written if part not in shown], limit - _size(shown))
    room = limit - _size(shown)
    for part in sorted(bulk, key=lambda part: (not goes_first(part.path), len(part.text))):
        is_wanted = goes_first(part.path) and part.bulk != "lock file"
        if len(part.text) <= min(room, limit // 10, limit if is_wanted else _SMALLEST_SHARE):
            shown[part], room = part.text, room - len(part.text)
    return FittedDiff(
        "".join(shown.values()),
        cut=tuple(part for part in written if shown[part] != part.text or part.hides_code),
        summarised=tuple(part for part in bulk if part not in shown or part.hides_code),
    )


def _size(shown: dict[Part, str]) -> int:
    return sum(map(len, shown.values()))


def _shared(parts: Sequence[Part], room: int) -> dict[Part, str]:
    """Give each file an equal share. What a short one does not use goes to the longer ones."""
    shown = dict.fromkeys(parts, "")
    for done, part in enumerate(sorted(parts, key=lambda part: len(part.text))):
        share = min(max(room // (len(parts) - done), _SMALLEST_SHARE), room)
        if len(part.text) <= share:
            shown[part] = part.text
        elif share > 0 and (start := part.text[: part.text.rfind("\n", 0, share) + 1]):
            rest = part.text.count("\n", len(start))
            shown[part] = f"{start}[… {rest} more lines left out …]\n"
        room -= len(shown[part])
    return shown
