"""Lands work that a person has accepted against the gates."""

from planproof.model.events import Selection
from planproof.model.observer import Observer
from planproof.runner.run import Run
from planproof.runner.session import Session


def land_accepted(run: Run, task: str, observer: Observer) -> None:
    """Resume the run for this task alone, which needs no agent. A live runner does so by itself."""
    if run.live:
        return
    with Session(run.repository, run.rules.plan.path, dry_run=run.rules.dry_run) as session:
        asked_for = session.state.selection
        session.resume(Selection(only=(task,), wrap_up=False))
        session.drive(observer)
        session.resume(Selection(only=asked_for.only))
