"""Reads the log in which the test processes record coverage and the fates of mutants."""

import os
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import Literal

import msgspec

_TESTS_NAMED = 3


class _Site(msgspec.Struct):
    site: int | str
    keys: list[str]
    """Each is a test's file and title, on a line each."""


class _Entry(msgspec.Struct):
    """The fields of every kind of entry that matter outside the test processes."""

    kind: str
    unit: str = ""
    files: list[str] = []
    sites: list[_Site] = []
    mutant: int | None = None
    fate: Literal["started", "killed", "timed_out", "survived", "unsure"] = "unsure"
    run: str | None = None
    site: int | str = ""


class MutantLog:
    """Mutants go by their numbers, and test files by their paths from `directory`."""

    def __init__(self, file: Path, directory: Path) -> None:
        self._directory = directory.resolve()
        # What follows the last line break is half written.
        lines = file.read_bytes().split(b"\n")[:-1] if file.exists() else []
        self._entries = [msgspec.json.decode(line, type=_Entry) for line in lines]
        self._coverage = {each.unit: each for each in self._entries if each.kind == "coverage"}
        self._verdicts: dict[int | None, dict[str, str]] = defaultdict(dict)
        for each in self._entries:
            if each.kind == "verdict":
                self._verdicts[each.mutant][each.unit] = each.fate

    @property
    def interruptions(self) -> int:
        """How often a test process ended or gave up, with mutants left that a new one could try."""
        cut_short = sum(fate == "started" for fates in self._verdicts.values() for fate in fates.values())
        return cut_short + sum(each.kind in ("stopped", "failed control") for each in self._entries)

    def observed(self, files: set[str]) -> set[str]:
        """Return those of some test files whose every use of the mutated code is in this log."""
        if not self._coverage and any(each.kind == "outside" for each in self._entries):
            return files  # no adapter took part, so each process has reported for itself
        return files & {self._relative(file) for each in self._coverage.values() for file in each.files}

    def noticed(self, mutant: int) -> Literal["killed", "timed_out"] | None:
        fates = self._verdicts[mutant].values()
        return "killed" if "killed" in fates else "timed_out" if "timed_out" in fates else None

    def survived(self, mutant: int) -> bool:
        return "survived" in self._verdicts[mutant].values()

    def undecided_files(self, mutant: int) -> set[str]:
        """Return the test files that reach a mutant and have not been seen to pass with it."""
        return {
            self._relative(file)
            for unit, coverage in self._coverage.items()
            if any(each.site == mutant for each in coverage.sites)
            and self._verdicts[mutant].get(unit) != "survived"
            for file in coverage.files
        }

    def ran_outside_tests(self, mutant: int) -> bool:
        """Whether a process reached it that cannot be told which mutant is on, such as a shared server."""
        return any(each.kind == "outside" and each.site == mutant and not each.run for each in self._entries)

    def reached_by(self, mutant: int) -> tuple[str, ...]:
        sites = (site for each in self._coverage.values() for site in each.sites if site.site == mutant)
        keys = (key.partition("\n") for site in sites for key in site.keys)
        ids = (f"{self._relative(file)}::{title}" for file, _, title in keys if title)
        return tuple(islice(ids, _TESTS_NAMED))

    def _relative(self, file: str) -> str:
        return os.path.relpath(os.path.realpath(file), self._directory)
