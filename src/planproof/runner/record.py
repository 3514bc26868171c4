"""One run's part of the journal, and the state that it folds to."""

from msgspec.structs import replace

from planproof.engine.fold import fold
from planproof.engine.results import Results
from planproof.engine.scheduling.agenda import Agenda, agenda
from planproof.engine.state import State
from planproof.journal.store import Journal
from planproof.model.events import Event
from planproof.model.result import RunResult
from planproof.text.secrets import mask


class Record:
    def __init__(self, journal: Journal, run: str) -> None:
        self.journal, self.run = journal, run
        self.state, self._results = State(), Results()
        self.catch_up()

    def catch_up(self) -> None:
        for entry in self.journal.entries(self.run, after=self.state.number):
            fold(self.state, entry)

    def append(self, event: Event) -> None:
        """State only ever comes from the journal, so others' decisions are folded in their true order."""
        self.journal.append(self.run, event)
        self.catch_up()

    def result(self, *, live: bool, due: Agenda | None = None) -> RunResult:
        """The run's result, with any secret in its flags masked."""
        result = self._results.of(self.state, due or agenda(self.state), live=live)
        return replace(result, flags=tuple(map(mask, result.flags)))
