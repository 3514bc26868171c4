"""Times the suite after a run, in turns with the run's base commit."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from msgspec.structs import replace

from planproof.changes.settings import OF_TESTS, restored
from planproof.gates.shared.matching import family
from planproof.languages.table import runners
from planproof.model.config import Project
from planproof.model.judgement import Timing
from planproof.model.plan import Task
from planproof.model.steps import Change, Timed, TimeSuite
from planproof.steps.context import StepContext
from planproof.steps.verify.subject import read_change
from planproof.steps.verify.suite_requests import suite_requests
from planproof.testing.suite import run_suite
from planproof.workspace.provisioning.environment import command_environment

_RUNS = 3


@dataclass(frozen=True)
class _Run:
    seconds: float
    ran: Counter[object] | None
    """How many cases of each test ran. None without per-test outcomes."""


def time_suite(step: TimeSuite, context: StepContext) -> Timed:
    projects = [project for project in context.workspace.config.projects if project.test]
    if not projects:
        return Timed(note="there is no test command to time")
    recorded = context.rules.plan.timing
    count = max(recorded.runs, 1) if recorded else _RUNS
    before: list[_Run] = []
    after: list[_Run] = []
    as_configured: list[_Run] = []
    series = [(before, step.base, True), (after, step.commit, True)]
    if _changes_how_tests_run(step, context, projects):
        series.append((as_configured, step.commit, False))
    for index in range(count):
        # In turns, and each first as often as last, so that a machine that speeds up favours neither.
        for runs, commit, serial in series[:: -1 if index % 2 else 1]:
            context.sink.activity(f"timing the suite at {commit[:7]}, run {index + 1} of {count}")
            if (run := _timed(context, projects, commit, serial=serial)) is None:
                return Timed(note="the suite did not run to its end, so it was not timed")
            runs.append(run)
    then, now, free = ([run.seconds for run in runs] for runs in (before, after, as_configured))
    noise = max(max(then) - min(then), max(now) - min(now), recorded.noise if recorded else 0)
    timing = Timing(median(then), median(now), noise, count, base_retimed=True)
    if (old := before[0].ran) is not None and (new := after[0].ran) is not None:
        timing = replace(timing, tests=(old.total(), new.total()), dropped=(old - new).total())
    return Timed(replace(timing, as_configured=median(free) if free else None))


def _changes_how_tests_run(step: TimeSuite, context: StepContext, projects: list[Project]) -> bool:
    """Whether the runner's settings or scripts have changed, as they do to turn on parallel runs."""
    repository = context.workspace.repository
    change = Change(step.base, repository.tree_of(step.commit), step.commit)
    files = read_change(repository, Task("timing", ""), change).files
    return any(restored(files, OF_TESTS, project, [project.test or ""]) for project in projects)


def _timed(context: StepContext, projects: list[Project], commit: str, *, serial: bool) -> _Run | None:
    """Run every suite once; if `serial`, one test at a time and with no cache. None if one broke off."""
    workspace, runs = context.workspace, {}
    with workspace.gate_worktree(commit) as worktree:
        for project in projects:
            environment = command_environment(worktree, project)
            asked = (runner.timing_variables(environment) for runner in runners() if runner.timing_variables)
            added = [each for some in asked for each in some.items()] if serial else []
            timed = replace(project, env=(*project.env, *added))
            with suite_requests(workspace, worktree, timed) as requests:
                run = run_suite(requests(seconds=workspace.config.check_timeout), runners())
            runs[project.dir] = run
            if run.completed.timed_out or (run.cases is None and (run.runner or not run.completed.ok)):
                return None
    cases = ((folder, case) for folder, run in runs.items() for case in run.cases or ())
    ran = Counter[object]((folder, family(case)) for folder, case in cases if case.outcome != "skipped")
    is_counted = all(run.cases is not None for run in runs.values())
    return _Run(sum(run.completed.seconds for run in runs.values()), ran if is_counted else None)
