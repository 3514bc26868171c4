"""The `planproof log` command."""

import sys

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.prompts import page, wants_colour
from planproof.model.errors import PlanproofError
from planproof.model.result import RunResult, TaskResult
from planproof.runner.run import Run
from planproof.views.log import task_log
from planproof.views.phrases import join_some


@click.command()
@click.argument("task")
@plan_option
def command(task: str, plan: str | None) -> None:
    """Show where TASK stands, then each attempt's prompt, transcript, diff and evidence.

    \b
    Examples:
      planproof log T2
      planproof log T2 --plan docs/plan.md > T2.log
    """
    paged = sys.stdout.isatty()
    colour = paged and wants_colour()
    with Run.find(plan) as run:
        text = task_log(_task_with_history(run.result(), task), run.log, run.repository.patch, colour=colour)
    if paged:
        page(text)
    else:
        click.echo(text)


def _task_with_history(result: RunResult, id: str) -> TaskResult:
    """Return the task that holds this one's attempts: the first of those that land in one commit."""
    tasks = {task.id: task for task in result.all_tasks}
    if id not in tasks:
        raise PlanproofError(
            f"{result.plan} has no task {id}.", f"Its tasks are: {join_some(list(tasks), 20)}."
        )
    together = (tasks[other] for other in (id, *tasks[id].lands_with) if other in tasks)
    return next((task for task in together if task.history), tasks[id])
