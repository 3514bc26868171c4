"""A patch as lines that are safe to show."""

import re
from collections.abc import Callable, Iterator

from planproof.text.secrets import mask

Patches = Callable[[str, str], str]
"""Gives the diff between two commits."""

_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_KINDS = {"+": "added", "-": "removed", "@": "hunk"}


def classified(patch: str, limit: int) -> Iterator[tuple[str, str]]:
    """Each line with its kind, up to about `limit` characters. What is left out is said."""
    rows = mask(_HIDDEN.sub(_spelt, patch.replace("\r\n", "\n"))).split("\n")
    if not rows[-1]:
        rows.pop()
    in_header = False
    for number, row in enumerate(rows):
        if limit <= 0:
            yield "cut", f"[… {len(rows) - number} more lines left out …]"
            return
        in_header = row.startswith("diff --git ") or (in_header and not row.startswith("@@"))
        text = row if len(row) <= 2000 else f"{row[:2000]} [… {len(row) - 2000} characters left out …]"
        limit -= len(text) + 1
        if not in_header:
            yield _KINDS.get(row[:1], "context"), text
        elif not row.startswith(("index ", "--- ", "+++ ")):
            yield "file" if row.startswith("diff ") else "meta", text


def _spelt(match: re.Match[str]) -> str:
    """Whoever approves a diff has to see all of it, so a control character is named rather than dropped."""
    return f"<U+{ord(match[0]):04X}>"
