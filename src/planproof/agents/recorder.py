"""Records what an agent does in one call, as it happens and in bounded memory."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic

from planproof.model.display import one_line, printable, trimmed
from planproof.model.steps import Sink
from planproof.model.usage import Usage
from planproof.text.excerpt import Excerpt
from planproof.text.secrets import MASK, mask

KEPT_START, KEPT_END = 8 * 1024, 56 * 1024
TRANSCRIPT_LIMIT = 8 * 1024 * 1024
MOST_DENIALS, MOST_READS = 50, 2000
MOST_TRIES = 3
_new_excerpt = partial(Excerpt, KEPT_START, KEPT_END, whole_lines=True)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]+")


@dataclass(frozen=True)
class Failure:
    """The error fields of a failed call. Never holds the text of the work."""

    message: str
    status: int | None = None
    """The HTTP status."""
    kind: str = ""
    """The program's own name for the error."""


class Recorder:
    """Collects a call's reply, usage and errors, and passes its transcript and activity to the sink."""

    def __init__(self, sink: Sink, worktree: Path, secrets: Sequence[str]) -> None:
        self._sink, self._worktree, self._secrets = sink, worktree, secrets
        self._message = _new_excerpt()
        self._fragments: list[str] = []
        self._recorded = 0
        self._unrecorded = _new_excerpt()
        self._shown_at = 0.0
        self._in_private_key = False
        self.conversation: str | None = None
        self.model: str | None = None
        self.usage = Usage()
        self.totals: Usage | None = None
        """The usage of the whole conversation. Its growth in this call is added to `usage`."""
        self.last_counted_message: str | None = None
        self.failed_requests: list[Failure] = []
        """The requests that have failed since the model last answered."""
        self.gave_up_on: Failure | None = None
        """The failed request after which we ended the program."""
        self.stderr = _new_excerpt()
        self.failure: Failure | None = None
        self.retry_after: float | None = None
        self.limited_model: str | None = None
        self.denials: dict[str, None] = {}
        self.reads: dict[str, None] = {}
        self.answered = False
        self.finished = False
        """The program has printed its final event."""

    @property
    def text(self) -> str:
        return self.mask(str(self._message).strip())

    def mask(self, text: str) -> str:
        return mask(printable(text), self._secrets)

    def plain_line(self, line: str) -> None:
        """Record one line from a program that prints plain text."""
        if self._in_private_key and _KEY_LINE.fullmatch(line):  # alone, such a line looks like no secret
            line = MASK
        else:
            self._in_private_key = line.endswith("PRIVATE KEY-----") and "-----BEGIN" in line
        self._message.add(f"{line}\n")
        self.transcribe(line)
        if line.strip() and monotonic() - self._shown_at > 0.5:
            self._show(line)

    def message(self, text: str) -> None:
        """Record a whole message. The last one is the reply."""
        if text.strip():
            self._mark_answered()
            self._message = _new_excerpt()
            self._message.add(text)
            self.transcribe(text)
            self._show(text)

    def message_part(self, fragment: str) -> None:
        """Record part of a message. Parts are joined before masking, since a secret may span two."""
        self._mark_answered()
        self._fragments.append(fragment)
        if len(self._fragments) > 4096 or len(fragment) > KEPT_END:
            self._fragments = [trimmed("".join(self._fragments), 4 * KEPT_END)]

    def tool_call(self, tool: str, subject: str) -> None:
        self._mark_answered()
        self._end_message()
        subject = self.mask(subject).replace(f"{self._worktree}/", "")
        self.transcribe(f"> {tool} {trimmed(subject, 2000)}")
        self._show(f"{tool} {subject}")

    def tool_output(self, output: str) -> None:
        if output.strip():
            self.transcribe(
                "\n".join(f"  {line}" for line in trimmed(self.mask(output).strip(), 2000).split("\n"))
            )

    def file_read(self, path: str) -> None:
        file = Path(os.path.normpath(self._worktree / path))
        if path and file.is_relative_to(self._worktree) and len(self.reads) < MOST_READS:
            self.reads[str(file.relative_to(self._worktree))] = None

    def denied(self, tool: str, subject: str) -> None:
        if len(self.denials) < MOST_DENIALS:
            self.denials[one_line(self.mask(f"{tool} {subject}"))] = None

    def retrying(self, failure: Failure) -> None:
        self._end_message()
        self.failed_requests = [*self.failed_requests[-MOST_TRIES:], failure]
        self.warning(f"A request failed: {failure.message}")

    def warning(self, text: str) -> None:
        self.transcribe(f"! {text}")
        self._show(text)

    def transcribe(self, text: str) -> None:
        """Add text to the transcript only. Past its limit, an excerpt is kept until `close`."""
        if self._recorded < TRANSCRIPT_LIMIT:
            self._recorded += max(len(text), 200)  # which also bounds the number of entries
            self._sink.record("transcript", self.mask(text) + "\n")
        else:
            self._unrecorded.add(f"{text}\n")

    def close(self) -> None:
        self._end_message()
        if self.failure:
            self.transcribe(f"! {self.failure.message}")
        if rest := str(self._unrecorded).strip():
            self._sink.record("transcript", self.mask(rest) + "\n")
        self._unrecorded = _new_excerpt()

    def _mark_answered(self) -> None:
        self.answered = True
        self.failed_requests.clear()

    def _end_message(self) -> None:
        fragments, self._fragments = self._fragments, []
        self.message("".join(fragments))

    def _show(self, text: str) -> None:
        self._shown_at = monotonic()
        self._sink.activity(one_line(self.mask(text[:2000]), 120))
