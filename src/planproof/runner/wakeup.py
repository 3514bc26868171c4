"""Wakes a live run, from one of its threads or from another terminal."""

import errno
import os
import select
from contextlib import suppress
from pathlib import Path

from planproof.model.errors import PlanproofError


class Wakeup:
    """A named pipe. Only a live runner listens on it, which also tells others that there is one."""

    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            os.mkfifo(path, 0o600)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise PlanproofError(
                f"Planproof cannot work in its cache folder {path.parent}: {error.strerror}.",
                "Set XDG_CACHE_HOME to a folder on a local disk that you can write to.",
            ) from None
        self._path = path
        self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def wake(self) -> None:
        with suppress(BlockingIOError):  # full, so the runner will wake anyway
            os.write(self._pipe, b".")

    def wait(self, *others: int) -> bool:
        """Block until woken, or until one of the other descriptors can be read. True if woken."""
        readable, _, _ = select.select([self._pipe, *others], [], [])
        if self._pipe in readable:
            os.read(self._pipe, 65536)
        return self._pipe in readable

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._pipe)


def runner_listens(path: Path, *, wake: bool) -> bool:
    """Whether a live runner listens on the pipe. With `wake`, also wake it."""
    try:
        pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    with suppress(OSError):
        if wake:
            os.write(pipe, b".")
    os.close(pipe)
    return True
