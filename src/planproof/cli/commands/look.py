"""The commands that show a run in detail."""

import sys
from importlib.util import find_spec
from pathlib import Path

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.output import page, print_err, print_out, wants_colour, write_file
from planproof.model.display import listed
from planproof.model.errors import PlanproofError, install_extra
from planproof.model.result import RunResult, TaskResult
from planproof.runner.run import Run
from planproof.views.terminal import task_log

_IN_HAND = ("running", "waiting", "failed")


@click.command()
@click.argument("task")
@plan_option
def log_command(task: str, plan: str | None) -> None:
    """Show where TASK stands, then each attempt's prompt, transcript, diff and evidence.

    \b
    Examples:
      planproof log T2
      planproof log T2 --plan docs/plan.md > T2.log
    """
    paged = sys.stdout.isatty()
    colour = paged and wants_colour()
    with Run.find(plan) as run:
        result = run.result()
        if result.sync and any(each.id == task and each.status in _IN_HAND for each in result.sync.all_tasks):
            result = result.sync
        text = task_log(_task_with_history(result, task), run.log, run.repository.patch, colour=colour)
    if paged:
        page(text)
    else:
        click.echo(text)


def _task_with_history(result: RunResult, id: str) -> TaskResult:
    """Return the task that holds this one's attempts: the first of those that land in one commit."""
    tasks = {task.id: task for task in result.all_tasks}
    if id not in tasks:
        raise PlanproofError(f"{result.plan} has no task {id}.", f"Its tasks are: {listed(tasks, 20)}.")
    together = (tasks[other] for other in (id, *tasks[id].lands_with) if other in tasks)
    return next((task for task in together if task.history), tasks[id])


@click.command()
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write one self-contained page instead, with the diffs.",
)
@plan_option
def report_command(html: Path | None, plan: str | None) -> None:
    """Write up the run as Markdown, fit for a pull request's body.

    It says why, where to look first and what changed. The gates' detail is folded below that.

    \b
    Examples:
      planproof report > report.md
      planproof report --html report.html
    """
    with Run.find(plan) as run:
        if html is None:
            from planproof.views.markdown import markdown

            click.echo(markdown(run.result(), run.rules.plan, run.repository.patch), nl=False)
            return
        from planproof.views.page import page

        text = page(run.result(), run.repository.patch, latest=run.latest)
    write_file(html, text)
    print_err(f"Wrote {html}")


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="[default: any free port]"
)
@plan_option
def serve_command(port: int, plan: str | None) -> None:
    """Watch the run in a browser, and approve, revise, skip or retry its tasks there.

    Prints an address on 127.0.0.1. The token in it lets whoever has it decide for you.

    \b
    Examples:
      planproof run plan.md --wait    # in one terminal
      planproof serve                 # in another
      planproof serve --port 8700
    """
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise PlanproofError(
            "`planproof serve` needs the `web` extra.",
            f"{install_extra('web')} Or write the page once, with `planproof report --html report.html`.",
        )
    from planproof.web.server import serve

    def announce(url: str) -> None:
        print_out(url)
        print_err("Open that in a browser. Ctrl-C ends the page, and leaves the run alone.")

    with Run.find(plan) as run:
        serve(run, port, announce)
