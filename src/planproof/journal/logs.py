"""Stores each step's prompt, transcript and current activity."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from planproof.text.secrets import mask

Log = Literal["prompt", "transcript"]
LARGEST_LOG = 8 * 1024 * 1024


class Logs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def append(self, step: str, log: Log, text: str) -> None:
        """Add text to a step's log. Errors are ignored, since a missing log must not stop the work."""
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / f"{step}.{log}").open("ab") as file:
                left = LARGEST_LOG - file.tell()
                data = text.encode(errors="replace")
                if left > 0:
                    file.write(data if len(data) < left else data[:left] + b"\n[the rest is left out]\n")

    def read(self, step: str, log: Log) -> str:
        try:
            return (self.folder / f"{Path(step).name}.{log}").read_text(errors="replace")
        except FileNotFoundError:
            return ""

    def hide(self, step: str, secrets: Sequence[str]) -> None:
        if text := self.read(step, "transcript"):
            (self.folder / f"{step}.transcript").write_bytes(mask(text, secrets).encode(errors="replace"))

    def set_activity(self, step: str, text: str) -> None:
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / f"{step}.now").write_bytes(text.encode(errors="replace"))

    def activity(self, step: str) -> str:
        try:
            return (self.folder / f"{step}.now").read_text(errors="replace")
        except OSError:
            return ""

    def clear_activity(self, step: str) -> None:
        with suppress(OSError):
            (self.folder / f"{step}.now").unlink()
