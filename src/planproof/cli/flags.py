"""The flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from planproof.model.options import IfChanged, Options
from planproof.model.policy import Batch, Checkpoints, Landing, ReviewMode

Command = TypeVar("Command", bound=Callable[..., Any])

plan_argument = click.argument("plan", required=False, type=click.Path())
plan_option = click.option("--plan", type=click.Path(), help="The run of this plan, rather than the latest.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document on stdout.")


def agent_options(command: Command) -> Command:
    names = "claude, codex, gemini, opencode, pi or acp. [default: from PATH]"
    program = "Any program as the agent, with the prompt on stdin."
    command = click.option("--agent-cmd", metavar="CMD", help=program)(command)
    return click.option("--agent", metavar="NAME", help=names)(command)


_RULES = (
    click.option("--yes", "-y", is_flag=True, help="Approve the plan. Never a checkpoint or a flag."),
    agent_options,
    click.option("--reviewer", metavar="NAME", help="Another agent to review. [default: the same]"),
    click.option("--review", type=click.Choice(get_args(ReviewMode)), help="Who reads each change."),
    click.option("--checkpoints", type=click.Choice(get_args(Checkpoints)), help="Where to stop for you."),
    click.option(
        "--land", type=click.Choice(get_args(Landing)), help="On the run's own branch, or on yours."
    ),
    click.option("--attempts", type=click.IntRange(min=1), metavar="N", help="Tries for each task."),
    click.option("--only", metavar="ID", multiple=True, help="Just this task. May repeat."),
    click.option("--from", "start", metavar="ID", help="This task and those after it; or an index from 0."),
    click.option("--all", is_flag=True, help="Every task, where the workflow does one at a time."),
    click.option("--one", is_flag=True, help="Just the next task."),
    click.option(
        "--batch", type=click.Choice(get_args(Batch)), help="One commit for each task, or each phase."
    ),
    click.option("--selfcheck", is_flag=True, help="After green, have the agent question its own work."),
    click.option("--examine", is_flag=True, help="Have a second agent test each task, not seeing the code."),
    click.option("--timing", is_flag=True, help="Time the suite before and after."),
    click.option("--dry-run", is_flag=True, help="Do and verify the work, and land nothing."),
    click.option("--accept-baseline", is_flag=True, help="Go on although most tests fail at the base."),
    click.option(
        "--if-changed",
        type=click.Choice(get_args(IfChanged)),
        help="For finished tasks that may have become other tasks.",
    ),
    click.option(
        "--memory-dir", type=click.Path(file_okay=False), help="Where pytest-optimizer keeps its plan."
    ),
)
_RUNNER = (
    click.option("--model", metavar="M", help="The model that implements."),
    click.option("--jobs", "-j", type=click.IntRange(min=1), metavar="N", help="Tasks at a time."),
    click.option("--ahead", is_flag=True, help="Start the next task while the last one is being proven."),
    click.option("--wait", is_flag=True, help="Stay for decisions from another terminal or the page."),
    click.option(
        "--cluster", metavar="ADDRESS", help="Send the work to workers, through this Temporal server."
    ),
    click.option(
        "--remote", metavar="REMOTE", help="With --cluster: the git remote that code travels through."
    ),
    click.option("--allow-plaintext", is_flag=True, help="With --cluster: do without TLS beyond loopback."),
)


def rule_options(command: Command) -> Command:
    for option in reversed(_RULES):
        command = option(command)
    return command


def run_options(command: Command) -> Command:
    for option in reversed(_RUNNER):
        command = option(command)
    return rule_options(command)


def options_from(flags: dict[str, Any]) -> Options:
    if flags["memory_dir"]:
        flags = flags | {"memory_dir": str(Path(flags["memory_dir"]).resolve())}
    return Options(**flags)
