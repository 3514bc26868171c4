"""The commands that have an agent write or mend a plan."""

import sys
from typing import Any

import click

from planproof.cli.flags import agent_options, json_option, plan_argument
from planproof.cli.ui.output import print_err, print_json, print_out
from planproof.model.limits import GOAL
from planproof.model.options import Options
from planproof.model.planning import PlanningResult
from planproof.model.result import Observer
from planproof.operations.planning import write_plan
from planproof.operations.reconcile import reconcile
from planproof.text.encoding import decode
from planproof.text.secrets import mask
from planproof.views.planning import describe_planning, planning_document, reconciled_document, worst

_model_option = click.option("--model", metavar="M", help="The model that plans.")


class _Progress(Observer):
    def activity(self, task: str | None, text: str) -> None:
        """Print each stage, and at a terminal also what the agent is doing."""
        if task or sys.stderr.isatty():
            print_err(mask(text if task else f"  {text}"))


@click.command()
@click.argument("goal", nargs=-1)
@click.option("--from", "source", type=click.Path(), metavar="FILE", help="What to plan; - reads stdin.")
@click.option("--output", "-o", type=click.Path(), metavar="FILE", help="The new plan. [default: plan.md]")
@agent_options
@_model_option
@json_option
def plan_command(
    goal: tuple[str, ...], source: str | None, output: str | None, as_json: bool, **flags: Any
) -> None:
    """Have an agent study the repository and write a plan. Overwrites nothing, and runs no task.

    \b
    Examples:
      planproof plan "Let a cashier give a discount"
      planproof plan --from notes.md --output docs/plans/discount.md
      gh issue view 12 | planproof plan --from -

    Exits 0 once the plan is written, 1 if no draft passed, 2 if it cannot work, and 3 if a budget is spent.
    """
    request = " ".join(goal)
    if source == "-":  # a character has at most four bytes, so this is enough to see one too many
        request, source = f"{request}\n\n{decode(sys.stdin.buffer.read(4 * (GOAL.most + 1)))}", None
    result = write_plan(request, source, output, Options(**flags), _Progress())
    if as_json:
        print_json(planning_document(result))
    else:
        print_out(describe_planning(result))
    raise click.exceptions.Exit(result.exit_code)


@click.command()
@plan_argument
@agent_options
@_model_option
@click.option("--yes", "-y", is_flag=True, help="Run a merged improve plan's criteria. Approves no rewrite.")
@json_option
def reconcile_command(plan: str | None, yes: bool, as_json: bool, **flags: Any) -> None:
    """Have an agent rewrite the tasks that have failed, are blocked or have drifted, and show what changed.

    Finished tasks stay as they are, and a rewrite that asks for less needs your own approval. Without PLAN,
    it is the plan of the latest run. An improve plan that is merged is verified instead.

    \b
    Examples:
      planproof reconcile
      planproof reconcile plan.md --agent codex

    Exits 0 once that is done or needless, 1 if no draft passed or a criterion fails, 2 if it cannot work,
    and 3 when it waits for a person or a budget is spent.
    """
    results: list[PlanningResult] = []
    for result in reconcile(plan, Options(**flags), _Progress(), yes=yes):
        if not as_json:
            print_out("\n" * bool(results) + describe_planning(result))
        results.append(result)
    if as_json:
        print_json(reconciled_document(results))
    raise click.exceptions.Exit(worst(results).exit_code)
