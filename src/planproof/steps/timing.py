"""Times the suite after a run, against its time before."""

from statistics import median

from msgspec.structs import replace

from planproof.languages.table import runners
from planproof.model.judgement import Timing
from planproof.model.steps import Timed, TimeSuite
from planproof.steps.context import StepContext
from planproof.steps.verify.suite_requests import suite_requests
from planproof.testing.suite import run_suite
from planproof.workspace.provisioning.environment import command_environment

_RUNS = 3


def time_suite(step: TimeSuite, context: StepContext) -> Timed:
    if not any(project.test for project in context.workspace.config.projects):
        return Timed(note="there is no test command to time")
    recorded = context.rules.plan.timing
    runs = max(recorded.runs, 1) if recorded else _RUNS
    after = _seconds(context, step.commit, runs)
    if after and recorded and recorded.same_machine:
        return Timed(Timing(recorded.median, median(after), recorded.noise, runs))
    before = after and _seconds(context, step.base, runs)
    if not before or not after:
        return Timed(note="the suite did not run to its end, so it was not timed")
    # Noise that was measured elsewhere says little here, so the spread of these runs counts too.
    noise = max(max(before) - min(before), max(after) - min(after), recorded.noise if recorded else 0)
    return Timed(Timing(median(before), median(after), noise, runs, base_retimed=True))


def _seconds(context: StepContext, commit: str, runs: int) -> list[float] | None:
    """Return each run's wall time, with tests run one at a time and no cache. None if a run broke off."""
    workspace, totals = context.workspace, [0.0] * runs
    with workspace.gate_worktree(commit) as worktree:
        for project in (project for project in workspace.config.projects if project.test):
            environment = command_environment(worktree, project)
            asked = (runner.timing_variables(environment) for runner in runners() if runner.timing_variables)
            serial = replace(project, env=(*project.env, *(each for some in asked for each in some.items())))
            for index in range(runs):
                context.sink.activity(f"timing the suite at {commit[:7]}, run {index + 1} of {runs}")
                with suite_requests(workspace, worktree, serial) as requests:
                    run = run_suite(requests(seconds=workspace.config.check_timeout), runners())
                if run.completed.timed_out or (run.cases is None and (run.runner or not run.completed.ok)):
                    return None
                totals[index] += run.completed.seconds
    return totals
