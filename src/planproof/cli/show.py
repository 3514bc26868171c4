"""`planproof show`: the plan's linter."""

import json
from pathlib import Path

import click

from planproof.plans.load import load_plan, only_plan
from planproof.views.plan import describe_plan, plan_document
from planproof.workspace.repository import Repository


@click.command("show")
@click.argument("plan", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
@click.option(
    "--memory-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where pytest-optimizer keeps its files.",
)
def command(plan: str | None, as_json: bool, memory_dir: Path | None) -> None:
    """Show what was understood of a plan. Runs and changes nothing.

    PLAN is a file, a plans folder or a plan's number. Without it, the plan is looked for.
    """
    cwd = Path.cwd()
    repository = Repository.around(cwd)
    root = repository.root if repository else cwd
    memory_dir = memory_dir and cwd / memory_dir
    found = (
        load_plan(root, plan, cwd=cwd, memory_dir=memory_dir)
        if plan
        else only_plan(root, memory_dir=memory_dir)
    )
    click.echo(json.dumps(plan_document(found), indent=2) if as_json else describe_plan(found))
