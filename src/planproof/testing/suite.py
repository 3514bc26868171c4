"""Runs a project's test command through the runners that it starts."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import msgspec

from planproof.model.suite_run import Completed, SuiteRun
from planproof.testing.keep_going import run_to_the_end
from planproof.testing.runner import Runner, SuiteRequest
from planproof.testing.scripts import calls


def run_suite(request: SuiteRequest, runners: list[Runner]) -> SuiteRun:
    """Run a project's test command. Where no known runner takes part, the exit code is all there is."""
    if request.project.junit:
        from planproof.testing import junit

        return junit.run(request)
    reached = calls(request.command, request.directory)
    claimants = (
        [runner for runner in runners if runner.claims(reached)]
        or [runner for runner in runners if runner.may_run and runner.may_run(reached)]
        or [runner for runner in runners if runner.is_default]
    )
    if len(claimants) > 1:
        # Narrowed to another runner's files, one of them would find no tests and fail the whole command.
        request = replace(request, files=())
    return run_to_the_end(request, reached, partial(_together, claimants))


def _together(runners: list[Runner], request: SuiteRequest) -> SuiteRun:
    """Run the command once with every runner listening: each one's `execute` is the next one's `run`."""
    *inner, outer = runners
    if not inner:
        return outer.run(request)
    runs: list[SuiteRun] = []

    def execute(command: str, variables: Mapping[str, str]) -> Completed:
        nested = replace(
            request,
            command=command,
            environment={**request.environment, **variables},
            execute=lambda command, more: request.execute(command, {**variables, **more}),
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
