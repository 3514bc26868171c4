"""Arranges a change for reading: file by file, the lines in doubt first, and what is new since a `revise`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from planproof.changes.fitted_diff import Part, fitted, parts_of
from planproof.model.judgement import Finding, GateResult
from planproof.model.result import TaskResult
from planproof.views.phrases import Patches, classified, safe_patch

UNFOLDED_LINES = 300
"""How many lines are shown before the reader asks for more."""
_LINES_OF_A_HEADER = 5
_LINES_BEFORE, _LINES_AFTER = 3, 12
_HUNK = re.compile(r"@@ -\S+ \+(\d+)")


class Row(NamedTuple):
    kind: str
    line: int
    """Its place in the new file. For a removed line, that of the line which follows it."""
    text: str


class FileDiff(NamedTuple):
    part: Part
    flagged: bool
    unfolded: bool
    room: int
    """How many characters of it may be shown."""

    @property
    def rows(self) -> list[Row]:
        text = self.part.text
        shown = text if len(text) <= self.room else text[: text.rfind("\n", 0, self.room) + 1]
        rest = text.count("\n", len(shown))
        return [*_rows(shown), *([Row("cut", 0, f"[… {rest:,} more lines left out …]")] if rest else [])]


@dataclass(frozen=True)
class Diff:
    """The diff of one change, made safe to show."""

    patch: str

    def files(self, gates: Iterable[GateResult], limit: int, *, shared: bool) -> Iterator[FileDiff]:
        """Yield the flagged files, then the others written by hand, then the rest.

        Each may show `limit` characters or, if that is `shared`, its part of them.
        """
        flagged = {found.file for gate in gates if gate.result in ("flag", "fail") for found in gate.findings}
        fitting = parts_of(fitted(_safe(self.patch), limit, flagged.__contains__).text) if shared else ()
        shares, lines = {part.path: len(part.text) for part in fitting}, 0
        for part in sorted(_parts(self.patch), key=lambda part: (part.path not in flagged, bool(part.bulk))):
            length = sum(part.size) + _LINES_OF_A_HEADER
            unfolded = not part.bulk and lines + length <= UNFOLDED_LINES
            lines += length if unfolded else 0
            yield FileDiff(
                part, part.path in flagged, unfolded, shares.get(part.path, 0) if shared else limit
            )

    def excerpt(self, finding: Finding) -> list[Row]:
        """Return the changed lines that a finding is about. Its line may be where their function starts."""
        part = next((part for part in _parts(self.patch) if part.path == finding.file), None)
        rows = _rows(part.text) if part else []
        changed = [index for index, row in enumerate(rows) if row.kind in ("added", "removed")]
        if not changed:
            return []
        first = next((index for index in changed if rows[index].line >= (finding.line or 0)), changed[-1])
        return [
            row for row in rows[max(first - _LINES_BEFORE, 0) : first + _LINES_AFTER] if row.kind != "meta"
        ]


def changed_since_revision(task: TaskResult, patches: Patches) -> str | None:
    """Return the diff from the work that was sent back to the agent's answer. None if either is missing."""
    asked = task.revision
    if not (
        asked and asked.reply is not None and asked.base and asked.candidate and task.base and task.candidate
    ):
        return None
    between = patches(asked.candidate, task.candidate)
    if asked.base == task.base:
        return between
    # Other tasks have landed meanwhile. Leave out each file to which this task does the same as before.
    before, now = _edits(patches(asked.base, asked.candidate)), _edits(patches(task.base, task.candidate))
    return "".join(part.text for part in parts_of(between) if before.get(part.path) != now.get(part.path))


def _edits(patch: str) -> dict[str, str]:
    """Return each file's diff without the ids and line numbers that another base would change."""
    return {
        part.path: re.sub(r"(?m)^(?:index|@@) .*", "", part.text) if "\n@@" in part.text else part.text
        for part in parts_of(patch)
    }


# The live page shows the same diffs again every second.
_safe = lru_cache(maxsize=64)(safe_patch)


@lru_cache(maxsize=64)
def _parts(patch: str) -> list[Part]:
    return parts_of(_safe(patch))


@lru_cache(maxsize=64)
def _rows(text: str) -> list[Row]:
    rows, line = [], 0
    for kind, row in classified(text):
        if hunk := _HUNK.match(row):
            line = int(hunk[1])
        if kind != "file":
            rows.append(Row(kind, line, row))
        line += kind in ("added", "context")
    return rows
