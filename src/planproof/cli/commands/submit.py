"""The `planproof submit` command."""

import sys

import click

from planproof.cli.flags import json_option, plan_option
from planproof.cli.ui.hosted import print_work_and_exit
from planproof.cli.ui.output import print_json, print_out
from planproof.cli.ui.progress import progress
from planproof.runner.hosting import submit, submit_detached
from planproof.runner.run import Run
from planproof.views.json_output import hosted_document


@click.command()
@click.option("--work", metavar="ID", help="The work that this is for, which makes it safe to repeat.")
@click.option(
    "--report", "-m", default="", metavar="TEXT", help="Your report or verdict; - reads it from stdin."
)
@click.option("--detach", is_flag=True, help="Return at once. `planproof next` waits for the result.")
@plan_option
@json_option
def command(work: str | None, report: str, detach: bool, plan: str | None, as_json: bool) -> None:
    """Judge the work that `planproof next` handed out, and hand out what follows.

    \b
    Examples:
      planproof submit --json
      planproof submit --work 3fa2c1-T1-4-implement --detach
    """
    report = sys.stdin.buffer.read().decode(errors="replace") if report == "-" else report
    with Run.find(plan) as run:
        if not detach:
            with progress() as observer:
                result = submit(run, work, report, observer)
            print_work_and_exit(run, result, as_json=as_json)
        result = submit_detached(run, work, report)
    if as_json:
        print_json(hosted_document(result))
    else:
        print_out("The work is being judged. `planproof next` waits for the result.")
