"""The `planproof accept` command."""

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.decisions import acknowledge
from planproof.cli.ui.output import print_out
from planproof.cli.ui.progress import progress
from planproof.runner.accept import land_accepted
from planproof.runner.run import Run
from planproof.views.summary import summary


@click.command()
@click.argument("task")
@click.option("--message", "-m", required=True, metavar="REASON", help="Why it may land all the same.")
@plan_option
def command(task: str, message: str, plan: str | None) -> None:
    """Land a failed task's last attempt, against the gates.

    The commit, the status and every report say that a person overrode them, and why. Commit hooks
    still apply.

    \b
    Example:
      planproof accept T2 -m "The scope in the plan was too narrow."
    """
    with Run.to_decide(plan) as run:
        run.accept(task, message)
        if run.live:
            acknowledge(run, f"Accepted task {task}.")
            return
        with progress() as observer:
            land_accepted(run, task, observer)
        result = run.result()
        print_out(summary(result, latest=run.latest))
    landed = any(each.id == task and each.status == "done" for each in result.all_tasks)
    raise click.exceptions.Exit(0 if landed else 1)
