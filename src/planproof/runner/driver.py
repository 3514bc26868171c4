"""Has the due steps performed and appends their outcomes, until none is due."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from planproof.engine.scheduling import unit_steps
from planproof.engine.scheduling.agenda import Agenda, agenda
from planproof.journal.logs import Logs
from planproof.model.display import one_line
from planproof.model.errors import CancelledError, PlanproofError, StepLostError
from planproof.model.events import Dropped, Finished, Started
from planproof.model.result import Observer
from planproof.model.steps import AskReviewer, BaseStep, Land, Outcome, Step, Turn, UnitStep, Wait, Waited
from planproof.runner.run import Record
from planproof.runner.wakeup import Wakeup
from planproof.steps.performer import Performer
from planproof.text.secrets import mask
from planproof.workspace.pool.worktree import WorktreeLostError
from planproof.workspace.processes.processes import Processes

MOST_LOST_WORKTREES = 2
"""How often one step may lose its worktree. Beyond that, the step itself probably deletes it."""


@dataclass(frozen=True)
class StepSink:
    step: BaseStep
    logs: Logs
    observer: Observer

    def activity(self, text: str) -> None:
        line = one_line(mask(text))
        self.logs.set_activity(self.step.id, line)
        self.observer.activity(self.step.unit if isinstance(self.step, UnitStep) else None, line)

    def record(self, log: Literal["prompt", "transcript"], text: str) -> None:
        self.logs.append(self.step.id, log, text)

    def hide(self, secrets: Sequence[str]) -> None:
        self.logs.hide(self.step.id, secrets)


def is_for_host(step: Step) -> bool:
    """Whether the step is for the caller in hosted mode: it needs an agent, and names none."""
    if isinstance(step, Turn):
        return step.agent is None and not step.task.run
    return isinstance(step, AskReviewer) and step.agent is None


@dataclass
class Driver:
    record: Record
    performer: Performer
    processes: Processes
    wakeup: Wakeup
    logs: Logs
    observer: Observer
    changed: Callable[[Agenda], None]
    """Called whenever the state has changed, before anything is done about it."""

    def __post_init__(self) -> None:
        self._running: dict[str, tuple[threading.Thread, Processes]] = {}
        self._ended: deque[tuple[str, Outcome | BaseException]] = deque()
        self._retained: set[str] | None = None
        self._lost: Counter[str] = Counter()

    def drive(self, *, linger: Callable[[Agenda], bool] = lambda due: False) -> Agenda:
        """Perform steps until none is left, unless `linger` says to wait for a decision."""
        seen = None
        try:
            while True:
                self.record.catch_up()
                if seen != self.record.state.number:
                    seen, due = self.record.state.number, agenda(self.record.state)
                    self.changed(due)
                    self._retain(due)
                if self._dispatch(due) or self._collect():
                    continue
                if not self._running and not linger(due):
                    self._retained = None
                    self._retain(due)
                    return due
                self.wakeup.wait()
        finally:
            self._cancel_all()

    def _dispatch(self, due: Agenda) -> bool:
        """Cancel what is no longer due, and start what is. True if that has changed the state."""
        steps = {step.id: step for step in due.steps if not is_for_host(step)}
        for id, (_, processes) in self._running.items():
            if id not in steps:
                processes.cancel()
        step = next((step for step in steps.values() if self._may_start(step)), None)
        if step is None:
            return False
        self.record.append(Started(step))
        processes = self.processes.scope()
        if not self.record.state.running[step.id].current:  # a decision came in just now
            self.record.append(Dropped(step.id))
        elif isinstance(step, Land):  # at once, so that nothing is started on a tip that is about to move
            self.record.append(Finished(step.id, self._perform(step, processes)))
        else:
            thread = threading.Thread(target=self._work, args=(step, processes), daemon=True)
            self._running[step.id] = thread, processes
            thread.start()
        return True

    def _may_start(self, step: Step) -> bool:
        if not isinstance(step, Turn):
            return step.id not in self._running
        # A turn that is being cancelled still holds the unit's worktree.
        others = (self.record.state.running[id].step for id in self._running)
        return not any(isinstance(other, Turn) and other.unit == step.unit for other in others)

    def _perform(self, step: Step, processes: Processes) -> Outcome:
        if isinstance(step, Wait):
            if processes.cancelled.wait(step.until - time.time()):
                raise CancelledError
            return Waited()
        return self.performer.perform(step, StepSink(step, self.logs, self.observer), processes)

    def _work(self, step: Step, processes: Processes) -> None:
        ending: Outcome | BaseException
        try:
            ending = self._perform(step, processes)
        except BaseException as error:  # raised again in the driver's own thread
            ending = error
        self.logs.clear_activity(step.id)
        self._ended.append((step.id, ending))
        self.wakeup.wake()

    def _collect(self) -> bool:
        if not self._ended:
            return False
        id, ending = self._ended.popleft()
        thread, processes = self._running.pop(id)
        thread.join()
        if not isinstance(ending, BaseException):
            self.record.append(Finished(id, ending))
        elif isinstance(ending, CancelledError | StepLostError) or processes.cancelled.is_set():
            self.record.append(Dropped(id))
        elif isinstance(ending, WorktreeLostError) and self._lost[id] < MOST_LOST_WORKTREES:
            self._lost[id] += 1
            self.record.append(Dropped(id))
        else:
            raise ending
        return True

    def _retain(self, due: Agenda) -> None:
        active = [(state, unit) for state in self.record.states for unit in state.active]
        units = {unit.id for _, unit in active}
        if self._retained is None or self._retained - units:
            # An interrupted turn waits for the baseline to run again, and needs its receipts after that.
            turns = (
                (unit_steps.turn if unit.progress.work.next_turn else unit_steps.examine)(state, unit, None)
                for state, unit in active
                if unit.progress.is_with_an_agent
            )
            running = (id for state in self.record.states for id in state.running)
            self.performer.retain(units, {*(step.id for step in (*due.steps, *turns)), *running})
        self._retained = units

    def _cancel_all(self) -> None:
        """On an error or a signal: end every child, and still record what did finish."""
        for _, processes in self._running.values():
            processes.cancel()
        for thread, _ in self._running.values():
            thread.join()
        while self._ended:
            with suppress(PlanproofError, OSError):
                self._collect()
        self._running.clear()
        self._ended.clear()
