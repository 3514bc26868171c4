"""What a command that has driven a run prints at its end."""

from pathlib import Path

from planproof.cli.output import say, tell
from planproof.cli.prompts import at_terminal, choose
from planproof.model.plan import Plan
from planproof.model.result import RunResult
from planproof.model.secrets import mask
from planproof.plans.table import format_named
from planproof.views.summary import summary


def close(root: Path, plan: Plan, result: RunResult, *, as_json: bool) -> None:
    """The summary, and the workflow's own report. With JSON on stdout they go to stderr."""
    write, workflow = tell if as_json else say, format_named(plan.format)
    closing = "" if result.question else workflow.closing(root, plan, result)
    write("\n" + "\n\n".join(filter(None, [mask(closing).strip(), summary(result)])))
    offers = () if result.question else workflow.offers(plan, result)
    if offers and at_terminal():
        if (choice := choose("What next?", offers)) is not None:
            write(workflow.take_offer(root, plan, choice))
    elif offers:
        write("\n".join(["", "You could now:", *(f"  {n}. {offer}" for n, offer in enumerate(offers, 1))]))
