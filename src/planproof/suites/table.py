"""The test runners that we know, and the choice among them."""

from importlib import import_module
from typing import cast

from planproof.model.evidence import SuiteRun
from planproof.suites.runner import Runner, SuiteRequest

RUNNERS = {
    "pytest": "pytest_runner",
}
"""Each runner's name and module. The first to claim a command gets it."""


def run_suite(request: SuiteRequest) -> SuiteRun:
    """Run a project's test command. Where no known runner takes part, the exit code is all there is."""
    for name in RUNNERS:
        if _runner(name).claims(request.command, request.directory):
            return _runner(name).run(request)
    # pytest reports from behind any wrapper, so it is worth listening for even when nothing names it.
    return _runner("pytest").run(request)


def _runner(name: str) -> Runner:
    return cast(Runner, import_module(f"planproof.suites.{RUNNERS[name]}"))
