"""Hosted mode: the caller is the agent. The ordinary loop, with agent steps handed out and taken back."""

import sys
from contextlib import suppress

from msgspec.structs import replace

from planproof.engine.scheduling.agenda import agenda
from planproof.model.errors import PlanproofError
from planproof.model.events import Finished, Started
from planproof.model.limits import SUBMITTED_REPORT
from planproof.model.options import Options
from planproof.model.plan import Plan
from planproof.model.result import Observer, RunResult
from planproof.model.steps import AskReviewer, Turn
from planproof.runner.driver import StepSink, is_for_host
from planproof.runner.run import NoRunError, Run
from planproof.runner.session import Session
from planproof.steps.performer import AgentStep
from planproof.text.secrets import mask
from planproof.workspace.git.repository import Repository
from planproof.workspace.processes.processes import detach


def next_work(
    repository: Repository, plan: Plan, options: Options, *, yes: bool, observer: Observer
) -> RunResult:
    if options == Options(if_changed=options.if_changed):
        with suppress(NoRunError), Run.find(plan.path, cwd=repository.root) as run:
            options = (
                replace(run.rules.options, if_changed=options.if_changed) if run.rules.hosted else options
            )
    with _session(repository, plan.path, dry_run=options.dry_run) as session:
        session.open(plan, options, yes=yes, hosted=True)
        return _drive_and_hand_out(session, observer)


def plan_in_hand(repository: Repository) -> str | None:
    """The plan of the latest run, if that is hosted and has work left."""
    with suppress(NoRunError), Run.find(cwd=repository.root) as run:
        left = any(task.status in ("pending", "running", "waiting") for task in run.result().tasks)
        if run.rules.hosted and (left or run.result().state != "done" or run.live):
            return str(repository.root / run.rules.plan.path)
    return None


def submit(run: Run, work: str | None, report: str, observer: Observer) -> RunResult:
    """Take back the work, judge it, and hand out what follows."""
    with _session_of(run) as session:
        _take_back(session, work, report, observer)
        if session.state.halted:
            session.resume(session.state.selection)
        return _drive_and_hand_out(session, observer)


def submit_detached(run: Run, work: str | None, report: str) -> RunResult:
    """Take back the work, and leave its judging to a process of its own."""
    if run.live and run.rules.hosted:
        return run.result()
    with _session_of(run) as session:
        taken = _take_back(session, work, report, Observer())
        result = replace(session.result(), state="running")
    if taken:
        arguments = ["submit", "--work", taken, "--plan", run.rules.plan.path]
        detach([sys.executable, "-P", "-m", "planproof", *arguments], run.repository.root)
    return result


def _take_back(session: Session, work: str | None, report: str, observer: Observer) -> str | None:
    """Record the handed-out work as finished, and return its id. Naming it makes this safe to repeat."""
    SUBMITTED_REPORT.check(len(report), "The report", "Submit the work again with a shorter one.")
    if work and not work.startswith(f"{session.state.nonce}-"):
        raise PlanproofError(f"{work} is no work of this run.", "`planproof next` shows the work in hand.")
    handed = _due(session)
    if handed is None or handed.id not in session.state.running or work not in (None, handed.id):
        return None
    sink = StepSink(handed, session.paths.logs, observer)
    sink.record("transcript", mask(report))
    outcome = session.local_performer().take_back(handed, sink, report)
    session.record.append(Finished(handed.id, outcome))
    return handed.id


def _session_of(run: Run) -> Session:
    path = run.rules.plan.path
    if not run.rules.hosted:
        raise PlanproofError("No work has been handed out.", f"Get some with `planproof next {path}`.")
    return _session(run.repository, path, dry_run=run.rules.dry_run)


def _session(repository: Repository, plan_path: str, *, dry_run: bool) -> Session:
    """Open a session. Waits for a detached `submit`, but never for a `run`, which may take all night."""
    try:
        return Session(repository, plan_path, dry_run=dry_run)
    except PlanproofError:
        with Run.find(plan_path, cwd=repository.root) as run:
            if not run.rules.hosted:
                raise
        return Session(repository, plan_path, dry_run=dry_run, queue=True)


def _due(session: Session) -> AgentStep | None:
    """The step that the caller has in hand, or else the first that is due for it."""
    steps = agenda(session.state).steps
    due = [step for step in steps if isinstance(step, Turn | AskReviewer) and is_for_host(step)]
    return min(due, key=lambda step: step.id not in session.state.running, default=None)


def _drive_and_hand_out(session: Session, observer: Observer) -> RunResult:
    result = session.drive(observer)
    step = _due(session)
    if step is None:
        return result
    sink, new = StepSink(step, session.paths.logs, observer), step.id not in session.state.running
    if new:
        session.record.append(Started(step))
        result = session.drive(observer)  # writes the new status back
    work = session.local_performer().hand_out(step, sink)
    if new:
        sink.record("prompt", work.prompt)
    return replace(result, work=work, state="running")
