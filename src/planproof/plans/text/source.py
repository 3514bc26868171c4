"""Files as people save them: decoded for reading, and patched so that every other byte stays."""

import codecs
import re
import stat
from bisect import bisect_left
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from planproof.model.errors import PlanproofError
from planproof.plans.limits import MAX_BYTES, MAX_LINES

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# A byte that is not UTF-8 reads as Windows-1252. That also serves a file edited under both.
_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}
_STRAY = re.compile("[\udc80-\udcff]")
_MULTIBYTE = re.compile("[^\x00-\x7f\udc80-\udcff]")
_NEWLINE = re.compile(r"\r\n?|\n")


class Edit(NamedTuple):
    """Replaces `start:end` of the text that `decode` gives."""

    start: int
    end: int
    text: str


def shown(root: Path, path: Path) -> str:
    """A path as plans and messages give it: relative to the repository where it lies within."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def read_bytes(path: Path, name: str | None = None) -> bytes:
    """`name` is what messages call the file."""
    name = name or str(path)
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise PlanproofError(f"{name} is not a regular file.", "Name the plan's own file.")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        mend = "Check the path and its permissions."
        raise PlanproofError(f"Cannot read {name}: {error.strerror}.", mend) from None
    if len(data) > MAX_BYTES:
        limit = f"{MAX_BYTES // 1_000_000} MB"
        raise PlanproofError(f"{name} is larger than the limit of {limit}.", "Split it into several plans.")
    return data


def read_text(path: Path, name: str | None = None) -> str:
    return decode(read_bytes(path, name), name or str(path))


def decode(data: bytes, name: str = "The plan") -> str:
    """The text with no byte-order mark, and with `\\n` for every kind of line ending."""
    text = _unpack(data, name)[2].replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        cause = f"{name} is longer than the limit of {MAX_LINES:,} lines."
        raise PlanproofError(cause, "Split it into several plans.")
    return text.translate(_STRAY_BYTES) if _STRAY.search(text) else text


def patched(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Apply edits that do not overlap. New text takes the file's encoding and line ending."""
    mark, encoding, raw = _unpack(data, "The plan")
    ending = found[0] if (found := _NEWLINE.search(raw)) else "\n"
    legacy = bool(_STRAY.search(raw)) and not _MULTIBYTE.search(raw)
    dropped = [pair.start() - count for count, pair in enumerate(re.finditer("\r\n", raw))]
    pieces, position = [mark], 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        start, end = (offset + bisect_left(dropped, offset) for offset in edit[:2])
        pieces.append(raw[position:start].encode(encoding, "surrogateescape"))
        pieces.append(_encoded(edit.text.replace("\n", ending), "cp1252" if legacy else encoding))
        position = end
    pieces.append(raw[position:].encode(encoding, "surrogateescape"))
    return b"".join(pieces)


def appended(data: bytes, lines: str) -> bytes:
    """Add whole lines to a file, which may be empty or lack its last line ending."""
    text = decode(data)
    gap = "\n" if text and not text.endswith("\n") else ""
    return patched(data, [Edit(len(text), len(text), gap + lines)])


def _encoded(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:  # an emoji in a Windows-1252 file: `decode` reads UTF-8 there too
        return text.encode("utf-8" if encoding == "cp1252" else encoding, "replace")


def _unpack(data: bytes, name: str) -> tuple[bytes, str, str]:
    mark, encoding = next((row for row in _MARKS if data.startswith(row[0])), (b"", _unmarked(data)))
    try:
        raw = data[len(mark) :].decode(encoding, "surrogateescape" if encoding == "utf-8" else "strict")
    except UnicodeDecodeError:
        cause = f"{name} is cut short or damaged: it is not valid {encoding[:6].upper()}."
        raise PlanproofError(cause, "Save it again, as UTF-8.") from None
    if "\0" in raw:
        raise PlanproofError(f"{name} is not a text file: it holds NUL bytes.", "Save it as plain text.")
    return mark, encoding, raw


def _unmarked(data: bytes) -> str:
    """UTF-16 with no mark gives itself away by a NUL beside every ASCII character."""
    even, odd = data[0:200:2], data[1:200:2]
    if odd.count(0) > len(odd) // 2 and not even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) // 2 and not odd.count(0):
        return "utf-16-be"
    return "utf-8"
