"""Asks a plan's workflow what it has to add at the end of a run."""

from collections.abc import Sequence
from pathlib import Path

from planproof.model.plan import Plan
from planproof.model.result import RunResult
from planproof.plans.table import format_named


def closing_report(root: Path, plan: Plan, result: RunResult) -> tuple[str, Sequence[str]]:
    """Return the workflow's own report, and the actions that it offers. An unapproved plan has neither."""
    if result.question:
        return "", ()
    workflow = format_named(plan.format)
    return workflow.closing(root, plan, result), workflow.offers(plan, result)


def take_offer(root: Path, plan: Plan, index: int) -> str:
    """Carry out one of the offered actions, and return what to tell the user."""
    return format_named(plan.format).take_offer(root, plan, index)
