"""The `planproof retry` command."""

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.decisions import acknowledge
from planproof.runner.run import Run


@click.command()
@click.argument("task")
@plan_option
def command(task: str, plan: str | None) -> None:
    """Start a task over, in a new conversation. Its earlier attempts stay under refs/planproof/.

    \b
    Example:
      planproof retry T2
    """
    with Run.to_decide(plan) as run:
        run.retry(task)
        acknowledge(run, f"Task {task} starts over.")
