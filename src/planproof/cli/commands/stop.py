"""The `planproof stop` command."""

import shlex

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.output import print_out
from planproof.runner.run import Run


@click.command()
@plan_option
def command(plan: str | None) -> None:
    """End a live run, keeping its work. `planproof run` goes on from there.

    \b
    Example:
      planproof stop
    """
    with Run.to_decide(plan) as run:
        live = run.live
        run.stop()
        print_out("The run has been told to stop." if live else "Stopped. No run was live.")
        print_out(f"Go on with `planproof run {shlex.quote(run.rules.plan.path)}`.")
