"""Turns what our pytest plugin wrote into per-test outcomes."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from planproof.model.display import trimmed
from planproof.model.suite_run import CaseResult, Completed, SuiteRun

_RANK = {"skipped": 0, "passed": 1, "failed": 2}
_LOAD_ERROR = re.compile(r"^E +(?:ImportError|ModuleNotFoundError|fixture '.*' not found)", re.MULTILINE)
_ASSERTION = re.compile(r"^E +(?:assert |AssertionError)", re.MULTILINE)


class _Event(msgspec.Struct):
    event: Literal["started", "root", "collected", "called", "report", "finished"]
    id: str = ""
    ids: tuple[str, ...] = ()
    when: str | None = None
    outcome: str = ""
    text: str = ""
    environment: str = ""
    """The name of the tox environment."""


def read_report(events: Path, completed: Completed, directory: Path, worktree: Path) -> SuiteRun:
    """Read the results of every pytest that a command started. A repeated test has its worst outcome.

    But it has one in each of several tox environments, or its failure in one would excuse it in all.
    """
    environments = {event.environment for event in _events(events) if event.ids}
    report = _Report(directory, worktree, names_environments=len(environments) > 1)
    for event in _events(events):
        report.add(event)
    if not report.started:
        return SuiteRun(completed)
    if report.finished < report.started:
        return SuiteRun(completed, "pytest")
    return SuiteRun(completed, "pytest", report.cases(), tuple(sorted(report.forged)))


def _events(path: Path) -> Iterator[_Event]:
    decoder = msgspec.json.Decoder(_Event)
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with suppress(msgspec.DecodeError):  # the last line of a process that was killed
                yield decoder.decode(line)


class _Report:
    def __init__(self, directory: Path, worktree: Path, *, names_environments: bool) -> None:
        self._names_environments = names_environments
        self.started = self.finished = 0
        self.forged: set[str] = set()
        self._directory, self._worktree, self._root = directory, f"{worktree}/", directory
        self._files: dict[str, str] = {}
        self._collected: dict[str, str] = {}
        self._really: dict[str, str] = {}
        self._cases: dict[str, CaseResult] = {}

    def add(self, event: _Event) -> None:
        match event.event:
            case "started":
                self.started += 1
            case "finished":
                self.finished += 1
            case "root":
                self._root, self._files = Path(event.text), {}
            case "collected":
                self._collected |= {self._id(node, event): self._file(node) for node in event.ids}
            case "called":
                self._really[self._id(event.id, event)] = event.outcome
            case "report" if event.outcome in _RANK:  # plugins add their own, such as `rerun`
                self._note(event)

    def cases(self) -> tuple[CaseResult, ...]:
        cut = "It was collected, but pytest ended without running it."
        unrun = (
            CaseResult(id, "failed", file, _name(id), "crash", cut, never_ran=True)
            for id, file in self._collected.items()
            if id not in self._cases
        )
        return (*self._cases.values(), *unrun)

    def _note(self, event: _Event) -> None:
        id, file = self._id(event.id, event), self._file(event.id)
        really = self._really.get(id, "bypassed")
        if event.outcome == "failed":
            message = trimmed(event.text.replace(self._worktree, ""), 2000)
            case = CaseResult(id, "failed", file, _name(id), _cause(event, really), message)
        else:
            case = CaseResult(id, "passed" if event.outcome == "passed" else "skipped", file, _name(id))
        if case.outcome == "passed" and really != "returned":
            truth = "never ran" if really == "bypassed" else "failed"
            self.forged.add(f"{id} {truth}, but was reported as passed")
        if id not in self._cases or _RANK[case.outcome] > _RANK[self._cases[id].outcome]:
            self._cases[id] = case

    def _file(self, node: str) -> str:
        path = node.partition("::")[0]
        if path not in self._files:
            as_it_is = path and self._root == self._directory and not path.startswith((".", "/"))
            self._files[path] = path if as_it_is else os.path.relpath(self._root / path, self._directory)
        return self._files[path]

    def _id(self, node: str, event: _Event) -> str:
        _, separator, rest = node.partition("::")
        if separator and self._names_environments:
            rest += f"[{event.environment}]"
        # A parameter may hold a path, and each worktree has its own.
        return self._file(node) + separator + rest.replace(self._worktree, "")


def _name(id: str) -> str | None:
    return id.partition("::")[2].partition("[")[0].rpartition("::")[2].partition("@")[0] or None


def _cause(event: _Event, really: str) -> Literal["assertion", "crash", "load"]:
    seen = really if event.when == "call" else None
    if event.when == "collect" or seen == "load" or (not seen and _LOAD_ERROR.search(event.text)):
        return "load"
    if seen == "assertion" or (seen != "crash" and _ASSERTION.search(event.text)):
        return "assertion"
    return "crash"
