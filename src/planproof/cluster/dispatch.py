"""The coordinator's side of Temporal: starts a step's workflow, follows it, and withdraws it."""

import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from datetime import timedelta

from temporalio.api.enums.v1 import PendingActivityState
from temporalio.api.workflow.v1 import PendingActivityInfo
from temporalio.client import (
    WorkflowExecutionDescription,
    WorkflowExecutionStatus,
    WorkflowFailureError,
    WorkflowHandle,
)
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import ActivityError, ApplicationError
from temporalio.service import RPCError, RPCStatusCode

from planproof.cluster.connection import Connection
from planproof.cluster.messages import REFUSAL, PerformStep, RollCall, check_version, task_queue
from planproof.model.errors import CancelledError, PlanproofError, StepLostError

SILENCE_SECONDS = 20.0
"""How long a worker may send no heartbeat before it counts as lost."""
FIRST_ROLL_CALL_SECONDS = 20.0
ROLL_CALL_SECONDS = 60.0
"""How long a run that is under way waits with no worker at all."""
WITHDRAWAL_SECONDS = 20.0

_NEVER = threading.Event()


class Dispatcher:
    def __init__(self, connection: Connection, repository: str) -> None:
        self._connection, self._client = connection, connection.client
        self.repository, self._queue = repository, task_queue(repository)
        self._worker_seen_at = time.monotonic()
        """When a worker was last known to be there."""
        self._calling = threading.Lock()

    def roll_call(self, cancelled: threading.Event = _NEVER, seconds: float | None = None) -> None:
        """Check that a worker of our version answers."""
        seconds = seconds or FIRST_ROLL_CALL_SECONDS

        async def ask() -> str:
            return await self._client.execute_workflow(
                RollCall.run,
                id=f"roll-call-{uuid.uuid4().hex}",
                task_queue=self._queue,
                execution_timeout=timedelta(seconds=seconds),
                task_timeout=timedelta(seconds=4),  # a frozen worker may take the call, and must not keep it
            )

        try:
            version = self._connection.call(ask, cancelled)
        except WorkflowFailureError:
            address = self._connection.address
            raise PlanproofError(
                f"No worker for this repository answered at {address} in {seconds:g} s "
                f"(namespace {self._client.namespace}, task queue {self._queue}).",
                f"Start `planproof worker --cluster {address} --remote REMOTE` in a clone of it, "
                "then run the same command again.",
            ) from None
        check_version(version, "a worker")
        self._worker_seen_at = time.monotonic()

    def can_attach(self, id: str, cancelled: threading.Event) -> bool:
        """Whether the step's last workflow is running, or has a report."""
        found = self._connection.call(lambda: self._describe(id), cancelled)
        alive = (WorkflowExecutionStatus.RUNNING, WorkflowExecutionStatus.COMPLETED)
        return found is not None and found.status in alive

    def start(self, id: str, order: bytes, cancelled: threading.Event) -> None:
        self._connection.call(
            lambda: self._client.start_workflow(
                PerformStep.run,
                args=[order, SILENCE_SECONDS],
                id=id,
                task_queue=self._queue,
                id_conflict_policy=WorkflowIDConflictPolicy.TERMINATE_EXISTING,
            ),
            cancelled,
        )

    def follow(self, id: str, activity: Callable[[str], None], cancelled: threading.Event) -> bytes:
        """Wait for the step's report, passing on what its heartbeats say."""
        handle: WorkflowHandle[PerformStep, bytes] = self._client.get_workflow_handle(id, result_type=bytes)
        report, shown = self._connection.submit(handle.result()), ""
        try:
            while True:
                ended = wait([report], timeout=1).done
                if ended and not isinstance(report.exception(), RPCError):
                    return report.result()
                if cancelled.wait(1 if ended else 0):
                    raise CancelledError
                if (line := self._current_activity(id, cancelled)) != shown:
                    activity(shown := line)
                if ended:  # the server was away
                    report = self._connection.submit(handle.result())
        except WorkflowFailureError as failure:
            raise _as_error(failure) from None
        finally:
            report.cancel()

    def _current_activity(self, id: str, cancelled: threading.Event) -> str:
        found = self._connection.call(lambda: self._describe(id), cancelled)
        if found is None:  # the server came back without its data
            raise StepLostError
        if started := _started(found):
            self._worker_seen_at = time.monotonic()
            beats = self._client.data_converter.payload_converter.from_payloads(
                started.heartbeat_details.payloads
            )
            return f"{started.last_worker_identity}: {beats[0] if beats else 'starting'}"
        if time.monotonic() - self._worker_seen_at > FIRST_ROLL_CALL_SECONDS and self._calling.acquire(
            blocking=False
        ):
            try:
                self.roll_call(cancelled, ROLL_CALL_SECONDS)
            finally:
                self._calling.release()
        return "waiting for a worker"

    def withdraw(self, id: str) -> bool:
        """End the step, and wait until its processes are gone. False if the server could not be told."""
        if self._connection.is_down:
            return False
        handle = self._client.get_workflow_handle(id)

        async def cancel() -> None:
            found = await self._describe(id)
            if found and _started(found):
                await handle.cancel()
                with suppress(WorkflowFailureError):
                    await handle.result()

        async def terminate() -> None:
            """End the workflow. A worker that is still at it hears of this with its next heartbeat."""
            try:
                await handle.terminate()
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:  # which is also said of one that has ended
                    raise

        with suppress(PlanproofError):
            self._connection.call(cancel, _NEVER, WITHDRAWAL_SECONDS)
        try:
            self._connection.call(terminate, _NEVER, WITHDRAWAL_SECONDS / 4)
        except PlanproofError:
            return False
        return True

    async def _describe(self, id: str) -> WorkflowExecutionDescription | None:
        try:
            return await self._client.get_workflow_handle(id).describe()
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                return None
            raise


def _started(found: WorkflowExecutionDescription) -> PendingActivityInfo | None:
    waiting = PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED
    return next((each for each in found.raw_description.pending_activities if each.state != waiting), None)


def _as_error(failure: WorkflowFailureError) -> Exception:
    outer = failure.cause
    cause = outer.__cause__ if outer else None
    if isinstance(outer, ActivityError) and isinstance(cause, ApplicationError) and cause.type == REFUSAL:
        return PlanproofError(f"On the worker {outer.identity}: {cause.message}", *cause.details[:1])
    return StepLostError()
