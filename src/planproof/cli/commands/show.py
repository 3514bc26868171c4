"""The `planproof show` command."""

from pathlib import Path

import click

from planproof.cli.ui.choose_plan import chosen_plans
from planproof.cli.ui.output import print_json, print_out
from planproof.model.options import Options
from planproof.operations.plans import checked
from planproof.runner.paths import project_root
from planproof.views.plan import describe_plan, plan_document


@click.command()
@click.argument("plan", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
@click.option("--memory-dir", metavar="DIR", help="Where pytest-optimizer keeps its files.")
def show_command(plan: str | None, as_json: bool, memory_dir: str | None) -> None:
    """Show what was understood of a plan. Runs and changes nothing.

    PLAN is a file, a plans folder or a plan's number. Without it, the plan is looked for.

    \b
    Examples:
      planproof show plan.md
      planproof show 003 --json
    """
    root = project_root(Path.cwd())
    (found,) = chosen_plans(root, plan, Options(memory_dir=memory_dir), verb="show", as_json=as_json)
    found = checked(root, found)
    if as_json:
        print_json(plan_document(found))
    else:
        print_out(describe_plan(found))
