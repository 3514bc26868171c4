"""planproof stop"""

import shlex

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.output import say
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
        say("The run has been told to stop." if live else "Stopped. No run was live.")
        say(f"Go on with `planproof run {shlex.quote(run.rules.plan.path)}`.")
