"""The `planproof sync` command."""

from typing import Any

import click

from planproof.cli.commands.run import drive_session
from planproof.cli.flags import json_option, options_from, plan_argument, run_options
from planproof.cli.ui.output import print_err, print_json, print_out
from planproof.model.errors import PlanproofError
from planproof.runner.run import Run
from planproof.runner.session import Session, recovered_repository
from planproof.runner.sync import Syncing
from planproof.views.json_output import run_document
from planproof.views.summary import summary


@click.command()
@plan_argument
@click.option("--plan", "named", hidden=True)
@click.option("--onto", metavar="REF", help="Where to move them. [default: the branch the run started from]")
@run_options
@json_option
def sync_command(
    plan: str | None, named: str | None, onto: str | None, yes: bool, as_json: bool, **flags: Any
) -> None:
    """Move the run's commits onto its base branch as that is now, and prove each again.

    A clean move calls no agent. A conflict or a new failure goes to the agent. The branch moves once, when
    all is green, and its old tip stays under refs/planproof/. Stop at any moment, and type the same command
    to go on. All commits move, so the flags that choose tasks or where they land have no effect.

    \b
    Examples:
      planproof sync
      planproof sync --onto origin/main

    Exits 0 once the branch is on its base, 1 if a commit or the final gate failed there, 2 if it cannot
    work, and 3 when it waits for a person.
    """
    options, repository = options_from(flags), recovered_repository()
    with Run.to_decide(plan or named) as run:
        path, latest = run.rules.plan.path, run.latest
        if run.rules.dry_run:
            raise PlanproofError("A dry run has no commits to move.", "Run the plan without --dry-run first.")
    with Session(repository, path) as session:
        syncing, unmoved = Syncing(session), None
        if (outcome := syncing.open(onto, options, yes=yes)) is None:
            print_err(f"Moving the commits of {session.state.rules.branch} onto {session.state.rules.onto}.")
            proven = drive_session(session)
            if proven.state == "unfinished":
                raise PlanproofError("The sync needs an agent to go on.", "Give --agent or --agent-cmd.")
            if proven.state == "done" and not options.dry_run:
                outcome = syncing.move_branch()
            else:
                unmoved = proven
        syncing.close()
        result = unmoved or session.result()
    (print_err if as_json else print_out)(
        "\n\n".join(filter(None, (outcome, summary(result, latest=latest))))
    )
    if as_json:
        print_json(run_document(result, latest=latest))
    raise click.exceptions.Exit(unmoved.exit_code if unmoved else 0)
