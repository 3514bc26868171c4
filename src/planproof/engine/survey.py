"""Where each unfinished unit stands, and the means to keep that up to date without going over them all."""

from dataclasses import dataclass, field

from planproof.engine.units import Unit
from planproof.model.result import Question


class ChangeReader:
    """Reads `State.changed` from where it last stopped."""

    def __init__(self) -> None:
        self._changed: list[Unit] | None = None
        self._read = 0

    def news(self, changed: list[Unit]) -> set[Unit] | None:
        """The units that have changed since the last call. None if any unit may have."""
        news = set(changed[self._read :]) if changed is self._changed else None
        self._changed, self._read = changed, len(changed)
        return news


@dataclass
class Survey:
    working: set[Unit] = field(default_factory=set)
    """Under way, and needing nobody."""
    ready: set[Unit] = field(default_factory=set)
    waiting: dict[Unit, list[Unit]] = field(default_factory=dict)
    """Each unit that was asked for and has to let others land first, with those others."""
    questions: dict[Unit, Question] = field(default_factory=dict)
    blocked: dict[Unit, str] = field(default_factory=dict)
    """Each blocked unit, with the id of the task that blocks it."""
    stalled: set[Unit] = field(default_factory=set)
    """Held up by a question, their own or a dependency's."""
    reader: ChangeReader = field(default_factory=ChangeReader, compare=False)

    def forget(self, unit: Unit) -> None:
        for units in (self.working, self.ready, self.stalled):
            units.discard(unit)
        for by_unit in (self.waiting, self.questions, self.blocked):
            by_unit.pop(unit, None)
