"""Helpers for wrappers, which run as processes of their own in place of a program such as `go`."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from planproof.testing.reports import Entry, entries

_LONGEST_LINE = 1024 * 1024


class ReportWriter:
    """Writes a report for a ReportReader."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        settings = msgspec.json.decode((folder / "settings.json").read_bytes())
        self.wanted = [Path(file) for file in settings["files"]]
        self._report = folder / f"{time.time_ns()}-{os.getpid()}.jsonl"
        self.write(Entry("start"))

    def write(self, entry: Entry) -> None:
        with self._report.open("ab") as report:
            report.write(msgspec.json.encode(entry) + b"\n")

    def forged(self, sign: str) -> None:
        self.write(Entry("forged", message=sign))


def run_main(main: Callable[[str, list[str]], int], folder: str, words: list[str]) -> int:
    """Run a wrapper and return its exit code, or 0 if a test failed and the code is to be held back."""
    code = main(folder, words)
    held_back = msgspec.json.decode(Path(folder, "settings.json").read_bytes())["held_back"]
    own = (entry for report in Path(folder).glob(f"*-{os.getpid()}.jsonl") for entry in entries(report))
    if not (code and held_back and any(each.kind == "case" and each.outcome == "failed" for each in own)):
        return code
    with Path(held_back).open("a") as codes:
        codes.write(f"{code}\n")
    return 0


def stream(words: Sequence[str], on_line: Callable[[str], None]) -> int:
    """Run a program, hand over each line of both its outputs, and return its exit code."""
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as child:
        assert child.stdout
        while line := child.stdout.readline(_LONGEST_LINE):
            on_line(line.decode(errors="replace"))
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def answer(words: Sequence[str]) -> bytes:
    return subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False).stdout


def show(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def exec_program(words: Sequence[str]) -> int:
    """Become the real program, for a call that runs no tests or of a program that is missing."""
    try:
        os.execvp(words[0], list(words))
    except OSError as error:
        show(f"{words[0]}: {error.strerror}\n")
        return 127


def options_and_operands(words: Sequence[str], valued: re.Pattern[str]) -> list[tuple[str, ...]]:
    """Group each option that `valued` matches with its value. An operand stands alone."""
    groups: list[tuple[str, ...]] = []
    pending = iter(words)
    for word in pending:
        option, equals, value = word.partition("=")
        if valued.fullmatch(option):
            groups.append((option, value if equals else next(pending, "")))
        else:
            groups.append((word,))
    return groups
