"""Splits a patch into lines that are safe to show."""

import re
from collections.abc import Callable, Iterator

from planproof.text.secrets import mask

Patches = Callable[[str, str], str]
"""Returns the diff between two commits."""

_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_KINDS = {"+": "added", "-": "removed", "@": "hunk"}


def diff_lines(patch: str, limit: int) -> Iterator[tuple[str, str]]:
    """Yield each line's kind and text, up to about `limit` characters, then how many were left out."""
    rows = mask(_HIDDEN.sub(_code_point, patch.replace("\r\n", "\n"))).split("\n")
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


def _code_point(match: re.Match[str]) -> str:
    """Show a hidden character by its code point, since whoever approves a diff must see all of it."""
    return f"<U+{ord(match[0]):04X}>"
