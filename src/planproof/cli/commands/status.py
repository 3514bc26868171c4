"""planproof status"""

from pathlib import Path

import click

from planproof.cli.flags import json_option, plan_argument
from planproof.cli.ui.output import print_json, say
from planproof.model.result import RunResult, TaskResult
from planproof.runner.run import NoRunError, Run
from planproof.views.document import run_document
from planproof.views.summary import summary
from planproof.workspace.git.repository import Repository


@click.command()
@plan_argument
@click.option("--plan", "named", hidden=True)
@json_option
def command(plan: str | None, named: str | None, as_json: bool) -> None:
    """Show where the run of PLAN stands, or the latest run, and what to type next.

    \b
    Examples:
      planproof status
      planproof status plan.md --json
    """
    try:
        with Run.find(plan or named) as run:
            result, latest = run.result(), run.latest
    except NoRunError:
        if not (argument := plan or named):
            raise
        result, latest = _not_begun(argument), False
    if as_json:
        print_json(run_document(result, latest=latest))
    else:
        say(summary(result, latest=latest))


def _not_begun(argument: str) -> RunResult:
    """What the plan's own files say."""
    from planproof.plans.load import load_plan

    repository = Repository.require(Path.cwd())
    plan = load_plan(repository.root, argument, cwd=Path.cwd())
    tasks = tuple(TaskResult(task.id, task.title, task.status) for task in plan.tasks if task.listed)
    own = plan.branch or f"planproof/{plan.name}"
    branch = own if plan.policy.land == "branch" else repository.current_branch() or "HEAD"
    return RunResult(
        plan.path, plan.format, plan.title, branch, "unfinished", tasks, reason="It has not been run yet."
    )
