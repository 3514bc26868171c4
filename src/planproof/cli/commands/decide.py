"""The commands that record a person's decision."""

import shlex

import click

from planproof.cli.flags import plan_option
from planproof.cli.ui.output import print_out
from planproof.cli.ui.progress import progress
from planproof.model.events import Decision
from planproof.runner.run import Run
from planproof.views.consequences import consequences
from planproof.views.summary import next_commands, summary


@click.command()
@click.argument("task", required=False)
@plan_option
def approve_command(task: str | None, plan: str | None) -> None:
    """Approve what is waiting: the plan, a checkpoint or a flag.

    TASK is needed only when several wait. An approval holds for exactly what was shown.

    \b
    Example:
      planproof approve T2
    """
    with Run.to_decide(plan) as run:
        approved = run.approve(task)
        _acknowledge(run, f"Approved task {approved}." if approved else f"Approved {run.rules.plan.path}.")


@click.command()
@click.argument("task")
@click.option("--message", "-m", required=True, metavar="TEXT", help="What should change.")
@plan_option
def revise_command(task: str, message: str, plan: str | None) -> None:
    """Send a task back to the agent, with its work in place and its attempts renewed.

    If the task has landed, its commit stays, and the next run makes a further one through the same gates.

    \b
    Example:
      planproof revise T2 -m "Round half to even."
    """
    with Run.to_decide(plan) as run:
        run.decide("revise", task, message)
        _acknowledge(run, f"Task {task} goes back to the agent.")


@click.command()
@click.argument("task")
@plan_option
def retry_command(task: str, plan: str | None) -> None:
    """Start a task over, in a new conversation. Its earlier attempts stay under refs/planproof/.

    \b
    Example:
      planproof retry T2
    """
    with Run.to_decide(plan) as run:
        _give_up(run, "retry", task, f"Task {task} starts over.")


@click.command()
@click.argument("task")
@plan_option
def skip_command(task: str, plan: str | None) -> None:
    """Leave a task out. Tasks that state a dependency on it are blocked; `retry` brings it back.

    \b
    Example:
      planproof skip T2
    """
    with Run.to_decide(plan) as run:
        _give_up(run, "skip", task, f"Skipped task {task}.")


@click.command()
@click.argument("task")
@click.option("--message", "-m", required=True, metavar="REASON", help="Why it may land all the same.")
@plan_option
def accept_command(task: str, message: str, plan: str | None) -> None:
    """Land a failed task's last attempt, against the gates.

    The commit, the status and every report say that a person overrode them, and why. Commit hooks
    still apply.

    \b
    Example:
      planproof accept T2 -m "The scope in the plan was too narrow."
    """
    from planproof.runner.session import Session

    with Run.to_decide(plan) as run:
        run.decide("accept", task, message)
        if run.live or run.result().sync:
            _acknowledge(run, f"Accepted task {task}.")
            return
        session = Session(run.repository, run.rules.plan.path, dry_run=run.rules.dry_run)
        with session, progress() as observer:
            session.land_accepted(task, observer)
        result = run.result()
        print_out(summary(result, latest=run.latest))
    landed = any(each.id == task and each.status == "done" for each in result.all_tasks)
    raise click.exceptions.Exit(0 if landed else 1)


@click.command()
@plan_option
def stop_command(plan: str | None) -> None:
    """End a live run, keeping its work. `planproof run` goes on from there.

    \b
    Example:
      planproof stop
    """
    with Run.to_decide(plan) as run:
        live = run.live
        run.decide("stop")
        print_out("The run has been told to stop." if live else "Stopped. No run was live.")
        verb = "sync" if run.result().onto or run.result().sync else "run"
        print_out(f"Go on with `planproof {verb} {shlex.quote(run.rules.plan.path)}`.")


def _give_up(run: Run, decision: Decision, task: str, text: str) -> None:
    """Record a decision that gives up work, and say what it has cost."""
    costs = list(consequences(run.result(), run.foresee(decision, task), task))
    run.decide(decision, task)
    _acknowledge(run, " ".join([text, *costs]))


def _acknowledge(run: Run, text: str) -> None:
    if run.live:
        print_out(f"{text} The live run has been told.")
    else:
        commands = next_commands(run.result(), latest=run.latest)
        print_out("\n".join([text, "", "Next", *(f"  {command}" for command in commands)]))
