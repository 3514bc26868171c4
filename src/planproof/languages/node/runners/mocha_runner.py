"""Mocha, through a listener that the Node hook adds to its arguments."""

from pathlib import Path

from planproof.languages.node.runners.node_hook import run_under_node
from planproof.model.suite_run import SuiteRun
from planproof.testing.reports import Inbox
from planproof.testing.runner import SuiteRequest
from planproof.testing.scripts import Call, calls

NAME = "mocha"


def claims(command: str, directory: Path) -> bool:
    return any(map(_starts, calls(command, directory)))


def run(request: SuiteRequest) -> SuiteRun:
    return run_under_node(request, Inbox(request, NAME), _starts, "mocha-reporter.cjs")


def _starts(call: Call) -> bool:
    return call.after(r"_?mocha(\.js|@.+)?|ts-mocha") is not None
