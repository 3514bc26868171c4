"""The README beside the plans, whose tables hold each plan's status."""

import re
from pathlib import Path
from typing import NamedTuple

from planproof.markdown.blocks import Row
from planproof.markdown.document import Document, parse, plain
from planproof.model.plan import Status
from planproof.plans.text.source import read_markdown

FOLDERS = ("plans", "advisor-plans", "improve-plans")
WORDS: dict[str, Status] = {
    "TODO": "pending",
    "IN PROGRESS": "running",
    "DONE": "done",
    "BLOCKED": "blocked",
    "REJECTED": "skipped",
}
_FILE = re.compile(r"(\d{1,4})[a-z]?[-_](?!\d\d-\d\d).*\.md$")
_ID = re.compile(
    r"\W*(?:plan\W*|[\w-]*plans/)?(\d{1,4}[a-z]?)\b(?:\s*(?:[–—-]|\.\.)\s*(\d{2,4})\b(?!-))?", re.I
)
_REFERENCE = re.compile(r"(?<![\w#.])(\d{3,4}[a-z]?)(?:\s*(?:[–—-]|\.\.|to|through)\s*(\d{3,4}))?(?!\w)")
_NONE = re.compile(r"\W*(?:$|none|nothing|before\b|no\b|n/a)|[—–-]+\s*\(", re.I)


class IndexRow(NamedTuple):
    """One row of the index."""

    ids: tuple[str, ...]
    """Several, where the row gives a range."""
    row: Row
    column: int
    depends_on: str | None
    """None where its table has no such column."""

    @property
    def cell(self) -> str:
        return self.row.cell(self.column)

    @property
    def word(self) -> str:
        """The first word of the status cell. The notes after it may hold other status words."""
        found = re.search(r"IN[ _-]PROGRESS|TO[ -]?DO\b|[A-Z]+", self.cell.upper())
        return re.sub(r"^TO\W", "TO", re.sub("[_-]", " ", found[0])) if found else ""

    @property
    def status(self) -> Status | None:
        return WORDS.get(self.word)


class Index:
    def __init__(self, document: Document) -> None:
        self.entries: list[IndexRow] = []
        for table in document.whole.tables:
            plan, status = table.column("plan", "plan #", "#", "id"), table.column("status")
            depends = table.column("depends on", "dependencies", "depends", "deps")
            if plan is None or status is None or (table.column("plan", "plan #") is None and depends is None):
                continue
            for row in table.rows:
                if found := _ID.match(plain(row.cell(plan))):
                    needs = None if depends is None else row.cell(depends)
                    self.entries.append(IndexRow(_id_range(found[1], found[2]), row, status, needs))

    def rows_for(self, plan_id: str, file_name: str = "") -> list[IndexRow]:
        """A plan's rows: those that link its file, or else those with its number, or else ranges."""
        rows = [entry for entry in self.entries if any(same_id(plan_id, id) for id in entry.ids)]
        linked = [entry for entry in rows if file_name and f"{file_name})" in "".join(entry.row.cells)]
        return linked or [entry for entry in rows if len(entry.ids) == 1] or rows


def index_path(folder: Path) -> Path:
    usual, lower_case = folder / "README.md", folder / "readme.md"
    return lower_case if lower_case.is_file() and not usual.is_file() else usual


def read_index(root: Path, folder: Path) -> Index:
    path = index_path(folder)
    return Index(read_markdown(root, path) if path.is_file() else parse(""))


def id_of(path: Path) -> str | None:
    return re.split("[-_]", path.name)[0] if _FILE.match(path.name) else None


def same_id(one: str, other: str) -> bool:
    return one.lstrip("0") == other.lstrip("0")


def plan_files(folder: Path, plan_id: str | None = None) -> list[Path]:
    """The plans in a folder, or those with one id."""
    plans = [path for path in sorted(folder.glob("*.md")) if id_of(path)]
    return [path for path in plans if plan_id is None or same_id(id_of(path) or "", plan_id)]


def referenced(text: str) -> tuple[str, ...]:
    """The plans that a "Depends on" names. Numbers after "none", or in a remark, are only advice."""
    text = re.sub(r"(?<=\d{3})-[a-z][\w.*-]*", "", plain(text))
    if _NONE.match(text):
        return ()
    stated = re.split(r"[;.]\s|\s[—–]\s(?!\d)", re.sub(r"\([^()]*\)", "", text))[0]
    found = _REFERENCE.findall(stated) or [
        (number, "") for number in re.findall(r"^\d+\b|(?<=, )\d+\b", stated)
    ]
    return tuple(dict.fromkeys(id for first, last in found for id in _id_range(first, last)))


def _id_range(first: str, last: str | None) -> tuple[str, ...]:
    if not (last and first.isdigit() and 0 < int(last) - int(first) < 200):
        return (first,)
    return tuple(str(number).zfill(len(first)) for number in range(int(first), int(last) + 1))
