"""Shows a run on stderr while it goes: a live view on a terminal, and plain lines anywhere else."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from planproof.model.result import Observer, RunResult
from planproof.views.updates import UpdateTracker

if TYPE_CHECKING:
    from rich.console import RenderableType


ExtraTexts = Callable[[RunResult], Iterable[str]]
"""Returns longer texts to print when the run changes. They must already be safe for a terminal."""


def progress(extra_texts: ExtraTexts = lambda _: ()) -> AbstractContextManager[Observer]:
    """Show progress during the block. Leave it before prompting, as the live view redraws over a prompt."""
    if not sys.stderr.isatty() or os.environ.get("TERM", "dumb") in ("dumb", "unknown"):
        return nullcontext(_Lines(extra_texts))
    return closing(_Screen(extra_texts))


class _Lines(Observer):
    def __init__(self, extra_texts: ExtraTexts) -> None:
        self._updates, self._extra_texts = UpdateTracker(), extra_texts

    def changed(self, result: RunResult) -> None:
        lines = [f"{item.task} {item.text}".lstrip() for item in self._updates.since_last(result)]
        lines += [f"\n{extra}\n" for extra in self._extra_texts(result)]
        if text := "".join(f"{line}\n" for line in lines):
            with suppress(OSError):  # a reader that went away is no reason to stop the work
                sys.stderr.write(text)
                sys.stderr.flush()


class _Screen(Observer):
    def __init__(self, extra_texts: ExtraTexts) -> None:
        from rich.console import Console
        from rich.live import Live

        self._updates, self._extra_texts = UpdateTracker(), extra_texts
        self._latest: tuple[RunResult, float] | None = None
        self._activity: dict[str | None, str] = {}
        self._stages: dict[str, object] = {}
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._live = Live(
            console=self._console, get_renderable=self._frame, transient=True, redirect_stdout=False
        )

    def changed(self, result: RunResult) -> None:
        from rich.text import Text

        from planproof.views.live import kept_update

        self._latest = (result, time.time())
        self._forget_stale_activity(result)
        with suppress(OSError):
            self._live.start()
            for item in self._updates.since_last(result):
                if text := kept_update(item):
                    self._console.print(text)
            for extra in self._extra_texts(result):
                self._console.print(Text.from_ansi(f"\n{extra}\n"))

    def activity(self, task: str | None, text: str) -> None:
        self._activity[task] = text

    def close(self) -> None:
        with suppress(OSError):
            self._live.stop()

    def _forget_stale_activity(self, result: RunResult) -> None:
        running = {task.id: task.stage for task in result.all_tasks if task.stage}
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
