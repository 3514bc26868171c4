"""Whether the code is still as the plan describes it.

The plan's own drift line is only read for its commit and its paths. It never reaches a shell.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from planproof.markdown.document import Document, code_spans
from planproof.model.plan import Remark
from planproof.model.scope import Scope
from planproof.plans.inference.paths import paths_in
from planproof.plans.workflows.improve.instructions import status_field
from planproof.text.encoding import decode
from planproof.workspace.git.repository import Repository

_COMMIT = r"\b[0-9a-f]{7,64}\b"


class _Excerpt(NamedTuple):
    line: int
    lines: list[str]
    named: tuple[str, ...]
    """The paths that the plan last named before it, or in its first line."""
    quoted: bool
    """It is code, and the words right before it name its file. Others may be output or a sketch."""


def drift(
    document: Document, scope: tuple[str, ...], repository: Repository, since: Document | None = None
) -> Remark | None:
    """The first place where the plan no longer matches HEAD. `since` names the commit in its stead."""
    origin = since or document
    quoted = code_spans(origin.text.replace("\n>", "\n"))
    command = next((code for code in quoted if code.startswith("git diff") and re.search(_COMMIT, code)), "")
    stated = re.search(_COMMIT, status_field(origin, "planned at")) or re.search(_COMMIT, command)
    if stated is None:
        return None
    watched = (*scope, *(word.strip("\"'") for word in command.partition(" -- ")[2].split()))
    excerpts = list(_excerpts(document))
    planned = repository.resolve(stated[0])
    if planned is None:
        return _against_head(excerpts, watched, repository)
    changes = [c for c in repository.changes(planned, "HEAD") if c.old_id and Scope(watched).covers(c.path)]
    for change in changes:
        old, new = repository.read([f"{planned}:{change.path}", f"HEAD:{change.path}"])
        if change.new_id is None and Scope(p for e in excerpts for p in e.named).covers(change.path):
            return Remark(f"{change.path} is gone since {stated[0]}")
        for excerpt in excerpts:
            if _was_changed(excerpt, change.path, _lines(old), _lines(new)):
                text = f"this excerpt no longer matches {change.path}, changed since {stated[0]}"
                return Remark(text, excerpt.line)
    return None


def _was_changed(excerpt: _Excerpt, path: str, old: list[str], new: list[str]) -> bool:
    """Whether lines of the excerpt that were in the old file are gone or reordered in the new one.

    Excerpts are abridged and annotated, so their other lines do not count.
    """
    true = [line for line in excerpt.lines if line in old and _says_something(line)]
    if not true:
        return _names(excerpt, path) and _is_absent(excerpt, new) and not _is_absent(excerpt, old)
    if not _names(excerpt, path) and 2 * len(true) <= sum(map(_says_something, excerpt.lines)):
        return False
    neighbours = set(pairwise(excerpt.lines)) & set(pairwise(old))
    return any(line not in new for line in true) or not neighbours <= set(pairwise(new))


def _against_head(
    excerpts: list[_Excerpt], watched: tuple[str, ...], repository: Repository
) -> Remark | None:
    """Report an excerpt of a watched file that no file holds. For when the planned commit is gone."""
    names = [*watched, *(path for excerpt in excerpts for path in excerpt.named)]
    contents = zip(names, repository.read(f"HEAD:{name}" for name in names), strict=True)
    files = {name: _lines(content) for name, content in contents if content is not None}
    for excerpt in excerpts:
        paths = [path for path in excerpt.named if path in files and Scope(watched).covers(path)]
        if excerpt.quoted and paths and all(_is_absent(excerpt, lines) for lines in files.values()):
            return Remark(f"this excerpt does not match {paths[-1]}", excerpt.line)
    return None


def _is_absent(excerpt: _Excerpt, lines: list[str]) -> bool:
    """Whether half of it or more is missing, however the code is wrapped."""
    code = "".join(lines).replace(" ", "")
    cut = (re.split(r"\s(?:#|//|←|<-)\s|\.\.\.|…", line)[0].replace(" ", "") for line in excerpt.lines)
    pieces = [piece for piece in cut if _says_something(piece) and not piece.startswith(("#", "//"))]
    return bool(pieces) and 2 * sum(piece not in code for piece in pieces) >= len(pieces)


def _names(excerpt: _Excerpt, path: str) -> bool:
    return any(f"/{path}".endswith(f"/{name}") for name in excerpt.named)


def _says_something(line: str) -> bool:
    return bool(re.search(r"\w", line))


def _excerpts(document: Document) -> Iterator[_Excerpt]:
    for section in document.whole.sections("current state"):
        for fence in section.fences:
            lines = [re.sub(r"^\d+(?:[:|→]\s?|\s)", "", line).strip() for line in _lines(fence.text.encode())]
            before = [paragraph.text for paragraph in section.paragraphs if paragraph.line < fence.line]
            comment = [line for line in lines[:1] if line.startswith(("#", "//", "--", "/*", "<!--"))]
            named = next(filter(None, map(paths_in, [*comment, *reversed(before)])), ())
            quoted = bool(fence.language) and any(map(paths_in, [*comment, *before[-1:]]))
            yield _Excerpt(fence.line, list(filter(None, lines)), named, quoted)


def _lines(content: bytes | None) -> list[str]:
    """The lines that are not blank, with white space evened out."""
    lines = decode(content or b"").splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()]
