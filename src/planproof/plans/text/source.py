"""Reads a plan and the documents beside it, and refuses files that are too large or not text."""

import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from planproof.markdown.document import Document, parse
from planproof.model.errors import PlanproofError
from planproof.model.plan import Remark
from planproof.text.encoding import decode

# Each limit is far above real use, and docs/formats.md states them.
MAX_BYTES = 10_000_000
MAX_LINES = 250_000
MAX_CONTEXT = 60_000
"""Characters of the documents beside a plan that go into every brief."""


def shown(root: Path, path: Path) -> str:
    """A path as plans and messages give it: relative to the repository where it lies within."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def within(root: Path, paths: list[Path]) -> tuple[str, ...]:
    """Those of the paths that lie in the repository, relative to it."""
    return tuple(dict.fromkeys(shown(root, path) for path in paths if path.is_relative_to(root)))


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


class Documents(NamedTuple):
    paths: tuple[str, ...]
    text: str
    warnings: tuple[Remark, ...]


def read_documents(root: Path, plan: Path, candidates: Iterable[Path]) -> Documents:
    """The text of the specs and designs that exist beside a plan, cut to MAX_CONTEXT characters in all.

    Each gets an equal share, and what a short one does not use goes to the longer ones.
    """
    texts: dict[str, str] = {}
    warnings = []
    for path in candidates:
        name = shown(root, path)
        allowed = root if path.is_relative_to(root) else path.parent
        try:
            # A link must not bring a file from elsewhere on this machine into a prompt.
            if path != plan and path.is_file() and path.resolve().is_relative_to(allowed.resolve()):
                texts[name] = read_text(path, name).strip()
        except (PlanproofError, OSError):
            warnings.append(Remark("This file cannot be read, so no task is given it.", path=name))
    left = MAX_CONTEXT
    for count, name in enumerate(sorted(texts, key=lambda name: len(texts[name]))):
        share = left // (len(texts) - count)
        left -= min(share, len(texts[name]))
        if len(texts[name]) > share:
            texts[name] = f"{texts[name][:share]}\n[… the rest is in {name} …]"
            given = f"Only its first {share:,} characters fit into a prompt, which points to the rest."
            warnings.append(Remark(given, path=name))
    text = "\n\n".join(f"From {name}:\n\n{text}" for name, text in texts.items() if text)
    return Documents(tuple(texts), text, tuple(warnings))
