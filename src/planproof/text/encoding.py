"""Turns the bytes of a user's file into text, and edits such a file without changing any other byte."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

# For a file with no byte-order mark, in this order. Latin-1 takes the five bytes that Windows-1252 lacks.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_NEWLINE = re.compile(r"\r\n?|\n")


class Edit(NamedTuple):
    """Replaces `start:end` of the text that `decode` gives."""

    start: int
    end: int
    text: str


def decode(data: bytes) -> str:
    """The text with no byte-order mark, and with `\\n` for every kind of line ending."""
    return _decoded(data)[0].replace("\r\n", "\n").replace("\r", "\n")


def patched(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Apply edits that do not overlap.

    New text takes the file's line ending and encoding, with `?` for a character that the encoding lacks.
    """
    text, encoding = _decoded(data)
    byte_order_mark = data.removesuffix(text.encode(encoding))
    ending = found[0] if (found := _NEWLINE.search(text)) else "\n"
    # An edit's offsets count each `\r\n` as one character.
    pairs = [pair.start() - count for count, pair in enumerate(re.finditer("\r\n", text))]
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        start, end = (offset + bisect_left(pairs, offset) for offset in edit[:2])
        pieces += [text[position:start], edit.text.replace("\n", ending)]
        position = end
    return byte_order_mark + "".join([*pieces, text[position:]]).encode(encoding, "replace")


def appended(data: bytes, lines: str) -> bytes:
    """Add whole lines to a file, which may be empty or lack its last line ending."""
    text = decode(data)
    gap = "\n" if text and not text.endswith("\n") else ""
    return patched(data, [Edit(len(text), len(text), gap + lines)])


def _decoded(data: bytes) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    import logging

    from bs4.dammit import UnicodeDammit  # slow to import, and not every command reads a file

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns about every empty file
    result = UnicodeDammit(data, user_encodings=_ENCODINGS)
    return str(result.unicode_markup), str(result.original_encoding)
