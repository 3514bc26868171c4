"""The `planproof revise` command."""

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.decisions import acknowledge
from planproof.runner.run import Run


@click.command()
@click.argument("task")
@click.option("--message", "-m", required=True, metavar="TEXT", help="What should change.")
@plan_option
def command(task: str, message: str, plan: str | None) -> None:
    """Send a task back to the agent, with its work in place and its attempts renewed.

    \b
    Example:
      planproof revise T2 -m "Round half to even."
    """
    with Run.to_decide(plan) as run:
        run.revise(task, message)
        acknowledge(run, f"Task {task} goes back to the agent.")
