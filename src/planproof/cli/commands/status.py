"""The `planproof status` command."""

import click

from planproof.cli.flags import json_option, plan_argument
from planproof.cli.ui.output import print_json, print_out
from planproof.operations.status import run_status
from planproof.views.json_output import run_document
from planproof.views.summary import summary


@click.command()
@plan_argument
@click.option("--plan", "named", hidden=True)
@json_option
def status_command(plan: str | None, named: str | None, as_json: bool) -> None:
    """Show where the run of PLAN stands, or the latest run, and what to type next.

    \b
    Examples:
      planproof status
      planproof status plan.md --json
    """
    result, latest = run_status(plan or named)
    if as_json:
        print_json(run_document(result, latest=latest))
    else:
        print_out(summary(result, latest=latest))
