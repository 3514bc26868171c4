"""Runs `go test` through a wrapper that asks for its JSON events."""

from pathlib import Path

from planproof.model.suite_run import SuiteRun
from planproof.testing.reports import ReportReader
from planproof.testing.runner import Runner, SuiteRequest
from planproof.testing.scripts import calls
from planproof.testing.shims import execute_wrapped


def claims(command: str, directory: Path) -> bool:
    return any(
        "test" in (call.after("go") or ()) or call.after("gotestsum") is not None
        for call in calls(command, directory)
    )


def run(request: SuiteRequest) -> SuiteRun:
    reader = ReportReader(request, RUNNER.name)
    reader.install(Path(__file__).with_name("inside") / "go-test-binary.sh")
    return reader.read(
        execute_wrapped(request, reader.folder, "go", "planproof.languages.go.runners.go_wrapper")
    )


RUNNER = Runner("go", claims, run)
