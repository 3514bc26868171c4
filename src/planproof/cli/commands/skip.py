"""The `planproof skip` command."""

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.decisions import acknowledge
from planproof.runner.run import Run


@click.command()
@click.argument("task")
@plan_option
def command(task: str, plan: str | None) -> None:
    """Leave a task out. Tasks that state a dependency on it are blocked; `retry` brings it back.

    \b
    Example:
      planproof skip T2
    """
    with Run.to_decide(plan) as run:
        run.skip(task)
        acknowledge(run, f"Skipped task {task}.")
