"""The `planproof doctor` command."""

import sys
from pathlib import Path
from textwrap import indent

import click

from planproof.cli.ui.output import print_err, print_out
from planproof.model.display import counted
from planproof.operations.doctor import examine
from planproof.text.secrets import mask

_MARGIN = " " * 19


@click.command()
def command() -> None:
    """Check that a run can work here, and say how to mend what cannot.

    Looks at git, the config, the agents and the sandbox, then runs the project's set-up, checks and
    suite in a real worktree. No model is called. Exits 2 if anything would stop a run.

    \b
    Example:
      planproof doctor
    """
    problems = 0
    for found in examine(Path.cwd(), _show_activity):
        problems += found.level == "problem"
        body = indent(f"{found.text}\n{found.mend}".strip(), _MARGIN).lstrip()
        print_out(mask(f"{found.level:<9}{found.topic:<10}{body}"))
    if problems:
        print_out(f"\n{counted(problems, 'problem')} would stop a run. After mending: planproof doctor")
        sys.exit(2)
    print_out("\nNothing here stops a run. Next: planproof run")


def _show_activity(text: str) -> None:
    if sys.stderr.isatty():
        print_err(f"{_MARGIN}{text} …")
