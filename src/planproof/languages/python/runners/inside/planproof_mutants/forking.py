"""Runs work in a copy of this process, with limits on its time and memory."""

from __future__ import annotations

import marshal
import os
import resource
import select
import signal
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

_MOST_DATA_BYTES = 3 * 1024**3
# Taken now, as tests replace the functions of `os` with fakes.
_write, _exit = os.write, os._exit


def is_safe() -> bool:
    """Whether a copy would work as this process does. It would lack threads, and share connections."""
    kinds = (mode for descriptor, mode in _open_files() if descriptor > 2)
    return threading.active_count() == 1 and not any(map(stat.S_ISSOCK, kinds))


def run(work: Callable[[Callable[[Any], None]], None], patience: float) -> tuple[list[Any], str]:
    """Return what a copy of this process sends while it works, and how it ended.

    That is `finished`, `crashed`, or `timed_out` if it was silent for `patience` seconds.
    """
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            os.setpgid(0, 0)
            with suppress(ValueError, OSError):  # the limit is lower already
                resource.setrlimit(resource.RLIMIT_DATA, (_MOST_DATA_BYTES, _MOST_DATA_BYTES))
            own_id, getpid = os.getpid(), os.getpid

            def send(message: Any) -> None:
                if getpid() != own_id:  # a test forked, and its child has come back here
                    _exit(0)
                _write(writing, marshal.dumps(message).hex().encode() + b"\n")

            work(send)
            send(None)
        finally:
            _exit(0)
    os.close(writing)
    received, timed_out = _receive(reading, patience)
    os.close(reading)
    for kill in (os.killpg, os.kill):
        with suppress(OSError):
            kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    messages = [marshal.loads(bytes.fromhex(line.decode())) for line in received.split(b"\n")[:-1]]
    if messages and messages[-1] is None:
        return messages[:-1], "finished"
    return messages, "timed_out" if timed_out else "crashed"


def _receive(descriptor: int, patience: float) -> tuple[bytearray, bool]:
    last = b"\n" + marshal.dumps(None).hex().encode() + b"\n"
    received = bytearray()
    while not received.endswith(last):
        if not select.select([descriptor], [], [], patience)[0]:
            return received, True
        data = os.read(descriptor, 65536)
        if not data:
            break
        received += data
    return received, False


def run_later(work: Callable[[], None], prepare: Callable[[], None]) -> Callable[[], None]:
    """Copy this process as it is now. Return a function that has the copy do its work, and waits for it."""
    go_reading, go_writing = os.pipe()
    done_reading, done_writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            if not os.fork():  # a grandchild, so that tests which wait for their own children never meet it
                _silence(keep=(go_reading, done_writing))
                prepare()
                if os.read(go_reading, 1):
                    work()
                _write(done_writing, b".")
        finally:
            _exit(0)
    os.close(go_reading)
    os.close(done_writing)
    os.waitpid(child, 0)

    def release() -> None:
        with suppress(OSError):  # the copy has died, or a test has closed our end
            _write(go_writing, b".")
            os.read(done_reading, 1)

    return release


def _silence(keep: tuple[int, ...]) -> None:
    """Let go of every pipe, among them the output and the copies of it that a runner has put aside."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor, mode in list(_open_files()):
        if stat.S_ISFIFO(mode) and descriptor not in keep:
            os.dup2(nothing, descriptor)


def _open_files() -> Iterator[tuple[int, int]]:
    for name in os.listdir("/dev/fd"):  # noqa: PTH208
        with suppress(OSError):  # the listing's own descriptor
            yield int(name), os.fstat(int(name)).st_mode
