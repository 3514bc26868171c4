"""Names plans and tasks, and recognises a task after the plan is edited."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from planproof.model.plan import Task

_GENERIC = ("tasks", "prd", "index", "readme")
_GENERIC_IN_A_FOLDER = ("plan", "todo", "implementation", "implementation-plan", "checklist")


class _Titled(Protocol):
    id: str
    title: str


Entry = TypeVar("Entry", bound=_Titled)


def digest_of(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode("utf-8", "replace")).hexdigest()


def slug(text: str) -> str:
    """The text as lower-case words and hyphens, safe in a branch name."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text).lower())
    return "-".join(words)[:60].rstrip("-") or "plan"


def plan_name(root: Path, path: Path) -> str:
    """A plan's name: its file's, or its folder's if the file has a generic one like `tasks.md`."""
    stem, folder = slug(path.stem), slug(path.parent.name)
    generic = stem in _GENERIC or (stem in _GENERIC_IN_A_FOLDER and folder not in ("docs", "plans"))
    return folder if generic and path.parent != root else stem


def distinct(ids: Sequence[str]) -> list[str]:
    """The ids made unique: the second `T4` becomes `T4-2`."""
    taken, seen, result = set(ids), Counter[str](), []
    for written in ids:
        seen[written] += 1
        name = written
        while seen[written] > 1 and (name := f"{written}-{seen[written]}") in taken:
            seen[written] += 1
        taken.add(name)
        result.append(name)
    return result


def recognised(wanted: Iterable[Task], present: Sequence[Entry]) -> list[Entry]:
    """The entries that are these tasks, in what may be another version of the plan.

    An id alone never decides: after a renumbering it would mark work as done that is not.
    """
    ids = distinct([entry.id for entry in present])
    exact = {(ids[place], entry.title): place for place, entry in enumerate(present)}
    titles = Counter(entry.title for entry in present)
    by_title = {entry.title: place for place, entry in enumerate(present) if titles[entry.title] == 1}
    found = {exact.get((task.id, task.title), by_title.get(task.title)) for task in wanted}
    return [entry for place, entry in enumerate(present) if place in found]
