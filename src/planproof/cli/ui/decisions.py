"""What the commands that record a decision have in common."""

from planproof.cli.ui.output import say
from planproof.runner.run import Run
from planproof.views.summary import next_commands


def acknowledge(run: Run, text: str) -> None:
    if run.live:
        say(f"{text} The live run has been told.")
    else:
        commands = next_commands(run.result(), latest=run.latest)
        say("\n".join([text, "", "Next", *(f"  {command}" for command in commands)]))
