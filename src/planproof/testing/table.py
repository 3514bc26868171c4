"""The test runners that we know, and the choice among them."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import cast

import msgspec

from planproof.model.suite_run import Completed, SuiteRun
from planproof.testing.runner import Runner, SuiteRequest
from planproof.testing.scripts import packages_behind
from planproof.workspace.processes.processes import LineHandler

RUNNERS = {
    "pytest": "python.runners.pytest_runner",
    "unittest": "python.runners.unittest_runner",
    "vitest": "node.runners.vitest_runner",
    "jest": "node.runners.jest_runner",
    "mocha": "node.runners.mocha_runner",
    "node:test": "node.runners.node_runner",
    "go": "go.runners.go_runner",
    "cargo": "rust.runners.cargo_runner",
}
"""Each runner's name and module."""


def run_suite(request: SuiteRequest) -> SuiteRun:
    """Run a project's test command. Where no known runner takes part, the exit code is all there is."""
    if request.project.junit:
        from planproof.testing import junit

        return junit.run(request)
    claimants = [
        runner for runner in map(_runner, RUNNERS) if runner.claims(request.command, request.directory)
    ]
    if not claimants:
        packages = packages_behind(request.command, request.directory)
        claimants = [_runner(name) for name in ("vitest", "jest", "mocha") if name in packages]
    if len(claimants) > 1:
        # Narrowed to another runner's files, one of them would find no tests and fail the whole command.
        return _together(claimants, replace(request, files=()))
    # pytest reports from behind any wrapper, so it is worth listening for even when nothing names it.
    return (claimants[0] if claimants else _runner("pytest")).run(request)


def _runner(name: str) -> Runner:
    return cast(Runner, import_module(f"planproof.languages.{RUNNERS[name]}"))


def _together(runners: list[Runner], request: SuiteRequest) -> SuiteRun:
    """Run the command once with every runner listening: each one's `execute` is the next one's `run`."""
    *inner, outer = runners
    if not inner:
        return outer.run(request)
    runs: list[SuiteRun] = []

    def execute(command: str, variables: Mapping[str, str], _: LineHandler | None) -> Completed:
        nested = replace(
            request,
            command=command,
            environment={**request.environment, **variables},
            execute=lambda command, more, on_line: request.execute(command, {**variables, **more}, on_line),
        )
        runs.append(_together(inner, nested))
        return runs[-1].completed

    runs.append(outer.run(replace(request, execute=execute)))
    started = [run for run in runs if run.runner]
    if not started:
        return runs[0]
    whole = all(run.cases is not None for run in started)
    cases = tuple(case for run in started for case in run.cases or ()) if whole else None
    forged = tuple(dict.fromkeys(sign for run in started for sign in run.forged))
    return msgspec.structs.replace(started[0], cases=cases, forged=forged)
