"""Starts every child process but git's, bounds its time and output, and lets no descendant outlive it."""

import codecs
import os
import selectors
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from planproof.model.errors import CancelledError
from planproof.model.suite_run import Completed
from planproof.text.excerpt import Excerpt
from planproof.workspace.files import MIN_FREE_BYTES, require_free_space
from planproof.workspace.processes import orphans
from planproof.workspace.processes.exclusion import Exclusion
from planproof.workspace.processes.marks import Mark

LineHandler = Callable[[str], bool | None]
"""Gets each line without its ending. Returns True once the program has printed its final line."""

KEPT_CHARACTERS = 128 * 1024
LONGEST_LINE = 4 * 1024 * 1024
LINGER_SECONDS = 5
"""How long a program may keep running after its final line."""
_TICK_SECONDS = 0.5


class Processes:
    """The children of one owner, such as a run. `owner` is a word that is the same on every resume."""

    def __init__(self, owner: str, folder: Path, exclusion: Exclusion | None = None) -> None:
        self.owner = owner
        self.exclusion = exclusion or Exclusion()
        self._sessions = orphans.SessionFiles(folder)
        self._lock = threading.Lock()
        self._wakeups: set[int] = set()
        self.cancelled = threading.Event()

    def scope(self) -> "Processes":
        """Return a new group of the same owner, which can be cancelled by itself."""
        return Processes(self.owner, self._sessions.folder, self.exclusion)

    def cancel(self) -> None:
        """Make current and later calls of `run` end their child and raise. Safe from any thread."""
        with self._lock:
            self.cancelled.set()
            for wakeup in self._wakeups:
                os.write(wakeup, b"!")

    def end_orphans(self) -> None:
        """End what an earlier process of this owner left. Call it only while holding the owner's lock."""
        orphans.end(Mark(self.owner), self._sessions.live())
        for runner in self._sessions.dead_runners():
            orphans.await_git(runner)
        self._sessions.take_over(self.owner)

    def run(
        self,
        command: str | Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        timeout: float,
        idle_timeout: float | None = None,
        stdin: str = "",
        on_line: LineHandler | None = None,
        split: bool = False,
    ) -> Completed:
        """Run a shell command or an argument list, in a session of its own and with no terminal.

        Stdout and stderr are one stream unless `split`, which gives stdout to `on_line` alone and stderr to
        the result. A program that is ended for lingering after its final line counts as exit 0.
        """
        with self.exclusion.shared(self.cancelled) as ran_beside_others:
            done = self._run(command, cwd, env, timeout, idle_timeout, stdin, on_line, split)
            return replace(done, beside_others=ran_beside_others())

    def _run(
        self,
        command: str | Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        timeout: float,
        idle_timeout: float | None,
        stdin: str,
        on_line: LineHandler | None,
        split: bool,
    ) -> Completed:
        if self.cancelled.is_set():
            raise CancelledError
        mark, older, began = Mark.for_new_command(self.owner), orphans.list_processes(), time.monotonic()
        try:
            child = subprocess.Popen(
                ["/bin/sh", "-c", command] if isinstance(command, str) else command,
                cwd=cwd,
                env={**env, "PWD": str(cwd), **mark.environment},
                stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if split else subprocess.STDOUT,
                start_new_session=True,
                preexec_fn=mark.limit_setter(),
            )
        except (FileNotFoundError, PermissionError) as error:
            return Completed(127, f"{error.filename}: {error.strerror}")
        self._sessions.add(child.pid)
        pipes = _ChildPipes(child, stdin.encode(errors="replace"), on_line, split)
        with self._lock:
            self._wakeups.add(pipes.wakeup_write)
        try:
            cut = None if self.cancelled.is_set() else pipes.pump(timeout, idle_timeout)
        finally:
            with self._lock:
                self._wakeups.discard(pipes.wakeup_write)
            orphans.end(mark, {child.pid}, older)
            self._sessions.remove(child.pid)
            pipes.close()
        if self.cancelled.is_set():
            raise CancelledError
        # What fails on a full disk says nothing of the work, and even a success may have lost its writes.
        require_free_space(cwd, MIN_FREE_BYTES if child.returncode else 1)
        seconds = time.monotonic() - began
        if cut == "lingered":
            return Completed(0, str(pipes.output), seconds)
        return Completed(child.returncode, str(pipes.output), seconds, cut)


def detach(command: Sequence[str], cwd: Path) -> None:
    """Start a Planproof that is meant to outlive this one. The shell exits at once, and leaves no zombie."""
    quiet = subprocess.DEVNULL
    launcher = ["/bin/sh", "-c", '"$@" &', "sh", *command]
    subprocess.run(
        launcher, cwd=cwd, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, check=True
    )


