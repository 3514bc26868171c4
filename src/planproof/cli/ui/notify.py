"""Notifies the user when a run ends or needs a decision."""

import threading
from contextlib import suppress

from planproof.cli.ui.output import print_err
from planproof.model.config import Config
from planproof.model.result import Observer, RunResult
from planproof.operations.notify import send
from planproof.views import phrases
from planproof.views.summary import next_commands, summary


class Notifier(Observer):
    """Sends each notification once. While the run goes on it sends from a thread, so as not to delay it."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._configured = bool(config.notify_command or config.notify_urls)
        self._inner = Observer()
        self._asked: set[str] | None = None
        self._last: dict[str, str] = {}
        self._sending: list[threading.Thread] = []

    def around(self, observer: Observer) -> Observer:
        self._inner = observer
        return self if self._configured else observer

    def activity(self, task: str | None, text: str) -> None:
        self._inner.activity(task, text)

    def changed(self, result: RunResult) -> None:
        self._inner.changed(result)
        asked = {task.question.token for task in result.all_tasks if task.question}
        before, self._asked = self._asked, asked
        if before is not None and asked - before:
            self._last = _variables(result)
            self._sending.append(threading.Thread(target=notify, args=(self._config, result), daemon=True))
            self._sending[-1].start()

    def ended(self, result: RunResult) -> None:
        for thread in self._sending:
            thread.join()
        if self._configured and _variables(result) != self._last:
            notify(self._config, result)


def notify(config: Config, result: RunResult) -> None:
    """Send a notification of the result. A failure is only a warning."""
    for failure in send(config, _variables(result), summary(result)):
        with suppress(OSError):
            print_err(f"Warning: {failure}")


def _variables(result: RunResult) -> dict[str, str]:
    waiting = [phrases.safe_line(task.id) for task in result.all_tasks if task.question]
    headline = "Needs you" if waiting or result.question else phrases.state_label(result)
    title = phrases.safe_line(result.title or result.plan, 80)
    return {
        "PLANPROOF_STATE": result.state,
        "PLANPROOF_PLAN": phrases.safe_line(result.plan, 1000),
        "PLANPROOF_BRANCH": phrases.safe_line(result.branch, 1000),
        "PLANPROOF_WAITING": " ".join(waiting),
        "PLANPROOF_MESSAGE": f"{headline}: {title} ({phrases.task_counts(result)})",
        "PLANPROOF_NEXT": next_commands(result)[0],
    }
