"""The `planproof next` command."""

from typing import Any

import click

from planproof.cli.flags import json_option, options_from, plan_argument, rule_options
from planproof.cli.ui.choose_plan import chosen_plans
from planproof.cli.ui.hosted import print_work_and_exit
from planproof.cli.ui.progress import progress
from planproof.operations.locate import current_repository
from planproof.runner.hosting import next_work, plan_in_hand
from planproof.runner.run import Run


@click.command()
@plan_argument
@rule_options
@json_option
def command(plan: str | None, yes: bool, as_json: bool, **flags: Any) -> None:
    """Hand out the next piece of work to the caller, who is the agent.

    Do the work in the worktree that is named, then call `planproof submit`. Asking again gives the same work.
    The flags hold until others are given. An agent that is named here only reviews.

    \b
    Examples:
      planproof next plan.md --json
      planproof next plan.md --reviewer codex
    """
    options, repository = options_from(flags), current_repository()
    named = plan or plan_in_hand(repository)
    chosen = chosen_plans(repository.root, named, options, verb="next", as_json=as_json)[0]
    with progress() as observer:
        result = next_work(repository, chosen, options, yes=yes, observer=observer)
    with Run.find(chosen.path, cwd=repository.root) as run:
        print_work_and_exit(run, result, as_json=as_json)
