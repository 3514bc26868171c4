"""`cargo test`, through a wrapper that reads the test harness's output."""

from pathlib import Path

from planproof.model.evidence import SuiteRun
from planproof.suites.commands import calls
from planproof.suites.reports import Inbox
from planproof.suites.runner import SuiteRequest
from planproof.suites.shims import execute_wrapped

NAME = "cargo"


def claims(command: str, directory: Path) -> bool:
    return any({"test", "t"} & set(call.after("cargo") or ()) for call in calls(command, directory))


def run(request: SuiteRequest) -> SuiteRun:
    inbox = Inbox(request, NAME)
    return inbox.read(execute_wrapped(request, inbox.folder, "cargo", "planproof.suites.cargo_wrapper"))
