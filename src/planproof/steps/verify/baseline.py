"""Runs the suite and the checks before the first task."""

import json
from collections.abc import Collection
from posixpath import basename, dirname, normpath

from msgspec.structs import replace

from planproof.gates.inputs import BASE, label, suite_label
from planproof.gates.shared.matching import failing, failures
from planproof.gates.shared.reruns import MACHINE_MEND, machine_change
from planproof.gates.shared.wording import exit_summary, quoted
from planproof.model.config import Project
from planproof.model.display import counted, listed
from planproof.model.judgement import Baseline
from planproof.model.steps import BaselineTaken, TakeBaseline
from planproof.model.suite_run import SuiteRun
from planproof.steps.context import StepContext
from planproof.steps.verify.affected import suggestion
from planproof.steps.verify.checkout import is_read_only, passing_in_checkout
from planproof.steps.verify.evidence_runner import EvidenceRunner
from planproof.text.secrets import mask
from planproof.workspace.differences import uncopied_settings

_WORKTREE_MEND = (
    "A worktree is a clean checkout in another folder: it has no uncommitted changes, no ignored files, no "
    "neighbouring folders, and only the packages that `setup` installs. Commit what the tests need, list it "
    "under `copy`, or name it by its full path in `env`. Or let these tests fail, with --accept-baseline."
)


def take_baseline(step: TakeBaseline, context: StepContext) -> BaselineTaken:
    evidence = context.evidence(step.evidence_scope, step.commit)
    accepted = context.rules.options.accept_baseline
    baseline = baseline_of(evidence, step.failed_before, accepted=accepted)
    seconds = sum(evidence.suite(each, BASE).completed.seconds for each in evidence.projects if each.test)
    tasks = sum(task.status != "done" for task in context.rules.plan.tasks)
    return BaselineTaken(replace(baseline, suggestion=suggestion(evidence, seconds, tasks)))


def baseline_of(
    evidence: EvidenceRunner, failed_before: Collection[str] | None = None, *, accepted: bool = False
) -> Baseline:
    """`failed_before` is what failed in an earlier run of this commit. `accepted`: any failure is excused."""
    runs = {project: evidence.suite(project, BASE) for project in evidence.projects if project.test}
    failing_checks: list[str] = []
    for project in evidence.projects:
        outcomes = zip(project.checks, evidence.commands(project, project.checks, BASE), strict=True)
        failing_checks += (label(project, command) for command, done in outcomes if not done.ok)
    reports = [run.cases for run in runs.values() if run.cases is not None]
    faults: list[tuple[str, str]] = []
    could_write = False
    for project, run in runs.items():
        if cause := _why_unusable(project, run):
            faults.append((cause, _offer_to_copy(evidence, project)))
        elif accepted:
            continue
        elif failed_before is not None:
            faults += (
                [(cause, MACHINE_MEND)] if (cause := machine_change(project, failed_before, run)) else []
            )
        elif failures(run) and evidence.base_is_checked_out:
            could_write = not is_read_only(evidence.workspace)
            if cause := _fails_only_in_worktree(evidence, project, run):
                faults.append((cause, _offer_to_copy(evidence, project) or _WORKTREE_MEND))
    return Baseline(
        tests=sum(map(len, reports)) if reports or not runs else None,
        failing=tuple(id for project, run in runs.items() for id in failing(project, run)),
        failing_checks=tuple(failing_checks),
        dead=mask("\n".join(cause for cause, _ in faults)) or None,
        mend=next((mend for _, mend in faults if mend), ""),
        could_write_to_checkout=could_write,
        skipped=tuple(case.id for cases in reports for case in cases if case.outcome == "skipped"),
    )


def _why_unusable(project: Project, run: SuiteRun) -> str | None:
    name, done = f"`{suite_label(project)}`", run.completed
    if done.timed_out or (run.cases is None and (run.runner or not done.ok)):
        return f"{name} {exit_summary(done)} and reported on no test{quoted(done.output)}"
    failed = failures(run)
    ran = [case for case in run.cases or () if case.outcome != "skipped"]
    if len(failed) * 2 > len(ran):
        tally = f"{len(failed)} of {counted(len(ran), 'test')} fail"
        return f"{tally} under {name}, such as {failed[0].id}{quoted(failed[0].message)}"
    return None


def _fails_only_in_worktree(evidence: EvidenceRunner, project: Project, run: SuiteRun) -> str | None:
    how = "read-only" if is_read_only(evidence.workspace) else "where they can write"
    evidence.on_activity(f"trying the tests that fail in your own checkout, {how}")
    if not (ours := passing_in_checkout(evidence.workspace, project, failures(run))):
        return None
    names = listed(case.id for case in ours)
    return (
        f"these tests pass in your checkout, and fail in a worktree of it: {names}{quoted(ours[0].message)}"
    )


def _offer_to_copy(evidence: EvidenceRunner, project: Project) -> str:
    settings = uncopied_settings(evidence.workspace.repository, evidence.workspace.config)
    near = (name for name in settings if dirname(name) in ("", normpath(project.dir)))
    if not (names := [name for name in near if basename(name).startswith(".env")]):
        return ""
    setting = json.dumps([*evidence.workspace.config.copy, *names], ensure_ascii=False)
    return (
        f"Your checkout has {listed(names)}, which git ignores and a worktree therefore lacks. If the tests "
        f"need that, set `copy = {setting}` in planproof.toml. Otherwise mend the cause above, or go on "
        "regardless with --accept-baseline."
    )
