"""Reads a plan's files, and refuses those that are too large or are not text."""

import stat
from pathlib import Path

from planproof.markdown.document import Document, parse
from planproof.model.errors import PlanproofError
from planproof.plans.limits import MAX_BYTES, MAX_LINES
from planproof.text.encoding import decode


def shown(root: Path, path: Path) -> str:
    """A path as plans and messages give it: relative to the repository where it lies within."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def read_bytes(path: Path, name: str | None = None) -> bytes:
    """The bytes of a plan's file. `name` is what messages call it."""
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
    """The decoded text of a plan's file. `name` is what messages call it."""
    name = name or str(path)
    text = decode(read_bytes(path, name))
    if "\0" in text:
        raise PlanproofError(f"{name} is not a text file: it holds NUL bytes.", "Save it as text, in UTF-8.")
    if text.count("\n") > MAX_LINES:
        cause = f"{name} is longer than the limit of {MAX_LINES:,} lines."
        raise PlanproofError(cause, "Split it into several plans.")
    return text


def read_markdown(root: Path, path: Path) -> Document:
    name = shown(root, path)
    return parse(read_text(path, name), name)
