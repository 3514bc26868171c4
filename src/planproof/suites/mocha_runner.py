"""Mocha, through a listener that the Node hook adds to its arguments."""

from pathlib import Path

from planproof.model.evidence import SuiteRun
from planproof.suites.commands import Call, calls
from planproof.suites.javascript import run_under_node
from planproof.suites.reports import Inbox
from planproof.suites.runner import SuiteRequest

NAME = "mocha"


def claims(command: str, directory: Path) -> bool:
    return any(map(_starts, calls(command, directory)))


def run(request: SuiteRequest) -> SuiteRun:
    return run_under_node(request, Inbox(request, NAME), _starts, "mocha-reporter.cjs")


def _starts(call: Call) -> bool:
    return call.after(r"_?mocha(\.js|@.+)?|ts-mocha") is not None
