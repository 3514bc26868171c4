"""The `planproof demo` command."""

import shlex
import tempfile
from pathlib import Path

import click

from planproof.cli.ui.output import print_out
from planproof.cli.ui.progress import progress
from planproof.model.display import one_line
from planproof.model.result import RunResult
from planproof.operations.demo.shop import commit_log, make_shop, run_shop
from planproof.views.summary import summary


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
def command(folder: Path | None) -> None:
    """See a run, with no key and no network.

    Makes a small repository in FOLDER, or in a temporary one, and runs a plan on it. The engine and the gates
    are the real ones; the agent is a script.

    \b
    Example:
      planproof demo
    """
    repository = make_shop(folder.resolve() if folder else Path(tempfile.mkdtemp(prefix="planproof-demo-")))
    print_out("This demo's agent is scripted: no model is called. Everything else is real.")
    print_out("Watch task T1, where the agent claims a success that it does not have.\n")
    with progress() as observer:
        result = run_shop(repository, observer)
    if result.exit_code:
        print_out(f"\n{summary(result)}")
    else:
        log = commit_log(repository, result.branch)
        print_out(
            "\n".join([*_false_claims(result), "", f"One verified commit a task, on {result.branch}:", log])
        )
    print_out(f"""
Look around
  cd {shlex.quote(str(repository.root))}
  planproof log T1         # each attempt, with its evidence
  planproof report         # what was proven, and what was not

Then, in a repository of your own
  planproof init           # a config and a starter plan
  planproof run plan.md""")
    raise click.exceptions.Exit(result.exit_code)


def _false_claims(result: RunResult) -> list[str]:
    lines = []
    for task in result.tasks:
        for attempt in (attempt for attempt in task.history if attempt.rejected):
            claim = one_line(attempt.report.strip().rpartition("\n")[2])
            lines += ["", f'On {task.id} the agent said: "{claim}"', f"Planproof found: {attempt.rejected}"]
    return lines
