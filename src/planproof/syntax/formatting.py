"""Decides whether a change to a file is only formatting."""

import re
from itertools import groupby

from planproof.syntax.source import Source, parse


def same_code(path: str, old: bytes | None, new: bytes | None) -> bool | None:
    """Whether two versions differ only in layout, comments and the order of neighbouring imports.

    Doctests, Go's example output and build directives count as code. None when either version is missing,
    does not parse, or is in a language that is not supported.
    """
    before, after = parse(path, old), parse(path, new)
    if before is None or after is None:
        return None
    return _meaning(before) == _meaning(after)


def _meaning(source: Source) -> list[object]:
    meaning: list[object] = [source.syntax.live_comments(source.comments)]
    for imports, statements in groupby(source.root.children, key=lambda node: node.kind == "import"):
        texts = [statement.text for statement in statements]
        meaning.append(sorted(map(_imported, texts)) if imports else texts)
    return meaning


def _imported(statement: str) -> list[str]:
    pieces = re.split(r'[,;{}()]|\bimport\b|(?<=") ', statement)
    return sorted(filter(None, map(str.strip, pieces)))
