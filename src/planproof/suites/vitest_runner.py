"""Vitest, through a reporter that the Node hook adds to its arguments."""

from pathlib import Path

from planproof.model.evidence import SuiteRun
from planproof.suites.commands import calls
from planproof.suites.javascript import run_under_node
from planproof.suites.reports import Inbox
from planproof.suites.runner import SuiteRequest

NAME = "vitest"


def claims(command: str, directory: Path) -> bool:
    return any(call.after(r"vitest(\.mjs|@.+)?") is not None for call in calls(command, directory))


def run(request: SuiteRequest) -> SuiteRun:
    return run_under_node(request, Inbox(request, NAME), "vitest-reporter.mjs")
