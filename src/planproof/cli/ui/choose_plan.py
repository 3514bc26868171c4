"""Lets the user choose among several plans."""

import shlex
from pathlib import Path

import click

from planproof.cli.ui.output import at_terminal, choose, print_err, print_json
from planproof.model.options import Options
from planproof.model.plan import Plan
from planproof.operations.plans import find_plans


def chosen_plans(
    root: Path, argument: str | None, options: Options, *, verb: str, as_json: bool
) -> list[Plan]:
    """Return the plans to work on. If one must be chosen, ask at a terminal, or else list them and exit 3."""
    plans, cause = find_plans(root, argument, options)
    if cause is None:
        return plans
    if at_terminal():
        index = choose(f"{cause} Which one?", [f"{plan.path}  {plan.title}" for plan in plans])
        if index is not None:
            return [plans[index]]
    print_err(
        "\n".join([f"{cause} Name one:", *(f"  planproof {verb} {shlex.quote(plan.path)}" for plan in plans)])
    )
    if as_json:
        print_json({"schema": 1, "state": "paused", "reason": cause, "plans": [plan.path for plan in plans]})
    raise click.exceptions.Exit(3)
