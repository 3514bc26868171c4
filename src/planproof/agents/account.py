"""What an agent did in one call, taken down as it happens and in bounded memory."""

import os
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from planproof.model.steps import Sink
from planproof.model.usage import Usage
from planproof.text.display import one_line, printable, trimmed
from planproof.text.secrets import MASK, mask

KEPT_START, KEPT_END = 8 * 1024, 56 * 1024
TRANSCRIPT_LIMIT = 8 * 1024 * 1024
MOST_DENIALS, MOST_READS = 50, 2000
MOST_TRIES = 3
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]+")


@dataclass(frozen=True)
class Fault:
    """The error fields of a failed call. Never holds the text of the work."""

    message: str
    status: int | None = None
    """Of HTTP."""
    kind: str = ""
    """The program's own word for it."""


class Excerpt:
    """The first and the last lines of a text of any length."""

    def __init__(self) -> None:
        self._start: list[str] = []
        self._end: deque[str] = deque()
        self._seen = self._end_size = self._dropped = 0

    def add(self, line: str) -> None:
        self._seen += len(line) + 1
        if self._seen <= KEPT_START:
            self._start.append(line)
            return
        self._end.append(trimmed(line, KEPT_END - 100))
        self._end_size += len(self._end[-1]) + 1
        while self._end_size > KEPT_END:
            self._end_size -= len(self._end.popleft()) + 1
            self._dropped += 1

    def __str__(self) -> str:
        gap = [f"[… {self._dropped} lines left out …]"] if self._dropped else []
        return "\n".join([*self._start, *gap, *self._end]).strip()


class Account:
    def __init__(self, sink: Sink, worktree: Path, secrets: Sequence[str]) -> None:
        self._sink, self._worktree, self._secrets = sink, worktree, secrets
        self._message = Excerpt()
        self._fragments: list[str] = []
        self._recorded = 0
        self._unrecorded = Excerpt()
        self._shown_at = 0.0
        self._in_private_key = False
        self.conversation: str | None = None
        self.model: str | None = None
        self.usage = Usage()
        self.totals: Usage | None = None
        """Figures that cover the whole conversation. Their growth counts on top of `usage`."""
        self.last_counted: str | None = None
        self.setbacks: list[Fault] = []
        """The requests that have failed since it last got anywhere."""
        self.abandoned: Fault | None = None
        """The setback at which we decided to end it."""
        self.stderr = Excerpt()
        self.fault: Fault | None = None
        self.retry_after: float | None = None
        self.denials: dict[str, None] = {}
        self.reads: dict[str, None] = {}
        self.answered = False
        self.over = False
        """It has said its last word."""

    @property
    def text(self) -> str:
        return self.mask(str(self._message))

    def mask(self, text: str) -> str:
        return mask(printable(text), self._secrets)

    def printed(self, line: str) -> None:
        """One more line of a plain report."""
        if self._in_private_key and _KEY_LINE.fullmatch(line):  # alone, such a line looks like no secret
            line = MASK
        else:
            self._in_private_key = line.endswith("PRIVATE KEY-----") and "-----BEGIN" in line
        self._message.add(line)
        self.note(line)
        if line.strip() and monotonic() - self._shown_at > 0.5:
            self._show(line)

    def said(self, text: str) -> None:
        """A whole message. The last one is the reply."""
        if text.strip():
            self._got_somewhere()
            self._message = Excerpt()
            for line in text.split("\n"):
                self._message.add(line)
            self.note(text)
            self._show(text)

    def saying(self, fragment: str) -> None:
        """Part of a message, which the next tool call ends. Held back, since a secret may span two."""
        self._got_somewhere()
        self._fragments.append(fragment)
        if len(self._fragments) > 4096 or len(fragment) > KEPT_END:
            self._fragments = [trimmed("".join(self._fragments), 4 * KEPT_END)]

    def used(self, tool: str, subject: str) -> None:
        self._got_somewhere()
        self._end_message()
        subject = self.mask(subject).replace(f"{self._worktree}/", "")
        self.note(f"> {tool} {trimmed(subject, 2000)}")
        self._show(f"{tool} {subject}")

    def got(self, output: str) -> None:
        if output.strip():
            self.note("\n".join(f"  {line}" for line in trimmed(self.mask(output).strip(), 2000).split("\n")))

    def read(self, path: str) -> None:
        file = Path(os.path.normpath(self._worktree / path))
        if path and file.is_relative_to(self._worktree) and len(self.reads) < MOST_READS:
            self.reads[str(file.relative_to(self._worktree))] = None

    def denied(self, tool: str, subject: str) -> None:
        if len(self.denials) < MOST_DENIALS:
            self.denials[one_line(self.mask(f"{tool} {subject}"))] = None

    def retrying(self, fault: Fault) -> None:
        self._end_message()
        self.setbacks = [*self.setbacks[-MOST_TRIES:], fault]
        self.warned(f"A request failed: {fault.message}")

    def warned(self, text: str) -> None:
        self.note(f"! {text}")
        self._show(text)

    def note(self, text: str) -> None:
        """For the transcript alone. Past its limit, only the end is kept."""
        if self._recorded < TRANSCRIPT_LIMIT:
            self._recorded += max(len(text), 200)  # which also bounds the number of entries
            self._sink.record("transcript", self.mask(text) + "\n")
        else:
            self._unrecorded.add(text)

    def close(self) -> None:
        self._end_message()
        if self.fault:
            self.note(f"! {self.fault.message}")
        if rest := str(self._unrecorded):
            self._sink.record("transcript", self.mask(rest) + "\n")
        self._unrecorded = Excerpt()

    def _got_somewhere(self) -> None:
        self.answered = True
        self.setbacks.clear()

    def _end_message(self) -> None:
        fragments, self._fragments = self._fragments, []
        self.said("".join(fragments))

    def _show(self, text: str) -> None:
        self._shown_at = monotonic()
        self._sink.activity(one_line(self.mask(text[:2000]), 120))
