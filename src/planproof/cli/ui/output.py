"""Prints results on stdout, and everything else on stderr."""

import json
import sys
from collections.abc import Mapping
from contextlib import suppress

import click

from planproof.model.display import printable
from planproof.model.errors import PlanproofError
from planproof.text.secrets import mask


class StoppedRunError(PlanproofError):
    """A run that had begun cannot go on. Carries its JSON, for a script to see how far it came."""

    def __init__(self, error: PlanproofError, document: Mapping[str, object]) -> None:
        super().__init__(error.cause, error.mend)
        self.document = document


def print_json(document: Mapping[str, object]) -> None:
    click.echo(json.dumps(document, indent=2))


def print_out(text: str) -> None:
    click.echo(printable(text))


def print_err(text: str) -> None:
    click.echo(printable(text), err=True)


def print_error(error: PlanproofError) -> None:
    with suppress(OSError):
        print_err(mask(f"Error: {error}"))
        if "--json" in sys.argv[1:]:
            so_far = error.document if isinstance(error, StoppedRunError) else {"schema": 1}
            print_json({**so_far, "error": {"cause": mask(error.cause), "mend": mask(error.mend)}})
