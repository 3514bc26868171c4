"""What a command that has driven a run prints at its end."""

from pathlib import Path

from planproof.cli.ui.output import at_terminal, choose, print_err, print_out
from planproof.model.plan import Plan
from planproof.model.result import RunResult
from planproof.operations.plans import closing_report, take_offer
from planproof.text.secrets import mask
from planproof.views.summary import summary


def print_summary(root: Path, plan: Plan, result: RunResult, *, as_json: bool) -> None:
    """Print the workflow's own report and the summary. With JSON on stdout they go to stderr."""
    write = print_err if as_json else print_out
    closing, offers = closing_report(root, plan, result)
    listed = [f"  {number}. {offer}" for number, offer in enumerate(offers, 1) if not at_terminal()]
    parts = [mask(closing).strip(), "\n".join(["You could now", *listed]) if listed else "", summary(result)]
    write("\n" + "\n\n".join(filter(None, parts)))
    if offers and at_terminal() and (choice := choose("What next?", offers)) is not None:
        write(take_offer(root, plan, choice))
