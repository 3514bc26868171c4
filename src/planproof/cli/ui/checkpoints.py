"""Shows checkpoints and the end of a run, and asks the user at the terminal what to do next."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from planproof.cli.ui.output import at_terminal, choose, page, print_err, print_out, read_line, wants_colour
from planproof.model.errors import PlanproofError
from planproof.model.plan import Plan
from planproof.model.result import RunResult, Stage, TaskResult
from planproof.operations.plans import closing_report, take_offer
from planproof.runner.run import Run
from planproof.runner.session import Session
from planproof.text.secrets import mask
from planproof.views.plan import approval
from planproof.views.summary import summary
from planproof.views.terminal import checkpoint

MOST_SHOWN = 3
LONGEST_UNPAGED = 20_000


def show_waiting(session: Session, result: RunResult) -> None:
    """Print what would have been shown with each question, when there is no terminal to ask at."""
    if result.question:
        print_err(approval(session.state.rules, result))
    for task in _waiting(result)[:MOST_SHOWN]:
        shown = checkpoint(task, session.repository.patch, colour=False, longest_diff=LONGEST_UNPAGED)
        print_err(f"\n{shown}")


def _waiting(result: RunResult) -> list[TaskResult]:
    return [task for task in result.all_tasks if task.question and task.id in result.selected]


class PassedCheckpoints:
    """Yields what a checkpoint would have shown, whenever a task passes one without stopping."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._stages: dict[str, Stage | None] = {}

    def __call__(self, result: RunResult) -> Iterator[str]:
        state = self._session.state
        if not state.rules.policy.shows_evidence:
            return
        before, self._stages = self._stages, {task.id: task.stage for task in result.tasks}
        for task in result.tasks:
            proven_red = (before.get(task.id), task.stage) == ("red", "implement")
            landed = before.get(task.id) and task.status == "done"
            if proven_red or (landed and state.by_task[task.id].task.checkpoints != "full"):
                colour = sys.stderr.isatty() and wants_colour()
                patches = self._session.repository.patch
                yield checkpoint(task, patches, colour=colour, longest_diff=LONGEST_UNPAGED)


def ask(session: Session, result: RunResult) -> bool:
    """Ask the first open question. Returns True if the run should be driven again."""
    state = session.state
    seen = state.number

    def decided_elsewhere() -> bool:
        """Block until the user types (False), or somebody decides from another terminal (True)."""
        while session.wakeup.wait(sys.stdin.fileno()):
            session.record.catch_up()
            if state.number != seen:
                return True
        return False

    waiting = _waiting(result)
    if state.stopped or not (result.question or waiting):
        return False
    run = Run(session.repository, session.record.journal, session.paths.run)
    try:
        if result.question:
            print_err(approval(state.rules, result))
            if choose(result.question.text, ["approve: run it", "stop: run nothing"], decided_elsewhere) == 0:
                run.approve(None, result.question.token)
        else:
            _ask_about(run, waiting[0], decided_elsewhere)
    except PlanproofError as error:
        print_err(str(error))
        return True
    session.record.catch_up()
    return state.number != seen


def _ask_about(run: Run, task: TaskResult, decided_elsewhere: Callable[[], bool]) -> None:
    assert task.question
    shown = checkpoint(task, run.repository.patch, colour=wants_colour())
    if sys.stdout.isatty():
        page(shown)
    else:
        click.echo(shown, err=True, color=wants_colour())
    choices = [
        "approve: go on",
        "revise: tell the agent what to change",
        "skip: leave this task out",
        "stop: end the run",
    ]
    match choose(f"Task {task.id}: {task.question.text}", choices, decided_elsewhere):
        case 0:
            run.approve(task.id, task.question.token)
        case 1:
            run.decide("revise", task.id, read_line("What should change? ") or "", seen=task.token)
        case 2:
            run.decide("skip", task.id, seen=task.token)
        case 3:
            run.decide("stop")


def print_summary(root: Path, plan: Plan, result: RunResult, *, as_json: bool) -> None:
    """Print the workflow's own report and the summary. With JSON on stdout they go to stderr."""
    write = print_err if as_json else print_out
    closing, offers = closing_report(root, plan, result)
    listed = [f"  {number}. {offer}" for number, offer in enumerate(offers, 1) if not at_terminal()]
    parts = [mask(closing).strip(), "\n".join(["You could now", *listed]) if listed else "", summary(result)]
    write("\n" + "\n\n".join(filter(None, parts)))
    if offers and at_terminal() and (choice := choose("What next?", offers)) is not None:
        write(take_offer(root, plan, choice))
