"""Tells a person who has walked away that the run has ended, or needs them."""

import os
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from planproof.cli.ui.output import tell
from planproof.model.config import Config
from planproof.model.errors import install_extra
from planproof.model.observer import Observer
from planproof.model.result import RunResult
from planproof.views import words
from planproof.views.summary import next_commands, summary
from planproof.workspace.processes.processes import Processes

COMMAND_TIMEOUT = 30


class Notifier(Observer):
    """Sends each piece of news once, and never holds up the work."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._inner = Observer()
        self._asked: set[str] | None = None
        self._last: dict[str, str] = {}
        self._sending: list[threading.Thread] = []

    def around(self, observer: Observer) -> Observer:
        if not (self._config.notify_command or self._config.notify_urls):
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
        if _facts(result) != self._last:
            notify(self._config, result)


def notify(config: Config, result: RunResult) -> None:
    """A failure only warns."""
    failures = [
        _by_command(config.notify_command, result) if config.notify_command else None,
        _by_apprise(config.notify_urls, result) if config.notify_urls else None,
    ]
    for failure in filter(None, failures):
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


def _by_command(command: str, result: RunResult) -> str | None:
    try:
        with tempfile.TemporaryDirectory(prefix="planproof-notify-") as ledger:
            done = Processes("notify", Path(ledger)).run(
                command,
                cwd=Path.cwd(),
                env=os.environ | _facts(result),
                timeout=COMMAND_TIMEOUT,
                stdin=summary(result) + "\n",
            )
    except OSError as error:
        return f"notify_command could not be started: {error.strerror}"
    if done.timed_out:
        return f"notify_command was ended after {COMMAND_TIMEOUT} seconds."
    return None if done.ok else f"notify_command exited {done.exit_code}. {words.line(done.output)}".strip()


def _by_apprise(urls: tuple[str, ...], result: RunResult) -> str | None:
    """Names a URL only by its place in the list, since most hold a secret."""
    try:
        from apprise import Apprise, NotifyFormat
    except ImportError:
        return f"notify_urls needs the `notify` extra. {install_extra('notify')}"
    title, body, failures = _facts(result)["PLANPROOF_MESSAGE"], summary(result), []
    for number, url in enumerate(urls, 1):
        service = Apprise()
        if not service.add(url):
            failures.append(f"entry {number} is no URL that Apprise knows")
        elif not service.notify(title=title, body=body, body_format=NotifyFormat.TEXT):
            failures.append(f"entry {number} could not be notified")
    return f"notify_urls: {'; '.join(failures)}." if failures else None
