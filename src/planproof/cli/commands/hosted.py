"""The commands for a caller that is itself the agent."""

import shlex
import sys
from importlib.util import find_spec
from typing import Any, NoReturn

import click

from planproof.cli.flags import json_option, options_from, plan_argument, plan_option, rule_options
from planproof.cli.ui.checkpoints import print_summary
from planproof.cli.ui.choose_plan import chosen_plans
from planproof.cli.ui.output import print_err, print_json, print_out
from planproof.cli.ui.progress import progress
from planproof.model.errors import PlanproofError, install_extra
from planproof.model.limits import SUBMITTED_REPORT
from planproof.model.result import RunResult
from planproof.runner.hosting import next_work, plan_in_hand, submit, submit_detached
from planproof.runner.run import Run
from planproof.runner.session import recovered_repository
from planproof.views.hosted import hosted_summary
from planproof.views.json_output import hosted_document
from planproof.views.plan import approval


@click.command()
@plan_argument
@rule_options
@json_option
def next_command(plan: str | None, yes: bool, as_json: bool, **flags: Any) -> None:
    """Hand out the next piece of work to the caller, who is the agent.

    Do the work in the worktree that is named, then call `planproof submit`. Asking again gives the same work.
    The flags hold until others are given. An agent that is named here only reviews.

    \b
    Examples:
      planproof next plan.md --json
      planproof next plan.md --reviewer codex
    """
    options, repository = options_from(flags), recovered_repository()
    named = plan or plan_in_hand(repository)
    chosen = chosen_plans(repository.root, named, options, verb="next", as_json=as_json)[0]
    with progress() as observer:
        result = next_work(repository, chosen, options, yes=yes, observer=observer)
    with Run.find(chosen.path, cwd=repository.root) as run:
        _print_work_and_exit(run, result, as_json=as_json)


@click.command()
@click.option("--work", metavar="ID", help="The work that this is for, which makes it safe to repeat.")
@click.option(
    "--report", "-m", default="", metavar="TEXT", help="Your report or verdict; - reads it from stdin."
)
@click.option("--detach", is_flag=True, help="Return at once. `planproof next` waits for the result.")
@plan_option
@json_option
def submit_command(work: str | None, report: str, detach: bool, plan: str | None, as_json: bool) -> None:
    """Judge the work that `planproof next` handed out, and hand out what follows.

    \b
    Examples:
      planproof submit --json
      planproof submit --work 3fa2c1-T1-4-implement --detach
    """
    if report == "-":  # a character has at most four bytes, so this is enough to see one too many
        report = sys.stdin.buffer.read(4 * (SUBMITTED_REPORT.most + 1)).decode(errors="replace")
    with Run.find(plan) as run:
        if not detach:
            with progress() as observer:
                result = submit(run, work, report, observer)
            _print_work_and_exit(run, result, as_json=as_json)
        result = submit_detached(run, work, report)
    if as_json:
        print_json(hosted_document(result))
    else:
        print_out("The work is being judged. `planproof next` waits for the result.")


@click.command()
@rule_options
def mcp_command(yes: bool, **flags: Any) -> None:
    """Offer next, submit, status, show, plan and reconcile as MCP tools, over stdio.

    The flags are those of `planproof next`, and the agent cannot change them. No tool approves anything.

    \b
    Example:
      claude mcp add planproof -- planproof mcp
    """
    if not find_spec("mcp"):
        raise PlanproofError("The MCP server is an extra that is not installed.", install_extra("mcp"))
    from planproof.mcp.server import make_server

    make_server(options_from(flags), yes=yes).run("stdio")


def _print_work_and_exit(run: Run, result: RunResult, *, as_json: bool) -> NoReturn:
    if as_json:
        print_json(hosted_document(result))
    if result.question:
        print_err(approval(run.rules, result))
    if result.work is None:
        print_summary(run.repository.root, run.rules.plan, result, as_json=as_json)
    elif not as_json:
        work = result.work
        needed = {"review": "verdict", "examine": "report"}.get(work.phase)
        answer = f" --report -  # with your {needed} on stdin" if needed else ""
        print_out(f"{hosted_summary(result)}\n")
        print_out(f"Work in {shlex.quote(work.worktree)}\n\n{work.prompt}")
        print_out(f"When you are done:\n  planproof submit --work {work.id}{answer}")
    raise click.exceptions.Exit(result.exit_code)
