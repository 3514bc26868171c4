"""Escapes untrusted text for Markdown, so that it makes no HTML, link, mention or broken table.

Forges find mentions, issue numbers and addresses after rendering, where a backslash has no effect. So those
go into code spans.
"""

import re

from planproof.views.phrases import safe_line

_PIECE = re.compile(r"(?<!\S)`(?P<span>[^`|]+)`(?=[.,:;]?(?:\s|$))|[^\s|]+|\|")
_ACTIVE = re.compile(r"@|#\d|://|www\.|\bGH-\d|[!%&~]\d|:[\w+-]+:|\$", re.IGNORECASE)
# An underscore inside a word starts nothing.
_MARKUP = re.compile(r"[\\`*\[\]<>&~#]|(?<![^\W_])_|_(?![^\W_])")
_STARTS_A_BLOCK = re.compile(r"^(\d*)([-+.)])")


def escape(text: str, limit: int = 200) -> str:
    """Return the text as one escaped line. Its own code spans stay code."""
    return _PIECE.sub(_piece, safe_line(text, limit))


def code(text: str, limit: int = 200) -> str:
    """Return the text as a code span. Not for a table's cell, which a `|` in it would end."""
    text = safe_line(text, limit) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def _piece(match: re.Match[str]) -> str:
    word = match[0]
    if match["span"]:
        return word
    if word == "|":
        return "&#124;"
    if _ACTIVE.search(word):
        bare = word.rstrip(",;")
        return code(bare, len(bare)) + word[len(bare) :]
    word = _MARKUP.sub(r"\\\g<0>", word)
    return _STARTS_A_BLOCK.sub(r"\1\\\2", word) if match.start() == 0 else word
