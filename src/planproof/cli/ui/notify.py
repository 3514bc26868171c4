"""Tells a person who has walked away that the run has ended, or needs them."""

import threading
from contextlib import suppress

from planproof.cli.ui.output import tell
from planproof.model.config import Config
from planproof.model.observer import Observer
from planproof.model.result import RunResult
from planproof.operations.notify import send
from planproof.views import words
from planproof.views.summary import next_commands, summary


class Notifier(Observer):
    """Sends each piece of news once, and never holds up the work."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._configured = bool(config.notify_command or config.notify_urls)
        self._inner = Observer()
        self._asked: set[str] | None = None
        self._last: dict[str, str] = {}
        self._sending: list[threading.Thread] = []

    def around(self, observer: Observer) -> Observer:
        if not self._configured:
            return observer
        self._inner = observer
        return self

    def activity(self, task: str | None, text: str) -> None:
        self._inner.activity(task, text)

    def changed(self, result: RunResult) -> None:
        self._inner.changed(result)
        asked = {task.question.token for task in (*result.tasks, *result.own_tasks) if task.question}
        before, self._asked = self._asked, asked
        if before is not None and asked - before:
            self._last = _facts(result)
            self._sending.append(threading.Thread(target=notify, args=(self._config, result), daemon=True))
            self._sending[-1].start()

    def ended(self, result: RunResult) -> None:
        for thread in self._sending:
            thread.join()
        if self._configured and _facts(result) != self._last:
            notify(self._config, result)


def notify(config: Config, result: RunResult) -> None:
    """A failure only warns."""
    for failure in send(config, _facts(result), summary(result)):
        with suppress(OSError):
            tell(f"Warning: {failure}")


def _facts(result: RunResult) -> dict[str, str]:
    waiting = [words.line(task.id) for task in (*result.tasks, *result.own_tasks) if task.question]
    news = "Needs you" if waiting or result.question else words.verdict(result)
    return {
        "PLANPROOF_STATE": result.state,
        "PLANPROOF_PLAN": words.line(result.plan, 1000),
        "PLANPROOF_BRANCH": words.line(result.branch, 1000),
        "PLANPROOF_WAITING": " ".join(waiting),
        "PLANPROOF_MESSAGE": f"{news}: {words.line(result.title or result.plan, 80)} ({words.tally(result)})",
        "PLANPROOF_NEXT": next_commands(result)[0],
    }
