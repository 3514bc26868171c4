"""`go test`, through a wrapper that asks for its JSON events."""

from pathlib import Path

from planproof.model.evidence import SuiteRun
from planproof.suites.commands import calls
from planproof.suites.reports import Inbox
from planproof.suites.runner import SuiteRequest
from planproof.suites.shims import execute_wrapped

NAME = "go"


def claims(command: str, directory: Path) -> bool:
    return any(
        "test" in (call.after("go") or ()) or call.after("gotestsum") is not None
        for call in calls(command, directory)
    )


def run(request: SuiteRequest) -> SuiteRun:
    inbox = Inbox(request, NAME)
    inbox.install("go-test-binary.sh")
    return inbox.read(execute_wrapped(request, inbox.folder, "go", "planproof.suites.go_wrapper"))
