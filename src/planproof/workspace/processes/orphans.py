"""Ends what a child of ours left behind, and nothing else.

A process is ours if it is in a session that we started, or has inherited our mark.
"""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep

import psutil

from planproof.workspace.git.command import STARTED_BY
from planproof.workspace.processes.marks import Mark, has_variable

GRACE_SECONDS = 3
GIT_SECONDS = 120

ProcessList = set[tuple[str, int]]


def list_processes() -> ProcessList:
    """Return every process in /proc with its inode, which tells apart two that had the same id."""
    if not psutil.LINUX:
        return set()
    with os.scandir("/proc") as entries:
        return {(entry.name, entry.inode()) for entry in entries}


def _new_pids(older: ProcessList | None) -> Iterator[int]:
    """Yield the processes that are not in `older`, listing again in case one forked and then ended."""
    seen: set[int] = set()
    for _ in range(4):
        listed = (
            (int(name) for name, _ in list_processes() - older if name.isdigit()) if older else psutil.pids()
        )
        if not (new := set(listed) - seen):
            return
        seen |= new
        yield from new


def _find(
    is_marked: Callable[[int], bool], sessions: Collection[int], older: ProcessList | None = None
) -> set[psutil.Process]:
    found = set()
    for pid in _new_pids(older):
        with suppress(OSError, psutil.Error):
            if pid != os.getpid() and (os.getsid(pid) in sessions or is_marked(pid)):
                process = psutil.Process(pid)
                if process.status() != psutil.STATUS_ZOMBIE:
                    found |= {process, *process.children(recursive=True)}
    return found


def _running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def end(mark: Mark, sessions: Collection[int], older: ProcessList | None = None) -> None:
    """End the processes that have the mark, or are in one of the sessions.

    SIGTERM comes first, so that an agent ends its own tools and git removes its locks. Processes that are
    `older` than the child cannot be its descendants, and are not looked at.
    """
    polite = True
    for _ in range(10):  # again, for whatever was forked meanwhile
        found = _find(mark.is_on, sessions, older)
        if not found:
            return
        for process in found:
            with suppress(psutil.Error):
                process.terminate() if polite else process.kill()
        _await_end(found)
        polite = False


def await_git(runner: int) -> None:
    """Wait for the git commands of a killed runner, which outlive it to finish their writes."""
    gits = set()
    for process in _find(lambda pid: has_variable(pid, f"{STARTED_BY}={runner}\0"), ()):
        with suppress(psutil.Error):
            if process.name() == "git":  # and no daemon that it started, such as the one that signs
                gits.add(process)
    _await_end(gits, GIT_SECONDS)


def _await_end(processes: set[psutil.Process], seconds: float = GRACE_SECONDS) -> None:
    # These are not our children, so there is nothing to block on.
    deadline = monotonic() + seconds
    while any(map(_running, processes)) and monotonic() < deadline:
        sleep(0.01)


class SessionFiles:
    """A file for each process session in progress, so that the next run can end them after a SIGKILL."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, pid: int) -> None:
        # The mark still finds the process if this fails, as on a full disk.
        with suppress(OSError, psutil.Error):
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / str(pid)).write_text(repr(psutil.Process(pid).create_time()))

    def remove(self, pid: int) -> None:
        (self.folder / str(pid)).unlink(missing_ok=True)

    def live(self) -> set[int]:
        """Return the sessions whose leader is still our process, and not another that got its id."""
        ours = set()
        for entry in self.folder.glob("*"):
            with suppress(ValueError, OSError, psutil.Error):
                if abs(psutil.Process(int(entry.name)).create_time() - float(entry.read_text())) < 1:
                    ours.add(int(entry.name))
        return ours

    def dead_runners(self) -> set[int]:
        dead = {int(entry.stem) for entry in self.folder.glob("*.runner")}
        for pid in list(dead):
            with suppress(psutil.Error):
                if _running(psutil.Process(pid)):
                    dead.remove(pid)
        return dead

    def last_owner(self) -> str:
        """The owner that took this folder over last. Empty if none has."""
        return next((entry.read_text() for entry in self.folder.glob("*.runner")), "")

    def take_over(self, owner: str) -> None:
        for entry in self.folder.glob("*"):
            entry.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / f"{os.getpid()}.runner").write_text(owner)
