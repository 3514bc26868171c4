"""Reads a progress file, and pairs its rows with the plan's requirements."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from planproof.markdown.blocks import Row, Table
from planproof.markdown.document import Document, plain
from planproof.model.plan import Remark, Status, Task
from planproof.plans.records import fit

_MARKS: dict[str, Status] = {
    "⬜": "pending",
    "🔄": "running",
    "⏸": "waiting",
    "🔎": "running",
    "✅": "done",
    "❌": "failed",
    "⏭": "skipped",
}
_WORDS: dict[str, Status] = {
    "pending": "pending",
    "in.progress": "running",
    "(?:tests?|complete|done).review": "waiting",
    "review": "running",
    "done": "done",
    "failed": "failed",
    "skipped": "skipped",
}
_FILLER = {"a", "an", "the", "and", "to", "of", "for"}
_PLAN_SUFFIX = re.compile(r"(?:implementation|design)$")
_NAMELESS = re.compile(r"^\W*(?:requirement|req|task|R)? ?\d+\W*$", re.I)
REASON = re.compile(r" — (?:Failed|Skipped): .*")
"""What follows a requirement's name in 2.x."""


def progress_path(plan: Path) -> Path:
    stem = _PLAN_SUFFIX.sub("", plan.stem) if _PLAN_SUFFIX.search(plan.stem) else f"{plan.stem}-"
    usual, long = plan.with_name(f"{stem}progress.md"), plan.with_name(f"{plan.stem}-progress.md")
    return long if long.exists() and not usual.exists() else usual


class Progress:
    def __init__(self, document: Document) -> None:
        self.document = document
        tables = (table for table in document.whole.tables if table.column("#") is not None)
        self.table: Table | None = next((t for t in tables if t.column("status", "done") is not None), None)
        self.number = self._column("#")
        self.status = self._column("status", "done")
        self.name = self._column("requirement", "task")
        self.commit = self._column("commit", "commits")
        self.bare = self.status == self._column("done")
        """Whether cells hold a mark alone, as in 2.x."""
        self.rows = [row for row in (self.table.rows if self.table else ()) if self._id(row)]

    def _column(self, *names: str) -> int | None:
        return self.table.column(*names) if self.table else None

    def _id(self, row: Row) -> str:
        found = re.match(r"\W*(?:R|Task )?(\d+(?:\.\d+)?[a-z]?)", row.cell(self.number))
        return found[1] if found else ""

    def header(self, label: str) -> re.Match[str] | None:
        """A line like `Branch: x` above the table. Its group is the value."""
        end = self.document.starts[self.table.line - 1] if self.table else None
        pattern = rf"(?im)^(?:[-*] )?[*_]*{label}[*_]*:[*_]*[ \t]*(.*?)[ \t]*$"
        return re.search(pattern, self.document.text[:end])

    def says(self, label: str, word: str) -> bool:
        found = self.header(label)
        return bool(found and re.match(rf"\W*{word}\b", found[1], re.I))

    def status_of(self, row: Row) -> Status | None:
        cell = plain(row.cell(self.status)).lower()
        word = next((status for word, status in _WORDS.items() if re.match(rf"\W*{word}\b", cell)), None)
        if word or (re.search(r"\w", cell) and not self.bare):
            return word
        return _MARKS.get(cell[:1]) if cell else "pending"

    def commit_of(self, row: Row) -> str | None:
        found = re.search(r"\b[0-9a-f]{7,64}\b", row.cell(self.commit))
        return found[0] if found else None

    def paired(self, tasks: Sequence[Task]) -> dict[str, Row]:
        """Each task's row: by number, unless the names show that the rows were renumbered."""
        rows = {self._id(row): row for row in reversed(self.rows)}
        by_number = [(task, rows[task.id]) for task in tasks if task.id in rows]
        by_place = list(zip(tasks, self.rows, strict=True)) if len(tasks) == len(self.rows) else []
        best = max(by_number, by_place, key=lambda pairs: sum(self._likeness(*pair) for pair in pairs))
        return {task.id: row for task, row in best}

    def _likeness(self, task: Task, row: Row) -> float:
        ours, theirs = _words(task.title), _words(_NAMELESS.sub("", REASON.sub("", row.cell(self.name))))
        return len(ours & theirs) / len(ours | theirs) if ours and theirs else 0.01

    def faults(self, tasks: Sequence[Task], name: str) -> Iterator[Remark]:
        mend = "Give the table one row for each requirement of the plan, with its number and name."
        if self.table is None:
            yield Remark("There is no table with # and Status columns.", path=name, mend=mend)
            return
        pairs = self.paired(tasks)
        for task in tasks:
            if (row := pairs.get(task.id)) is None:
                yield Remark(f"No row is for {task.id}, {fit(task.title, 60)}.", self.table.line, name, mend)
            elif self._is_another(task, row, tasks):
                text = (
                    f"This row is '{fit(row.cell(self.name), 60)}', but the plan has '{fit(task.title, 60)}'."
                )
                yield Remark(text, row.line, name, mend)
            elif self.status_of(row) is None:
                text = f"{task.id} has the unknown status '{fit(row.cell(self.status), 60)}'."
                yield Remark(
                    text, row.line, name, "Use ⬜ pending, 🔄 in-progress, ✅ done, ❌ failed or ⏭ skipped."
                )
        for row in self.rows:
            if not any(row is paired for paired in pairs.values()):
                yield Remark(f"The plan has nothing for row {self._id(row)}.", row.line, name, mend)

    def _is_another(self, task: Task, row: Row, tasks: Sequence[Task]) -> bool:
        own = self._likeness(task, row)
        return own == 0 or any(self._likeness(other, row) > max(2 * own, 0.6) for other in tasks)


def _words(text: str) -> set[str]:
    """The words of a title, cut short so that `test` and `tests` are alike."""
    return {word[:4] for word in re.findall(r"[^\W_]+", text.lower())} - _FILLER
