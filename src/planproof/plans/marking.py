"""Marks tasks as done in a plan file that somebody may have edited while they were carried out."""

from collections.abc import Sequence
from pathlib import Path

from planproof.model.content import content_words
from planproof.model.plan import Plan, Task
from planproof.plans.identity import counterparts
from planproof.plans.table import format_named
from planproof.text.encoding import decode


class Marker:
    def __init__(self, root: Path, plan: Plan) -> None:
        """`plan` is the version that is being carried out."""
        self._root, self._plan, self._format = root, plan, format_named(plan.format)
        self._unedited: bytes | None = None
        """The last bytes that were known to be that version, which need not be read again."""

    def mark(self, data: bytes, done: Sequence[Task]) -> bytes:
        """Return the file with the tasks marked, except any that would then claim more than was done."""
        marked = self._format.mark(data, done)
        if marked == data:
            return data
        if data != self._unedited:
            now = self._format.read(self._root, self._root / self._plan.path, decode(marked))
            if now.digest != self._plan.digest:
                pairs = counterparts(done, now.tasks)
                edited = [old for old, new in pairs if new.status == "done" and _differ(old, new)]
                return self._format.mark(data, [task for task in done if task not in edited])
        self._unedited = marked
        return marked


def _differ(old: Task, new: Task) -> bool:
    return old.text != new.text and content_words(old) != content_words(new)
