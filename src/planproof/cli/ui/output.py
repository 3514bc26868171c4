"""Prints results on stdout and all else on stderr, and asks questions, which never have a default answer."""

import json
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import click

from planproof.model.display import one_line, printable
from planproof.model.errors import PlanproofError
from planproof.text.secrets import mask

_WORKFLOW_COMMAND = re.compile(r"(?m)^[^\w\n]*?:(?=:)|##(?=\[)")


class StoppedRunError(PlanproofError):
    """A run that had begun cannot go on. Carries its JSON, for a script to see how far it came."""

    def __init__(self, error: PlanproofError, document: Mapping[str, object]) -> None:
        super().__init__(error.cause, error.mend)
        self.document = document


def print_json(document: Mapping[str, object]) -> None:
    click.echo(json.dumps(document, indent=2).replace("##[", "#\\u0023["))  # no workflow command either


def print_out(text: str) -> None:
    click.echo(without_workflow_commands(printable(text)))


def print_err(text: str) -> None:
    click.echo(without_workflow_commands(printable(text)), err=True)


def on_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def without_workflow_commands(text: str) -> str:
    """On GitHub Actions, break with a space what its runner would obey: a leading `::`, or `##[` anywhere."""
    return _WORKFLOW_COMMAND.sub(r"\g<0> ", text) if on_github_actions() else text


def write_file(path: Path, text: str, mode: str = "w") -> None:
    """Write a file that the user has named."""
    try:
        with path.open(mode, encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        mend = "Name a file in a folder that exists and that you may write to."
        raise PlanproofError(f"Cannot write {path}: {error.strerror}.", mend) from None


def print_error(error: PlanproofError) -> None:
    with suppress(OSError):
        print_err(mask(f"Error: {error}"))
        if "--json" in sys.argv[1:]:
            so_far = error.document if isinstance(error, StoppedRunError) else {"schema": 1}
            print_json({**so_far, "error": {"cause": mask(error.cause), "mend": mask(error.mend)}})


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
    # Unbuffered, so that what was typed ahead stays visible to `decided_elsewhere`.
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
