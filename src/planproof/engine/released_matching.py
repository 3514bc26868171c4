"""Matches tasks by their titles, as release 0.1.0 did while it folded.

Its journals must fold as they did. Newer events record what `engine/identity.py` has matched.
"""

import glob
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from typing import TypeVar

from msgspec.structs import replace

from planproof.model.display import one_line
from planproof.model.events import Trailer
from planproof.model.plan import Plan, Task

Known = TypeVar("Known", Task, Trailer)
MASK = "[masked]"
"""What a trailer holds in place of a secret."""


def title_of(task: Task | Trailer) -> str:
    return one_line(task.title)


def with_full_title(trailer: Trailer, names: Sequence[tuple[str, str]]) -> Trailer:
    """Replace a masked title by the one that it stands for, given the known ids and titles.

    A mask matches any text, so the answer does not depend on what counts as a secret today.
    """
    if MASK not in trailer.title:
        return trailer
    pattern = "?*".join(map(glob.escape, trailer.title.split(MASK)))
    matches = [(id, title) for id, title in names if fnmatchcase(title, pattern)]
    titles = [title for id, title in matches if id == trailer.id][:1] or {title for _, title in matches}
    return replace(trailer, title=min(titles)) if len(titles) == 1 else trailer


def _name(task: Task | Trailer) -> Hashable:
    return task.id, title_of(task)


def _wording(task: Task) -> Hashable:
    """The title and text without numbers, which change when other tasks are renumbered."""
    return task.title, re.sub(r"\d+", "", task.text)


def _id_and_text(task: Task) -> Hashable:
    return task.id, task.text or task.title


def successors(old: Plan, new: Plan) -> dict[str, str]:
    """Map each old task's id to its new one. A plan with another title is matched by wording alone."""
    keys: list[Callable[[Task], Hashable]] = [_wording]
    if old.title == new.title:
        keys = [_name, title_of if new.title else _wording, _id_and_text]
    by_id = {task.id: task for task in new.tasks}
    pairs = _paired(old.tasks, new.tasks, keys)
    return {task.id: id for id, task in pairs.items() if _alike(task, by_id[id])}


def _alike(old: Task, new: Task) -> bool:
    if old.id != new.id and old.files and new.files and set(old.files).isdisjoint(new.files):
        return False  # the same chore, somewhere else
    return (
        old.title == new.title or SequenceMatcher(None, old.title.lower(), new.title.lower()).ratio() >= 0.5
    )


def landed_among(trailers: Sequence[Trailer], tasks: Sequence[Task]) -> dict[str, Trailer]:
    return _paired(trailers, tasks, (_name, title_of)) if trailers else {}


def _paired(
    known: Sequence[Known], tasks: Sequence[Task], keys: Sequence[Callable[..., Hashable]]
) -> dict[str, Known]:
    """Pair tasks with known ones, trying each key in turn on those left. Ambiguous keys pair nothing."""
    pairs: dict[str, Known] = {}
    for key in keys:
        taken = {id(old) for old in pairs.values()}
        olds = [(key(old), old) for old in known if id(old) not in taken]
        news = [(key(task), task) for task in tasks if task.id not in pairs]
        counts, by_key = Counter(each for each, _ in olds) + Counter(each for each, _ in news), dict(olds)
        pairs |= {task.id: by_key[each] for each, task in news if each in by_key and counts[each] == 2}
    return pairs
