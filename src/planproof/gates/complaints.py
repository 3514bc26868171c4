"""Compares two outputs of a check that fails on both sides, to find what a change has added."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from planproof.changes.diff import ChangedFile, surplus
from planproof.model.display import one_line, printable

_PATH = r"(?<![\w./@-])(?:\./)?(?P<path>[\w@./\[\]+-]*[\w\]]\.[A-Za-z]\w*)(?![\w/-])"
_ANY_PATH = re.compile(_PATH)
# As in `a.py:3`, `a.ts(3,1)` and `A.java:[3,1]`.
_PLACE = re.compile(rf"{_PATH}(?::\[?|\((?=\d+,\d+\)))(?P<line>\d+)\b")
# ESLint and stylelint name a file once, with its complaints in rows below.
_ROW = re.compile(r"\s(?P<line>\d+):\d+\s")
# Ruff and Rust's tools point to the place on the line below the message.
_POINTER = re.compile(r"(?:^|\s)(?:-->|╭─)")
_SOURCE_EXCERPT = re.compile(r"^(?:\S+: )?[\s>]*\d*\s*[|│]")
_ADVICE = re.compile(r"(?i)\b(?:warning|note|info|information|help|hint)[:\]\[]|(?:\d|\):) warning |━ +[!i] ")
_PROGRESS = re.compile(
    r"(?i)\b(?:checking|checked|linting|compiling|ok|pass(?:ed)?|unchanged|no \w* ?errors)\b"
)
_FAULT = re.compile(r"(?i)error|fail|warn|format|incorrect")
_UNRESOLVED_IMPORT = re.compile(
    r"(?i)cannot find (module|implementation)|import-(untyped|error)|unresolved|could not be resolved"
)
_QUOTED = re.compile(r"""(["'`]).*?\1""")
_CUT = "characters left out …]"


class Complaint(NamedTuple):
    path: str
    """As the check prints it, which may be relative to any folder."""
    line: int | None
    message: str
    """Without the path, and without numbers, since code moves."""
    text: str


class NewComplaints(NamedTuple):
    certain: list[str]
    """Those that the change has caused."""
    doubtful: list[str]
    """Warnings, and errors that the base may have had without showing them."""


def new_complaints(before: str, after: str, files: Sequence[ChangedFile]) -> NewComplaints:
    """Return the complaints in the output `after` that the output `before` does not have."""
    old, now = list(_complaints(before)), list(_complaints(after))
    # An old complaint is the same one after a name in it has changed, or its code has moved to another file.
    gone, new = _unmatched(old, now, lambda each: (each.path, each.message))
    gone, new = _unmatched(gone, new, lambda each: (each.path, _QUOTED.sub("", each.message)))
    new = surplus(new, (each.message for each in gone if _file(each, files)), lambda each: each.message)
    # A check that stops early, or shows only so many errors, reveals old ones when others are mended.
    is_worse = len(gone) < min(len(old), len(new)) and _CUT not in before + after
    known = {each.message for each in old}
    found = NewComplaints([], [])
    for each in new:
        file = _file(each, files)
        if each.line is None and not (file and _is_fault(each, known)):
            continue
        # The set-up lacks what such an import names, and no task can mend that.
        excused = _ADVICE.search(each.text) or (
            each.message in known and _UNRESOLVED_IMPORT.search(each.text)
        )
        on_new_code = file is not None and (file.old is None or each.line in file.added_lines)
        (found.certain if (on_new_code or is_worse) and not excused else found.doubtful).append(each.text)
    return found


def complaints_about(files: Sequence[ChangedFile], before: str, after: str) -> list[str]:
    """Return the complaints about these files that the output `after` has, and `before` has not."""
    old, now = list(_complaints(before)), list(_complaints(after))
    _, new = _unmatched(old, now, lambda each: (each.path, each.message))
    return [
        each.text for each in new if _file(each, files) and (each.line or not _PROGRESS.search(each.message))
    ]


def _complaints(output: str) -> Iterator[Complaint]:
    """Yield each line that is about a file."""
    lines = [
        line for line in printable(output).splitlines() if line.strip() and not _SOURCE_EXCERPT.match(line)
    ]
    # Biome draws a rule after the place, and gives the message below it.
    lines = re.sub(r"━+\n", "━ ", "\n".join(lines)).split("\n")
    heading = None
    for previous, line, following in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if heading and (row := _ROW.search(line)):
            yield _complaint(heading, int(row["line"]), f"{heading} {line}")
        elif place := _PLACE.search(line):
            text = f"{previous} {line}" if _POINTER.search(line[: place.start()]) else line
            yield _complaint(place["path"], int(place["line"]), text)
        elif (named := _ANY_PATH.search(line)) and _ROW.search(following):
            heading = named["path"]
        elif named:
            yield _complaint(named["path"], None, line)


def _complaint(path: str, line: int | None, text: str) -> Complaint:
    message = " ".join(re.sub(r"\d+", "", text.replace(path, "")).split())
    return Complaint(path, line, message, one_line(text))


def _unmatched(
    old: list[Complaint], new: list[Complaint], key: Callable[[Complaint], Hashable]
) -> tuple[list[Complaint], list[Complaint]]:
    return surplus(old, map(key, new), key), surplus(new, map(key, old), key)


def _file(complaint: Complaint, files: Sequence[ChangedFile]) -> ChangedFile | None:
    """Return the changed file that the complaint is about, if any."""
    return next((file for file in files if f"/{file.path}".endswith(f"/{complaint.path}")), None)


def _is_fault(complaint: Complaint, known: set[str]) -> bool:
    """Whether a line that names a whole file objects to it, as a formatter's does."""
    text = complaint.text.replace(complaint.path, "")
    objects = complaint.message in known or text.startswith(":") or _FAULT.search(text)
    return bool(objects) and not _PROGRESS.search(text)
