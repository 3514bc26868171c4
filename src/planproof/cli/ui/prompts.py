"""Asks questions with numbered choices at a terminal. There is never a default answer."""

import os
import sys
from collections.abc import Callable, Sequence

import click

from planproof.cli.ui.output import print_err
from planproof.model.display import one_line


def at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def wants_colour() -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def read_line(prompt: str, decided_elsewhere: Callable[[], bool] = lambda: False) -> str | None:
    """Return a typed line, or None if input has ended or the question was decided elsewhere."""
    click.echo(prompt, nl=False, err=True)
    if decided_elsewhere():
        print_err("")
        return None
    # Unbuffered, so that what was typed ahead stays visible to `overtaken`.
    line = os.read(sys.stdin.fileno(), 65536)
    return line.decode(errors="replace").strip() if line else None


def choose(
    question: str, choices: Sequence[str], decided_elsewhere: Callable[[], bool] = lambda: False
) -> int | None:
    """Return the index of the choice that the user gives by its number or first word, or None."""
    print_err(f"\n{question}")
    for number, choice in enumerate(choices, 1):
        print_err(f"  {number}. {one_line(choice)}")
    while (answer := read_line(f"Choose 1-{len(choices)}: ", decided_elsewhere)) is not None:
        for index, choice in enumerate(choices):
            if answer.lower() in (str(index + 1), choice.split()[0].rstrip(":").lower()):
                return index
    return None


def page(text: str) -> None:
    os.environ.setdefault("LESS", "FRX")  # as git does: colour, and no pager for one screenful
    click.echo_via_pager(text, color=wants_colour())
