"""The entry point: finds the command, and turns errors and signals into exit codes."""

import io
import signal
import sys
from importlib import import_module
from typing import Any, NoReturn, TextIO

import click

from planproof import __version__
from planproof.model.errors import PlanproofError

# Named here so that help needs to import none of them.
COMMANDS = {
    "Write a plan": {
        "plan": "Have an agent write a plan for a goal.",
        "reconcile": "Have an agent rewrite the tasks that cannot go on.",
    },
    "Run a plan": {
        "run": "Run or resume a plan.",
        "show": "Show what was understood of a plan.",
        "status": "Show where the run stands, and what to type next.",
        "verify": "Run the gates alone, on any change.",
    },
    "Deliver": {
        "sync": "Move the run onto its base as that is now, and prove it again.",
        "pr": "Push the branch and open its pull request, or take its feedback.",
    },
    "Decide": {
        "approve": "Approve the plan, a checkpoint or a flag.",
        "revise": "Send a task back to the agent with your words.",
        "retry": "Start a task over.",
        "skip": "Leave a task out.",
        "accept": "Land a failed task's last attempt, as overridden.",
        "stop": "End a live run. It can be resumed.",
    },
    "Look closer": {
        "log": "Show a task's prompts, transcripts, diffs and evidence.",
        "report": "Write up the run as Markdown or as a page.",
        "serve": "Watch and steer the run in a browser.",
    },
    "Work from inside an agent": {
        "next": "Hand out the next piece of work.",
        "submit": "Judge the work that was handed out.",
        "mcp": "Offer next and submit as MCP tools.",
    },
    "Set up": {
        "demo": "See a run, with a scripted agent and no key.",
        "init": "Write a config and a starter plan.",
        "doctor": "Check that a run can work here.",
        "clean": "Remove the worktrees that runs have left.",
        "worker": "Perform the steps of runs on a cluster.",
    },
}
# The commands of "Run a plan" have a module each, so that `status` need not load what `run` does.
_SHARED = {
    "Write a plan": "planning",
    "Decide": "decide",
    "Look closer": "look",
    "Work from inside an agent": "hosted",
    "Set up": "set_up",
}
_MODULES = {name: _SHARED.get(heading, name) for heading, section in COMMANDS.items() for name in section}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"planproof.cli.commands.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        command.name = cmd_name
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            meant = (
                f"run {args[0]}" if "." in args[0] else next(iter(get_close_matches(args[0], _MODULES)), None)
            )
            ctx.fail(
                f"No such command {args[0]!r}." + (f" Did you mean `planproof {meant}`?" if meant else "")
            )
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, commands in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:<8}", text) for name, text in commands.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="planproof %(version)s")
def planproof() -> None:
    """Carry out an implementation plan with a coding agent, and prove each task before it lands.

    \b
    Examples:
      planproof demo
      planproof plan "Let a cashier give a discount"
      planproof run plan.md
    """


class _Signalled(BaseException):
    """Its argument is the signal's number."""


def _on_signal(number: int, _frame: object) -> NoReturn:
    raise _Signalled(number)


class _Output(io.FileIO):
    """Drops what nobody reads any more, so that `| head` neither stops a run nor changes its exit code."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except (BrokenPipeError, ConnectionResetError):
            return len(data)


def _outliving_its_reader(stream: TextIO) -> TextIO:
    if stream is None or stream.isatty():
        return stream
    buffer = io.BufferedWriter(_Output(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=True)


def main() -> NoReturn:
    sys.stdout, sys.stderr = _outliving_its_reader(sys.stdout), _outliving_its_reader(sys.stderr)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup is respected
            signal.signal(number, _on_signal)
    try:
        planproof.main(prog_name="planproof")
    except _Signalled as signalled:
        try:
            click.echo("\nInterrupted. Nothing is lost: run the same command again to go on.", err=True)
        finally:  # the terminal may be gone
            sys.exit(128 + signalled.args[0])
    except PlanproofError as error:
        _exit_with_error(error)
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        mend = "Free some disk space" if error.errno in (28, 69, 122) else "Mend that"
        _exit_with_error(
            PlanproofError(f"{error.strerror or error}{place}.", f"{mend}, then run the same command again.")
        )
    except Exception as error:
        _exit_with_error(PlanproofError(f"Planproof met a bug of its own: {error!r}", _bug_report()))
    sys.exit(0)


def _exit_with_error(error: PlanproofError) -> NoReturn:
    from planproof.cli.ui.output import print_error

    print_error(error)
    sys.exit(2)


def _bug_report() -> str:
    import tempfile
    import traceback

    from planproof.text.secrets import mask

    try:
        with tempfile.NamedTemporaryFile("w", prefix="planproof-bug-", suffix=".log", delete=False) as file:
            file.write(f"planproof {__version__}, Python {sys.version}\n{mask(traceback.format_exc())}")
    except OSError:
        return "No work is lost."
    return f"No work is lost. Please report it, with {file.name}"
