"""Runs the suite and the checks before the first task."""

from planproof.gates.inputs import BASE, label, suite_label
from planproof.gates.shared.matching import failing, failures
from planproof.gates.shared.wording import exit_summary
from planproof.model.config import Project
from planproof.model.display import counted, one_line
from planproof.model.judgement import Baseline
from planproof.model.steps import BaselineTaken, TakeBaseline
from planproof.model.suite_run import SuiteRun
from planproof.steps.context import StepContext
from planproof.steps.verify.evidence_runner import EvidenceRunner


def take_baseline(step: TakeBaseline, context: StepContext) -> BaselineTaken:
    return BaselineTaken(baseline_of(context.evidence(step.evidence_scope, step.commit)))


def baseline_of(evidence: EvidenceRunner) -> Baseline:
    runs = {project: evidence.suite(project, BASE) for project in evidence.projects if project.test}
    failing_checks: list[str] = []
    for project in evidence.projects:
        outcomes = zip(project.checks, evidence.commands(project, project.checks, BASE), strict=True)
        failing_checks += (label(project, command) for command, done in outcomes if not done.ok)
    reports = [run.cases for run in runs.values() if run.cases is not None]
    causes = [cause for project, run in runs.items() if (cause := _why_unusable(project, run))]
    return Baseline(
        tests=sum(map(len, reports)) if reports or not runs else None,
        failing=tuple(id for project, run in runs.items() for id in failing(project, run)),
        failing_checks=tuple(failing_checks),
        dead="; ".join(causes) or None,
    )


def _why_unusable(project: Project, run: SuiteRun) -> str | None:
    name, done = f"`{suite_label(project)}`", run.completed
    if done.timed_out or (run.cases is None and (run.runner or not done.ok)):
        return f"{name} {exit_summary(done)} and reported on no test{_last_error(done.output)}"
    failed = failures(run)
    ran = [case for case in run.cases or () if case.outcome != "skipped"]
    if len(failed) * 2 > len(ran):
        tally = f"{len(failed)} of {counted(len(ran), 'test')} fail"
        return f"{tally} under {name}, such as {failed[0].id}{_last_error(failed[0].message)}"
    return None


def _last_error(output: str) -> str:
    lines = [line for line in output.splitlines() if line.strip()]
    errors = [line.removeprefix("E ") for line in lines if line.startswith("E ")]
    return f": {one_line((errors or lines)[-1])}" if lines else ""
