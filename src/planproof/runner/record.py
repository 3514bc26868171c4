"""One run's part of the journal, and the state that it folds to."""

from planproof.engine.fold import fold
from planproof.engine.state import State
from planproof.journal.store import Journal
from planproof.model.events import Event


class Record:
    def __init__(self, journal: Journal, run: str) -> None:
        self.journal, self.run = journal, run
        self.state = State()
        self.catch_up()

    def catch_up(self) -> None:
        for entry in self.journal.entries(self.run, after=self.state.number):
            fold(self.state, entry)

    def append(self, event: Event) -> None:
        """State only ever comes from the journal, so others' decisions are folded in their true order."""
        self.journal.append(self.run, event)
        self.catch_up()
