"""Confirms a decision that was recorded, and says what to type next."""

from planproof.cli.ui.output import print_out
from planproof.runner.run import Run
from planproof.views.summary import next_commands


def acknowledge(run: Run, text: str) -> None:
    if run.live:
        print_out(f"{text} The live run has been told.")
    else:
        commands = next_commands(run.result(), latest=run.latest)
        print_out("\n".join([text, "", "Next", *(f"  {command}" for command in commands)]))
