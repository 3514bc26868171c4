"""Sends a notification by the config's command and to its URLs."""

import os
import tempfile
from pathlib import Path

from planproof.model.config import Config
from planproof.model.display import one_line, printable
from planproof.model.errors import install_extra
from planproof.text.secrets import mask
from planproof.workspace.processes.processes import Processes

COMMAND_TIMEOUT = 30


def send(config: Config, variables: dict[str, str], body: str) -> list[str]:
    """Send by each configured way, and return a sentence for each that failed."""
    failures = [
        _by_command(config.notify_command, variables, body) if config.notify_command else None,
        _by_apprise(config.notify_urls, variables["PLANPROOF_MESSAGE"], body) if config.notify_urls else None,
    ]
    return list(filter(None, failures))


def _by_command(command: str, variables: dict[str, str], body: str) -> str | None:
    try:
        with tempfile.TemporaryDirectory(prefix="planproof-notify-") as scratch:
            done = Processes("notify", Path(scratch)).run(
                command,
                cwd=Path.cwd(),
                env=os.environ | variables,
                timeout=COMMAND_TIMEOUT,
                stdin=f"{body}\n",
            )
    except OSError as error:
        return f"notify_command could not be started: {error.strerror}"
    if done.timed_out:
        return f"notify_command was ended after {COMMAND_TIMEOUT} seconds."
    output = one_line(mask(printable(done.output)))
    return None if done.ok else f"notify_command exited {done.exit_code}. {output}".strip()


def _by_apprise(urls: tuple[str, ...], title: str, body: str) -> str | None:
    """Notify each URL. A failure names it by its place in the list, since most URLs hold a secret."""
    try:
        from apprise import Apprise, NotifyFormat
    except ImportError:
        return f"notify_urls needs the `notify` extra. {install_extra('notify')}"
    failures = []
    for number, url in enumerate(urls, 1):
        service = Apprise()
        if not service.add(url):
            failures.append(f"entry {number} is no URL that Apprise knows")
        elif not service.notify(title=title, body=body, body_format=NotifyFormat.TEXT):
            failures.append(f"entry {number} could not be notified")
    return f"notify_urls: {'; '.join(failures)}." if failures else None
