"""Runs the suite and the checks before the first task."""

from planproof.gates.evidence import BASE, label
from planproof.gates.reruns import failing, failures
from planproof.gates.wording import ending
from planproof.model.config import Project
from planproof.model.evidence import SuiteRun
from planproof.model.judgement import Baseline
from planproof.model.steps import BaselineTaken, TakeBaseline
from planproof.model.text import counted, one_line
from planproof.steps.bench import Bench
from planproof.steps.lab import Lab


def take_baseline(step: TakeBaseline, bench: Bench) -> BaselineTaken:
    lab = Lab(bench, step.epoch, step.commit)
    runs = {project: lab.suite(project, BASE) for project in lab.projects if project.test}
    failing_checks = tuple(
        label(project, command)
        for project in lab.projects
        for command, done in zip(project.checks, lab.commands(project, project.checks, BASE), strict=True)
        if not done.ok
    )
    reports = [run.cases for run in runs.values() if run.cases is not None]
    causes = [cause for project, run in runs.items() if (cause := _cause_of_death(project, run))]
    baseline = Baseline(
        tests=sum(map(len, reports)) if reports or not runs else None,
        failing=tuple(id for project, run in runs.items() for id in failing(project, run)),
        failing_checks=failing_checks,
        dead="; ".join(causes) or None,
    )
    return BaselineTaken(baseline)


def _cause_of_death(project: Project, run: SuiteRun) -> str | None:
    name, done = f"`{label(project, project.test or '')}`", run.completed
    if done.timed_out or (run.cases is None and (run.runner or not done.ok)):
        return f"{name} {ending(done)} and reported on no test{_last_words(done.output)}"
    failed = failures(run)
    ran = [case for case in run.cases or () if case.outcome != "skipped"]
    if len(failed) * 2 > len(ran):
        tally = f"{len(failed)} of {counted(len(ran), 'test')} fail"
        return f"{tally} under {name}, such as {failed[0].id}{_last_words(failed[0].message)}"
    return None


def _last_words(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()]
    errors = [line.removeprefix("E ") for line in lines if line.startswith("E ")]
    return f": {one_line((errors or lines)[-1])}" if lines else ""
