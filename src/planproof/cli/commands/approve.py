"""The `planproof approve` command."""

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.decisions import acknowledge
from planproof.runner.run import Run


@click.command()
@click.argument("task", required=False)
@plan_option
def command(task: str | None, plan: str | None) -> None:
    """Approve what is waiting: the plan, a checkpoint or a flag.

    TASK is needed only when several wait. An approval holds for exactly what was shown.

    \b
    Example:
      planproof approve T2
    """
    with Run.to_decide(plan) as run:
        approved = run.approve(task)
        acknowledge(run, f"Approved task {approved}." if approved else f"Approved {run.rules.plan.path}.")
