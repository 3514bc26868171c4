"""Has a run's steps performed by workers. Commits are made, and the branch is moved, only here."""

import hashlib
import threading
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from planproof.cluster import messages
from planproof.cluster.dispatch import Dispatcher
from planproof.cluster.messages import Order, RemoteStep, Report
from planproof.cluster.remote import Remote
from planproof.model import steps
from planproof.model.errors import CancelledError, PlanproofError, StepLostError
from planproof.model.rules import Rules
from planproof.model.value import Value
from planproof.steps.performer import Performer
from planproof.workspace.files import write_atomically
from planproof.workspace.processes.processes import Processes

MOST_LOSSES = 3


class Ticket(Value, frozen=True):
    """A file that exists while a step is with the workers, so that the next coordinator knows of it."""

    terms: str = ""
    """Once its workflow has started: a digest of the settings that the step runs under."""
    verifies: str | None = None
    """The unit, for a verification."""


class ClusterPerformer:
    def __init__(
        self, rules: Rules, local: Performer, dispatcher: Dispatcher, remote: Remote, tickets: Path
    ) -> None:
        self._rules, self._tickets = messages.portable(rules), tickets
        self._local, self._dispatcher, self._remote = local, dispatcher, remote
        self._settings = hashlib.sha256(ascii((self._rules.config, rules.plan.digest)).encode()).hexdigest()
        self._lock = threading.Lock()
        self._units: set[str] = set()
        self._followed: set[str] = set()
        self._performed: set[str] = set()
        self._losses: Counter[str] = Counter()

    def perform(self, step: steps.Step, sink: steps.Sink, processes: Processes) -> steps.Outcome:
        if isinstance(step, steps.Rebase | steps.Seal | steps.Land | steps.Wait):
            return self._local.perform(step, sink, processes)
        with self._lock:
            self._followed.add(step.id)
            self._units |= {step.unit} if isinstance(step, steps.UnitStep) else set()
            units = tuple(sorted(self._units))
        try:
            self._send(
                Order(self._dispatcher.repository, self._remote.run, step, self._rules, units), processes
            )
            outcome = self._receive(step, sink, processes)
        except (CancelledError, PlanproofError):
            self._withdraw(step.id)
            raise
        except StepLostError:
            self._count_loss(step)
            raise
        finally:
            self._followed.discard(step.id)
            self._performed.add(step.id)
        self._ticket(step.id).unlink(missing_ok=True)
        return outcome

    def _send(self, order: Order, processes: Processes) -> None:
        step, payload = order.step, messages.pack(order, order.step.id)
        self._remote.offer(messages.commits_of(step), processes)
        attach = self._is_inherited(step) and self._dispatcher.can_attach(step.id, processes.cancelled)
        verifies = step.unit if isinstance(step, steps.Verify) else None
        if not attach:
            write_atomically(self._ticket(step.id), msgspec.json.encode(Ticket()))
            self._dispatcher.start(step.id, payload, processes.cancelled)
        write_atomically(self._ticket(step.id), msgspec.json.encode(Ticket(self._settings, verifies)))

    def _is_inherited(self, step: RemoteStep) -> bool:
        """Whether a workflow of this id would be one that an earlier coordinator was waiting for.

        A turn's id is used once. A baseline's comes again on every resume, and a review's after a limit.
        """
        if step.id in self._performed:
            return False
        if isinstance(step, steps.AskReviewer):
            return self._ticket(step.id).exists()
        return isinstance(step, steps.Turn) or self._read(step.id).terms == self._settings

    def _receive(self, step: RemoteStep, sink: steps.Sink, processes: Processes) -> steps.Outcome:
        data = self._dispatcher.follow(step.id, sink.activity, processes.cancelled)
        try:
            report = messages.unpack(data, Report)
        except PlanproofError:  # it was performed before an upgrade
            raise StepLostError from None
        work = report.outcome.work if isinstance(report.outcome, steps.TurnEnded) else None
        is_new = work and isinstance(step, steps.Turn) and work != step.start
        if work and is_new and not self._remote.take(step.id, work.commit, processes):
            raise StepLostError
        if report.prompt:
            sink.record("prompt", report.prompt)
        if report.transcript:
            sink.record("transcript", report.transcript)
        return report.outcome

    def _count_loss(self, step: RemoteStep) -> None:
        self._ticket(step.id).unlink(missing_ok=True)
        self._losses[step.id] += 1
        if self._losses[step.id] >= MOST_LOSSES:
            what = messages.described(step)
            raise PlanproofError(
                f"A worker was lost {MOST_LOSSES} times during {what}, which may be the cause.",
                "Look at the workers' output and memory, then run the same command again.",
            )

    def retain(self, units: Collection[str], steps: Collection[str]) -> None:
        with self._lock:
            self._units = set(units)
        self._local.retain(units, steps)
        # After a restart a verification is not due until the baseline has been taken again.
        unwanted = [
            id for id in self._unfollowed() if id not in steps and self._read(id).verifies not in units
        ]
        self._withdraw_all(unwanted)

    def close(self, processes: Processes) -> None:
        """Withdraw what is still out, and clear the remote. Steps that may be running keep their refs."""
        self._withdraw_all(self._unfollowed())
        if not self._unfollowed():
            self._remote.sweep(processes)

    def _withdraw_all(self, ids: list[str]) -> None:
        with ThreadPoolExecutor(32) as threads:
            list(threads.map(self._withdraw, ids))

    def _withdraw(self, id: str) -> None:
        if self._ticket(id).exists() and self._dispatcher.withdraw(id):
            self._ticket(id).unlink(missing_ok=True)

    def _unfollowed(self) -> list[str]:
        """The steps that are out, and that nobody follows."""
        return [file.stem for file in self._tickets.glob("*.json") if file.stem not in self._followed]

    def _ticket(self, id: str) -> Path:
        return self._tickets / f"{id}.json"

    def _read(self, id: str) -> Ticket:
        try:
            return msgspec.json.decode(self._ticket(id).read_bytes(), type=Ticket)
        except (OSError, msgspec.DecodeError):
            return Ticket()
