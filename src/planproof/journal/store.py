"""The append-only SQLite journal of every run in a repository."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from planproof.model.errors import PlanproofError
from planproof.model.events import Entry, Event, Opened, Pinned

SCHEMA = 1
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY, run TEXT NOT NULL, at REAL NOT NULL, kind TEXT NOT NULL, body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS events_of_run ON events (run, number);
PRAGMA user_version = {SCHEMA};
COMMIT;
"""
_decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


class DamagedJournalError(PlanproofError):
    pass


class Journal:
    """Appends and reads events. A runner and any number of other commands may write at once."""

    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / "journal.db"
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def append(self, run: str, event: Event) -> None:
        row = (run, time.time(), type(event).__name__, _encoded(event))
        with self._database() as database:
            database.execute("INSERT INTO events (run, at, kind, body) VALUES (?, ?, ?, ?)", row)

    def entries(self, run: str, after: int = 0) -> list[Entry]:
        if not (self._connection or self.path.exists()):
            return []
        query = "SELECT number, at, body FROM events WHERE run = ? AND number > ? ORDER BY number"
        with self._database() as database:
            rows = database.execute(query, (run, after))
            return [Entry(number, at, _decoder.decode(body)) for number, at, body in rows]

    def runs(self) -> list[str]:
        """Return the names of all runs, the most recently opened first."""
        if not self.path.exists():
            return []
        query = "SELECT run FROM events WHERE kind = ? GROUP BY run ORDER BY max(number) DESC"
        with self._database() as database:
            return [run for (run,) in database.execute(query, (Opened.__name__,))]

    def last_pinned(self, run: str) -> Pinned | None:
        """Return what the run pinned last, without reading its other events."""
        if not self.path.exists():
            return None
        query = "SELECT body FROM events WHERE run = ? AND kind = ? ORDER BY number DESC LIMIT 1"
        with self._database() as database:
            row = database.execute(query, (run, Pinned.__name__)).fetchone()
            return msgspec.json.decode(row[0], type=Pinned) if row else None

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or self._connect()
                yield self._connection
            except sqlite3.OperationalError as error:
                raise PlanproofError(
                    f"The journal {self.path} cannot be used: {error}.",
                    "See that its disk has room and can be written to, then run the same command again.",
                ) from error
            except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
                raise DamagedJournalError(
                    f"The journal {self.path} is damaged: {error}.",
                    "Move it away and run again: finished tasks are recovered from their commits.",
                ) from error

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)
        (schema,) = database.execute("PRAGMA user_version").fetchone()
        if schema > SCHEMA:
            database.close()
            raise PlanproofError(f"The journal {self.path} is from a newer Planproof.", "Upgrade Planproof.")
        if schema == 0:
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(_TABLES)
        # Safe against any kill. A power cut may lose the last events, which are then recovered from git.
        database.execute("PRAGMA synchronous = NORMAL")
        return database


def _encoded(event: Event) -> bytes:
    try:
        return msgspec.json.encode(event)
    except UnicodeEncodeError:  # a file name that is not UTF-8 has found its way into a message
        return json.dumps(msgspec.to_builtins(event), ensure_ascii=False).encode(errors="replace")
