"""Ends what a child of ours left behind, and nothing else.

A process is ours if it is in a session that we started, or inherited a marker that we put in the
environment. The first survives `env -i`, and the second survives `setsid`.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep

import psutil

GRACE_SECONDS = 3


def _environment_of(pid: int) -> bytes:
    if psutil.LINUX:  # several times faster than psutil's parsed form, and this runs after every command
        with open(f"/proc/{pid}/environ", "rb") as environ:  # noqa: PTH123
            return environ.read()
    return b"".join(os.fsencode(f"{name}={value}\0") for name, value in psutil.Process(pid).environ().items())


def _find(marker: bytes, sessions: Collection[int]) -> set[psutil.Process]:
    found = set()
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if pid != os.getpid() and (os.getsid(pid) in sessions or marker in _environment_of(pid)):
                process = psutil.Process(pid)
                if process.status() != psutil.STATUS_ZOMBIE:
                    found |= {process, *process.children(recursive=True)}
    return found


def _running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def end(marker: str, sessions: Collection[int]) -> None:
    """Ask first: on SIGTERM an agent ends its own tools, and git removes its locks."""
    polite = True
    for _ in range(10):  # again, for whatever was forked meanwhile
        found = _find(os.fsencode(marker), sessions)
        if not found:
            return
        for process in found:
            with suppress(psutil.Error):
                process.terminate() if polite else process.kill()
        _await_end(found)
        polite = False


def _await_end(processes: set[psutil.Process]) -> None:
    # These are not our children, so there is nothing to block on.
    deadline = monotonic() + GRACE_SECONDS
    while any(map(_running, processes)) and monotonic() < deadline:
        sleep(0.01)


class Ledger:
    """The sessions in progress, on disk, so that the next run can end them after a SIGKILL."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def enter(self, pid: int) -> None:
        # The marker still finds the process if this fails, as on a full disk.
        with suppress(OSError, psutil.Error):
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / str(pid)).write_text(repr(psutil.Process(pid).create_time()))

    def strike(self, pid: int) -> None:
        (self.folder / str(pid)).unlink(missing_ok=True)

    def sessions(self) -> set[int]:
        """Those whose leader is still the process that we started, and not another that got its id."""
        ours = set()
        for entry in self.folder.glob("*"):
            with suppress(ValueError, OSError, psutil.Error):
                if abs(psutil.Process(int(entry.name)).create_time() - float(entry.read_text())) < 1:
                    ours.add(int(entry.name))
        return ours

    def clear(self) -> None:
        for entry in self.folder.glob("*"):
            entry.unlink(missing_ok=True)
