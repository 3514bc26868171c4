"""The commands that have an agent write or mend a plan."""

import sys
from typing import Any

import click

from planproof.cli.flags import agent_options, json_option
from planproof.cli.ui.output import print_err, print_json, print_out
from planproof.model.limits import GOAL
from planproof.model.options import Options
from planproof.model.result import Observer
from planproof.operations.planning import write_plan
from planproof.text.encoding import decode
from planproof.text.secrets import mask
from planproof.views.planning import describe_planning, planning_document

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
