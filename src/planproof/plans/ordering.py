"""Gives tasks distinct ids, and turns what a plan says of their order into dependencies."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from planproof.model.plan import Remark, Task
from planproof.plans.identity import distinct

_NONE = re.compile(r"\W*(?:(?:none|nothing|no|n/?a)\b|$)", re.I)
_ASIDE = re.compile(r"\([^()]*\)|\s[—–]\s.*|\s-\s(?!\w*\d\w*\b).*")
_RANGE = re.compile(r"(\w*\d\w*(?:\.\d+)*)(?:-|–|—|\.\.+)(\w*\d\w*(?:\.\d+)*)")
_FILLER = ("and", "task", "tasks", "step", "steps", "phase", "phases", "&", "+")


class Ids:
    """The ids of a plan's tasks as written, and the names by which other tasks refer to them."""

    def __init__(self, written: Sequence[str], lines: Sequence[int | None]) -> None:
        self.ids = distinct(written)
        self._places = {name.lower(): place for place, name in enumerate(self.ids)}
        self._places |= {name: place for place, name in enumerate(self.ids)}
        self._repeated = {name for name, count in Counter(written).items() if count > 1}
        self.faults: list[Remark] = []
        self.warnings = [
            Remark(f"The id {old} is used again; this task is called {new}.", line, mend="Renumber it.")
            for old, new, line in zip(written, self.ids, lines, strict=True)
            if old != new
        ]

    def knows(self, name: str) -> bool:
        return self._place(name) is not None

    def owner(self, name: str) -> str:
        """The name of the task that a sub-task like `12.3` or `T3a` is part of. Any other name stays."""
        parent = re.sub(r"(?<=\d)(?:\.\w+|[a-z])$", "", name)
        found = name if self.knows(name) or parent == name else self.owner(parent)
        return found if self.knows(found) else name

    def resolve(self, name: str, line: int | None) -> str:
        """The id of the task with this name. An unknown name is kept, for validation to report."""
        place = self._place(name)
        found = name if place is None else self.ids[place]
        if found in self._repeated:
            text = f"This depends on {found}, but several tasks have that id."
            self.faults.append(Remark(text, line, mend="Give each task an id of its own."))
        return found

    def listed(self, text: str, line: int | None) -> tuple[str, ...]:
        """Read `T1, T3-T5`, `Task 2 (the parser)` or `none`."""
        return tuple(dict.fromkeys(self.resolve(name, line) for name in self._names(text)))

    def mentioned(self, text: str) -> list[str]:
        """The tasks that prose names. Unlike in a list of dependencies, unknown names are ignored."""
        places = (self._place(self.owner(name)) for name in self._names(text))
        return [self.ids[place] for place in places if place is not None]

    def _names(self, text: str) -> list[str]:
        if text in self._places:
            return [text]
        text = re.sub(r"[`*#\[\]]", "", _ASIDE.sub(" ", text))
        if _NONE.match(text) and not self.knows(text.strip()):
            return []
        text = re.sub(r"(?<=\d) (?:to|through|-) (?=\w*\d)", "-", text)
        words = (word.rstrip(".") for word in re.split(r"[\s,;]+", text))
        names = [word for word in words if word and (self.knows(word) or word.lower() not in _FILLER)]
        return [name for word in names for name in self._range(word)]

    def _place(self, name: str) -> int | None:
        return self._places.get(name, self._places.get(name.lower()))

    def _range(self, word: str) -> list[str]:
        ends = None if self.knows(word) or len(word) > 40 else _RANGE.fullmatch(word)
        first, last = (self._place(ends[1]), self._place(ends[2])) if ends else (None, None)
        return [word] if first is None or last is None or last < first else self.ids[first : last + 1]


def chained(tasks: Sequence[Task], side_by_side: Sequence[bool] = ()) -> list[Task]:
    """Add the dependencies that order implies.

    A run of tasks that may go side by side waits for what precedes it, and what follows waits for all of
    it. Where two such runs meet, the second one's first task joins them, so edges stay linear in number.
    """
    result: list[Task] = []
    before: list[Task] = []
    group: list[Task] = []
    undone: list[Task] = []
    for place, task in enumerate(tasks):
        parallel = bool(side_by_side) and side_by_side[place]
        if group and (not parallel or task.phase != group[-1].phase):
            before, group = group, []
        # A task that was ticked out of turn must not cut the chain.
        undone = [earlier for earlier in before if earlier.status != "done"][-1:] or undone
        ids = (earlier.id for earlier in (*before, *undone))
        result.append(replace(task, depends_on=tuple(dict.fromkeys((*ids, *task.depends_on)))))
        if parallel and len(before) <= 1:
            group.append(task)
        else:
            before = [task]
    return result
