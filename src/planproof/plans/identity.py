"""Names plans and tasks, and recognises a task after the plan is edited."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Protocol, TypeVar

from planproof.model.content import short_digest
from planproof.model.plan import Task

TASK_TRAILER = "Planproof-Task"
_LONGEST_PATH = 64
_GENERIC = ("tasks", "prd", "index", "readme")
_GENERIC_IN_A_FOLDER = ("plan", "todo", "implementation", "implementation-plan", "checklist")


class _Titled(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def title(self) -> str: ...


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


def trailer_prefixes(plan_path: str) -> tuple[str, str]:
    """How a plan's trailers begin: today, and as release 0.1.0 wrote them, which cut no path short."""
    path = PurePosixPath(plan_path)
    # The place of a plan outside the repository is nobody else's business.
    whole = short = "/".join(path.parts[-2:]) if path.is_absolute() else str(path)
    if len(data := whole.encode(errors="replace")) > _LONGEST_PATH:
        short = f"{short_digest(whole)}...{data[-40:].decode(errors='ignore')}"
    return f"{TASK_TRAILER}: {short}#", f"{TASK_TRAILER}: {whole}#"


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
    """The entries that are these tasks, in what may be another version of the plan."""
    return [entry for _, entry in counterparts(wanted, present)]


def counterparts(wanted: Iterable[Task], present: Sequence[Entry]) -> list[tuple[Task, Entry]]:
    """Each task that is among the entries, with its entry.

    An id alone never decides: after a renumbering it would mark work as done that is not.
    """
    ids = distinct([entry.id for entry in present])
    exact = {(ids[place], entry.title): place for place, entry in enumerate(present)}
    titles = Counter(entry.title for entry in present)
    by_title = {entry.title: place for place, entry in enumerate(present) if titles[entry.title] == 1}
    found = {exact.get((task.id, task.title), by_title.get(task.title)): task for task in wanted}
    return [(found[place], entry) for place, entry in enumerate(present) if place in found]
