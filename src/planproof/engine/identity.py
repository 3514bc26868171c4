"""Which task of an edited plan is which of the plan before, or of the commits on the branch."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

from planproof.model.events import Trailer
from planproof.model.plan import Plan, Task
from planproof.text.display import one_line
from planproof.text.secrets import mask

Known = TypeVar("Known", Task, Trailer)


def title_of(task: Task | Trailer) -> str:
    """As a trailer holds it."""
    return mask(one_line(task.title))


def _name(task: Task | Trailer) -> Hashable:
    return task.id, title_of(task)


def _wording(task: Task) -> Hashable:
    """Without numbers, which change when the tasks that it refers to are renumbered."""
    return task.title, re.sub(r"\d+", "", task.text)


def _id_and_text(task: Task) -> Hashable:
    return task.id, task.text or task.title


def successors(old: Plan, new: Plan) -> dict[str, str]:
    """Each old task's id in the new plan. Under another title it may be another feature's plan."""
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
    """Try each key in turn on what is left, where it is unambiguous."""
    pairs: dict[str, Known] = {}
    for key in keys:
        taken = {id(old) for old in pairs.values()}
        olds = [(key(old), old) for old in known if id(old) not in taken]
        news = [(key(task), task) for task in tasks if task.id not in pairs]
        counts, by_key = Counter(each for each, _ in olds) + Counter(each for each, _ in news), dict(olds)
        pairs |= {task.id: by_key[each] for each, task in news if each in by_key and counts[each] == 2}
    return pairs
