"""Lets one thread run its commands while no other command or agent of the same run is running."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from planproof.model.errors import CancelledError

_POLL_SECONDS = 0.1


class Exclusion:
    """A shared lock for each child process, and an exclusive one that goes ahead of those yet to start."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = self._started = 0
        self._exclusive: list[int] = []
        """The threads that want to be alone, in order. The first may start once nothing is running."""

    @property
    def is_busy(self) -> bool:
        return self._running > 0

    @contextmanager
    def shared(self, cancelled: threading.Event) -> Iterator[Callable[[], bool]]:
        """Count a child as running. Yields a function that tells whether another has run beside it."""
        with self._changed:
            self._wait(lambda: self._exclusive[:1] in ([], [threading.get_ident()]), cancelled)
            self._running += 1
            self._started += 1
            had_company, started = self._running > 1, self._started
        try:
            yield lambda: had_company or self._started > started
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    @contextmanager
    def exclusive(self, cancelled: threading.Event) -> Iterator[None]:
        """Wait for the running children to end, and start no other thread's until the block ends."""
        own = threading.get_ident()
        try:
            with self._changed:
                self._exclusive.append(own)
                self._wait(lambda: self._exclusive[0] == own and not self._running, cancelled)
            yield
        finally:
            with self._changed:
                self._exclusive.remove(own)
                self._changed.notify_all()

    def _wait(self, may_go: Callable[[], bool], cancelled: threading.Event) -> None:
        while not self._changed.wait_for(may_go, _POLL_SECONDS):
            if cancelled.is_set():
                raise CancelledError
