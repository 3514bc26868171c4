"""Finds out where a plan stands, whether or not it has been run."""

from pathlib import Path

from planproof.model.result import RunResult, TaskResult
from planproof.runner.paths import current_repository
from planproof.runner.run import NoRunError, Run


def run_status(argument: str | None) -> tuple[RunResult, bool]:
    """Return the result of the named plan's run, or of the latest run, and whether it is the latest."""
    try:
        with Run.find(argument) as run:
            return run.result(), run.latest
    except NoRunError:
        if not argument:
            raise
    from planproof.plans.load import load_plan

    repository = current_repository()
    plan = load_plan(repository.root, argument, cwd=Path.cwd())
    tasks = tuple(TaskResult(task.id, task.title, task.status) for task in plan.tasks if task.listed)
    own = plan.branch or f"planproof/{plan.name}"
    branch = own if plan.policy.land == "branch" else repository.current_branch() or "HEAD"
    result = RunResult(
        plan=plan.path,
        format=plan.format,
        title=plan.title,
        branch=branch,
        state="unfinished",
        tasks=tasks,
        reason="It has not been run yet.",
    )
    return result, False
