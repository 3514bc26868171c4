"""The `planproof run` command."""

import time
from contextlib import suppress
from typing import Any, get_args

import click
from msgspec.structs import replace

from planproof.cli.flags import json_option, options_from, plan_argument, run_options
from planproof.cli.ui import checkpoints
from planproof.cli.ui.checkpoints import print_summary
from planproof.cli.ui.choose_plan import chosen_plans
from planproof.cli.ui.notify import Notifier
from planproof.cli.ui.output import StoppedRunError, at_terminal, choose, print_err, print_json, read_line
from planproof.cli.ui.progress import progress
from planproof.model.errors import PlanproofError
from planproof.model.options import IfChanged, Options
from planproof.model.plan import Plan
from planproof.model.result import RunResult
from planproof.operations.plans import noting_edits
from planproof.runner.origin import UnclearTasksError
from planproof.runner.session import Session, recovered_repository
from planproof.views.json_output import run_document
from planproof.views.plan import opening_lines


@click.command()
@plan_argument
@run_options
@json_option
def run_command(plan: str | None, yes: bool, as_json: bool, **flags: Any) -> None:
    """Run or resume a plan: one verified commit for each task.

    PLAN is a file, a plans folder or a plan's number. Without it, the plan is looked for. Stop the run at any
    moment, and type the same command to go on.

    \b
    Examples:
      planproof run plan.md
      planproof run plan.md --yes --agent codex --jobs 4
      planproof run plan.md --only T2 --checkpoints full

    Exits 0 when all is done, 1 if a task or the final gate failed, 2 if it cannot work, and 3 when it waits
    for a person or a budget is spent.
    """
    options, repository = options_from(flags), recovered_repository()
    results, began = [], time.time()
    for chosen in chosen_plans(repository.root, plan, options, verb="run", as_json=as_json):
        with Session(repository, chosen.path, dry_run=options.dry_run) as session:
            _open(session, chosen, options, yes=yes)
            print_err(opening_lines(session.result()))
            results.append(noting_edits(repository.root, chosen, drive_session(session), since=began))
        print_summary(repository.root, session.state.rules.plan, results[-1], as_json=as_json)
    worst = min(reversed(results), key=lambda result: (1, 3, 0).index(result.exit_code))
    if as_json:
        print_json(run_document(replace(worst, tasks=tuple(task for each in results for task in each.tasks))))
    raise click.exceptions.Exit(worst.exit_code)


def _open(session: Session, plan: Plan, options: Options, *, yes: bool) -> None:
    try:
        session.open(plan, options, yes=yes, ask_model=_ask_model if at_terminal() else None)
    except UnclearTasksError as unclear:
        choices = ["keep: they are the same, and stay done", "redo: they are new work"]
        if not at_terminal() or (choice := choose(unclear.cause, choices)) is None:
            raise
        _open(session, plan, replace(options, if_changed=get_args(IfChanged)[choice]), yes=yes)


def drive_session(session: Session) -> RunResult:
    """Drive an open session, showing its progress and asking its questions."""
    notifier = Notifier(session.state.rules.config)
    try:
        result = _drive(session, notifier)
    except PlanproofError as error:
        with suppress(PlanproofError):
            stopped = session.result()
            notifier.ended(stopped)
            error = StoppedRunError(error, run_document(stopped))
        raise error from None
    if not at_terminal():
        checkpoints.show_waiting(session, result)
    notifier.ended(result)
    return result


def _drive(session: Session, notifier: Notifier) -> RunResult:
    wait = session.state.rules.options.wait
    if wait and not at_terminal() and (unapproved := session.result()).question:
        checkpoints.show_waiting(session, unapproved)
        print_err("\nWaiting for `planproof approve`, or for approval on the page of `planproof serve`.")
        notifier.ended(unapproved)
        if not session.wait_for_approval():
            return session.result()
    while True:
        with progress(checkpoints.PassedCheckpoints(session)) as observer:
            result = session.drive(notifier.around(observer), wait=wait)
        if not (at_terminal() and checkpoints.ask(session, result)):
            return session.result()


def _ask_model(agent: str) -> str | None:
    return read_line(
        f"Which model of {agent} should implement? It may be cheaper than the reviewer's. [its default] "
    )
