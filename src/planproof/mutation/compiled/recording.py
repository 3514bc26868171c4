"""Has a test command build its test binaries and record how each is to be started, in place of starting it.

So a binary is later run with the flags, the folder and the variables that the project's own command gives it.
"""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import msgspec

from planproof.testing.runner import Runner, SuiteRequest
from planproof.testing.wrapping import stream

Stage = Literal["likely", "rest"]
"""The tests that are likeliest to notice a mutant are built first, and the rest only if one is left."""

_VARIABLE = "PLANPROOF_RECORDING"


class Binary(msgspec.Struct, frozen=True):
    words: tuple[str, ...]
    directory: str
    environment: Mapping[str, str]
    is_doctest: bool


class CompileError(msgspec.Struct, frozen=True):
    file: str = ""
    """An absolute path. Empty if the compiler named no place."""
    line: int = 0


class Recording(msgspec.Struct, frozen=True):
    """What a runner's wrapper is asked to do in place of running tests."""

    folder: str
    stage: Stage

    @classmethod
    def asked_for(cls) -> "Recording | None":
        asked = os.environ.pop(_VARIABLE, None)
        return msgspec.json.decode(asked, type=cls) if asked else None

    def recorder(self, kind: Literal["lasting", "temporary", "doctest"]) -> list[str]:
        """Return the words to put before a test binary's own."""
        return [sys.executable, "-I", "-S", str(Path(__file__).with_name("recorder.py")), self.folder, kind]

    def build(self, words: Sequence[str], error: re.Pattern[str], *, may_fail: bool = False) -> int:
        """Run the build, and note its errors. The pattern's groups are a file and a line."""
        lines: list[str] = []
        code = stream(words, lines.append)
        errors = [
            CompileError(_located(found[1]), int(found[2])) for found in map(error.match, lines) if found
        ]
        if code and not errors and not may_fail:
            errors = [CompileError()]
        return self.report(errors)

    def refuse(self) -> int:
        """Say that these tests cannot be recorded."""
        return self.report([CompileError()])

    def report(self, errors: list[CompileError]) -> int:
        """Return the wrapper's exit code, which lets a script go on to its next tests."""
        Path(self.folder, f"{os.getpid()}.errors").write_bytes(msgspec.json.encode(errors))
        return 0


def _located(file: str) -> str:
    """Compilers give paths from the current folder, or from the root of the workspace around it."""
    places = (folder / file for folder in (Path.cwd(), *Path.cwd().parents))
    return next((str(place.resolve()) for place in places if place.exists()), "")


def record(request: SuiteRequest, runner: Runner, stage: Stage) -> tuple[list[Binary], list[CompileError]]:
    """Return the test binaries of one stage, and the errors in building them."""
    folder = request.scratch / "recording"
    folder.mkdir()
    asked = {_VARIABLE: msgspec.json.encode(Recording(str(folder), stage)).decode()}
    run = runner.run(
        replace(
            request,
            execute=lambda command, more: request.execute(command, {**more, **asked}),
        )
    )
    reports = [
        msgspec.json.decode(each.read_bytes(), type=list[CompileError]) for each in folder.glob("*.errors")
    ]
    if not reports or run.completed.timed_out:
        return [], [CompileError()]
    binaries = [
        msgspec.json.decode(each.read_bytes(), type=Binary) for each in sorted(folder.glob("*/start.json"))
    ]
    return binaries, [error for errors in reports for error in errors]
