"""Caches the evidence of one run. It is on disk, since in hosted mode each step is its own process."""

import fcntl
import hashlib
import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

import msgspec

T = TypeVar("T")

MOST_ENTRIES = 200
MOST_BYTES = 64 * 1024 * 1024
PRUNED_EVERY = 20


class EvidenceCache:
    """Values by any serialisable key. While one caller gathers an entry, others wait on its lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._gathered = itertools.count()

    def get(self, key: object, kind: type[T], gather: Callable[[], T], keep: Callable[[T], bool]) -> T:
        """Return the stored value, or else gather one. If `gather` raises, the next caller tries again."""
        with self._locked(key) as entry:
            with suppress(msgspec.DecodeError):  # empty, or torn by a kill
                found = msgspec.json.decode(entry.read(), type=kind)
                os.utime(entry.fileno())
                return found
            value = gather()
            if keep(value):
                _store(entry, value)
        if next(self._gathered) % PRUNED_EVERY == 0:
            self._prune()
        return value

    def find(self, key: object, kind: type[T]) -> T | None:
        with self._locked(key) as entry, suppress(msgspec.DecodeError):
            return msgspec.json.decode(entry.read(), type=kind)
        return None

    def put(self, key: object, value: object) -> None:
        with self._locked(key) as entry:
            _store(entry, value)

    @contextmanager
    def _locked(self, key: object) -> Iterator[IO[bytes]]:
        self.folder.mkdir(parents=True, exist_ok=True)
        name = hashlib.sha256(ascii(msgspec.to_builtins(key)).encode()).hexdigest()[:32]
        with (self.folder / f"{name}.json").open("a+b", buffering=0) as entry:
            fcntl.flock(entry, fcntl.LOCK_EX)
            entry.seek(0)
            yield entry

    def _prune(self) -> None:
        """Remove the least recently used entries that are over the limits."""
        with suppress(FileNotFoundError):  # somebody else is pruning
            entries = sorted(os.scandir(self.folder), key=lambda entry: -entry.stat().st_mtime_ns)
            size = 0
            for count, entry in enumerate(entries):
                size += entry.stat().st_size
                if count >= MOST_ENTRIES or (count and size > MOST_BYTES):
                    Path(entry).unlink()


def _store(entry: IO[bytes], value: object) -> None:
    with suppress(OSError, UnicodeEncodeError):  # what cannot be stored is gathered again
        entry.truncate(0)
        entry.write(msgspec.json.encode(value))
