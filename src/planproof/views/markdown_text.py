"""Makes untrusted text inert in a forge's Markdown: no HTML, link, mention, command or broken table.

Forges find mentions, issue numbers and addresses after rendering, where a backslash has no effect. So those
go into code spans.
"""

import re
from collections.abc import Iterable, Iterator

from planproof.model.judgement import GateResult
from planproof.views.phrases import further_findings, safe_line
from planproof.views.terminal import urgent_first

_PIECE = re.compile(r"(?<!\S)`(?P<span>[^`|]+)`(?=[.,:;]?(?:\s|$))|[^\s|]+|\|")
_ACTIVE = re.compile(r"@|#\d|://|www\.|\bGH-\d|[!%&~]\d|:[\w+-]+:|\$", re.IGNORECASE)
# An underscore inside a word starts nothing.
_MARKUP = re.compile(r"[\\`*\[\]<>&~#]|(?<![^\W_])_|_(?![^\W_])")
# A line that starts with a slash is a quick action on GitLab.
_STARTS_A_BLOCK = re.compile(r"^(\d*)([-+.)/])")
_CLOSES_AN_ISSUE = re.compile(
    r"(?i)\b((?:clos|fix|resolv|implement)\w*:?) (?=(?:issues? )?\S*(?:[#-]\d|://))"
)
_REFERENCE_MARK = re.compile(r"(?i)@|[#!%&~](?=\w)|:(?=//)|(?<=\bGH)-")


def escape(text: str, limit: int = 200) -> str:
    """Return the text as one escaped line. Its own code spans stay code."""
    return _closing_nothing(_PIECE.sub(_piece, safe_line(text, limit)))


def code(text: str, limit: int = 200) -> str:
    """Return the text as a code span. Not for a table's cell, which a `|` in it would end."""
    text = safe_line(text, limit) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return _closing_nothing(f"{fence}{pad}{text}{pad}{fence}")


def title(text: str) -> str:
    """Return the text as a pull request's title, which has no escapes: a word joiner breaks references."""
    return _REFERENCE_MARK.sub("\\g<0>\u2060", _closing_nothing(safe_line(text, 100)))


def _closing_nothing(text: str) -> str:
    """Put a no-break space after each closing keyword, since GitLab finds those in code spans too."""
    return _CLOSES_AN_ISSUE.sub("\\1\xa0", text)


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


def nested(entries: Iterable[str], most: int = 5) -> list[str]:
    """Return escaped entries as a list beneath another list's entry."""
    listed = list(entries)
    more = [f"and {len(listed) - most} more"] if listed[most:] else []
    return [f"  - {entry}" for entry in (*listed[:most], *more)]


def gate_list(gates: Iterable[GateResult], most_findings: int = 5) -> Iterator[str]:
    """Yield a list of the gates with their findings, the most urgent first."""
    for gate in urgent_first(gates):
        result = gate.result if gate.result == "pass" else f"**{gate.result}**"
        yield f"- {escape(gate.name)}: {result}" + (f", {escape(gate.detail, 400)}" if gate.detail else "")
        yield from nested((escape(str(each), 300) for each in further_findings(gate)), most_findings)
