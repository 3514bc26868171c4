"""planproof doctor"""

import sys
from pathlib import Path
from textwrap import indent

import click

from planproof.cli.ui.output import say, tell
from planproof.operations.doctor import examine
from planproof.text.display import counted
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
        say(mask(f"{found.level:<9}{found.topic:<10}{body}"))
    if problems:
        say(f"\n{counted(problems, 'problem')} would stop a run. After mending: planproof doctor")
        sys.exit(2)
    say("\nNothing here stops a run. Next: planproof run")


def _show_activity(text: str) -> None:
    if sys.stderr.isatty():
        tell(f"{_MARGIN}{text} …")
