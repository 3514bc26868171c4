"""Shows a run on stderr while it goes: a live view on a terminal, and plain lines anywhere else."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from planproof.model.observer import Observer
from planproof.model.result import RunResult
from planproof.views.news import News

if TYPE_CHECKING:
    from rich.console import RenderableType


Asides = Callable[[RunResult], Iterable[str]]
"""Longer texts to print as the run changes, already fit for a terminal."""


@contextmanager
def progress(asides: Asides = lambda _: ()) -> Iterator[Observer]:
    """Leave the block before asking anything at the terminal: the live view redraws over a prompt."""
    if not sys.stderr.isatty() or os.environ.get("TERM", "dumb") in ("dumb", "unknown"):
        yield _Lines(asides)
        return
    screen = _Screen(asides)
    try:
        yield screen
    finally:
        screen.close()


class _Lines(Observer):
    def __init__(self, asides: Asides) -> None:
        self._news, self._asides = News(), asides

    def changed(self, result: RunResult) -> None:
        lines = [f"{item.task} {item.text}".lstrip() for item in self._news.since_last(result)]
        lines += [f"\n{aside}\n" for aside in self._asides(result)]
        if text := "".join(f"{line}\n" for line in lines):
            with suppress(OSError):  # a reader that went away is no reason to stop the work
                sys.stderr.write(text)
                sys.stderr.flush()


class _Screen(Observer):
    def __init__(self, asides: Asides) -> None:
        from rich.console import Console
        from rich.live import Live

        self._news, self._asides = News(), asides
        self._latest: tuple[RunResult, float] | None = None
        self._activity: dict[str | None, str] = {}
        self._stages: dict[str, object] = {}
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._live = Live(
            console=self._console, get_renderable=self._frame, transient=True, redirect_stdout=False
        )

    def changed(self, result: RunResult) -> None:
        from rich.text import Text

        from planproof.views.live import lasting

        self._latest = (result, time.time())
        self._forget_stale_activity(result)
        with suppress(OSError):
            self._live.start()
            for item in self._news.since_last(result):
                if text := lasting(item):
                    self._console.print(text)
            for aside in self._asides(result):
                self._console.print(Text.from_ansi(f"\n{aside}\n"))

    def activity(self, task: str | None, text: str) -> None:
        self._activity[task] = text

    def close(self) -> None:
        with suppress(OSError):
            self._live.stop()

    def _forget_stale_activity(self, result: RunResult) -> None:
        running = {task.id: task.stage for task in (*result.tasks, *result.own_tasks) if task.stage}
        for task, stage in self._stages.items():
            if running.get(task) != stage:
                self._activity.pop(task, None)
        if running:
            self._activity.pop(None, None)
        self._stages = dict(running)

    def _frame(self) -> "RenderableType":
        from planproof.views.live import frame

        if self._latest is None:
            return ""
        (result, seen), now = self._latest, time.time()
        ticking = replace(result, seconds=result.seconds + now - seen)
        return frame(ticking, self._activity, now, *self._console.size)