class _AwakeClock:
    """Counts the seconds in which this process could run, so that Ctrl-Z uses up no child's time.

    It must be read at every tick. A much longer gap between two readings was spent suspended.
    """

    def __init__(self) -> None:
        self._seconds, self._read_at = 0.0, time.monotonic()

    def read(self) -> float:
        before, self._read_at = self._read_at, time.monotonic()
        self._seconds += min(self._read_at - before, 2 * _TICK_SECONDS)
        return self._seconds


class _ChildPipes:
    """Feeds and drains one child's pipes until it exits, runs out of time or is cancelled."""

    def __init__(
        self, child: subprocess.Popen[bytes], stdin: bytes, on_line: LineHandler | None, split: bool
    ) -> None:
        self.output = Excerpt(KEPT_CHARACTERS, KEPT_CHARACTERS)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._child, self._unsent, self._on_line, self._split = child, memoryview(stdin), on_line, split
        self._partial = bytearray()
        self._clock = _AwakeClock()
        self._done_at: float | None = None
        self._wakeup_read, self.wakeup_write = os.pipe()
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._wakeup_read, selectors.EVENT_READ)
        for pipe in filter(None, (child.stdin, child.stdout, child.stderr)):
            os.set_blocking(pipe.fileno(), False)
            event = selectors.EVENT_WRITE if pipe is child.stdin else selectors.EVENT_READ
            self._selector.register(pipe, event)
        # A descendant may hold the pipes open, so their end does not tell that the child has exited.
        self._waiter = threading.Thread(target=self._wake_on_exit, daemon=True)
        self._waiter.start()

    def _wake_on_exit(self) -> None:
        self._child.wait()
        os.write(self.wakeup_write, b".")

    def pump(self, timeout: float, idle: float | None) -> Literal["total", "idle", "lingered"] | None:
        last_output = 0.0
        while True:
            limits: list[tuple[float, Literal["total", "idle", "lingered"]]] = [(timeout, "total")]
            if self._done_at is not None:
                limits = [(self._done_at + LINGER_SECONDS, "lingered")]
            elif idle:
                limits.append((last_output + idle, "idle"))
            limit, name = min(limits)
            if (left := limit - self._clock.read()) <= 0:
                return name if self._waiter.is_alive() else None  # it has just exited by itself
            for key, _ in self._selector.select(min(left, _TICK_SECONDS)):
                if key.fd == self._wakeup_read:
                    return None
                if key.fileobj is self._child.stdin:
                    self._feed(key)
                elif self._read(key):
                    last_output = self._clock.read()

    def _feed(self, key: selectors.SelectorKey) -> None:
        try:
            self._unsent = self._unsent[os.write(key.fd, self._unsent[:65536]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = self._unsent[:0]
        if not self._unsent and self._child.stdin:
            self._selector.unregister(key.fileobj)
            self._child.stdin.close()

    def _read(self, key: selectors.SelectorKey) -> bool:
        try:
            data = os.read(key.fd, 65536)
        except BlockingIOError:
            return False
        if not data:
            self._selector.unregister(key.fileobj)
        is_stdout = key.fileobj is self._child.stdout
        if not (is_stdout and self._split):
            self.output.add(self._decoder.decode(data))
        if is_stdout and self._on_line:
            *ended, rest = data.split(b"\n")
            for piece in ended:
                self._emit(self._partial + piece)
            if len(self._partial) < LONGEST_LINE:
                self._partial += rest
        return bool(data)

    def _emit(self, line: bytes | bytearray) -> None:
        self._partial = bytearray()
        if self._on_line and self._on_line(line.decode(errors="replace").removesuffix("\r")):
            self._done_at = self._done_at or self._clock.read()

    def close(self) -> None:
        """Read what is left in the pipes, now that their writers are gone, and close them."""
        self._waiter.join()
        try:
            for key in list(self._selector.get_map().values()):
                if key.fileobj in (self._child.stdout, self._child.stderr):
                    for _ in range(1024):
                        if not self._read(key):
                            break
            self.output.add(self._decoder.decode(b"", final=True))
            if self._partial:
                self._emit(self._partial)
        finally:
            self._selector.close()
            os.close(self._wakeup_read)
            os.close(self.wakeup_write)
            for pipe in filter(None, (self._child.stdin, self._child.stdout, self._child.stderr)):
                with suppress(OSError):
                    pipe.close()
