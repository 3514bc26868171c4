"""Runs `cargo test` through a wrapper that reads the test harness's output."""

from pathlib import Path

from planproof.model.suite_run import SuiteRun
from planproof.testing.reports import ReportReader
from planproof.testing.runner import Runner, SuiteRequest
from planproof.testing.scripts import calls
from planproof.testing.shims import execute_wrapped


def claims(command: str, directory: Path) -> bool:
    return any({"test", "t"} & set(call.after("cargo") or ()) for call in calls(command, directory))


def run(request: SuiteRequest) -> SuiteRun:
    reader = ReportReader(request, RUNNER.name)
    return reader.read(
        execute_wrapped(request, reader.folder, "cargo", "planproof.languages.rust.runners.cargo_wrapper")
    )


RUNNER = Runner("cargo", claims, run)
