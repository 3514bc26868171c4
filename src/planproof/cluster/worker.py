"""The worker's side of Temporal: takes orders, sends heartbeats, and ends a step that is cancelled."""

import asyncio
import os
import platform
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

from temporalio import activity
from temporalio.exceptions import ApplicationError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from planproof.cluster.clone import Clone, WorkerSink
from planproof.cluster.connection import Connection
from planproof.cluster.messages import (
    ACTIVITY,
    REFUSAL,
    Order,
    PerformStep,
    RollCall,
    described,
    pack,
    task_queue,
    unpack,
)
from planproof.model.errors import CancelledError, PlanproofError
from planproof.text.secrets import mask
from planproof.workspace.processes.processes import Processes

TIDY_SECONDS = 30
SHUTDOWN_SECONDS = 20
_BEAT = timedelta(seconds=1)


class Service:
    def __init__(self, connection: Connection, clone: Clone, slots: int, say: Callable[[str], None]) -> None:
        self._connection, self._clone, self._slots, self._say = connection, clone, slots, say
        self._name = f"{os.getpid()}@{platform.node()}"
        self._threads = ThreadPoolExecutor(slots)
        self._running: dict[str, tuple[Processes, asyncio.Future[bytes]]] = {}

    def serve(self) -> None:
        """Until an exception, such as a signal's, reaches this thread. Its steps then move elsewhere."""
        worker = self._connection.submit(self._worker()).result()
        polling = self._connection.submit(worker.run())
        try:
            self._tidy()
            self._say(f"Worker {self._name} is ready on the task queue {worker.task_queue}.")
            while not wait([polling], timeout=TIDY_SECONDS).done:
                self._tidy()
            raise PlanproofError(
                mask(f"The Temporal server at {self._connection.address} turned this worker away: ")
                + mask(str(polling.exception())),
                "Check the namespace and its permissions, then start the worker again.",
            )
        finally:
            wait([self._connection.submit(worker.shutdown())], timeout=SHUTDOWN_SECONDS)
            for processes, _ in list(self._running.values()):
                processes.cancel()
            self._threads.shutdown()

    async def _worker(self) -> Worker:
        return Worker(
            self._connection.client,
            task_queue=task_queue(self._clone.identity),
            identity=self._name,
            workflows=[PerformStep, RollCall],
            workflow_runner=UnsandboxedWorkflowRunner(),
            max_cached_workflows=0,  # a cached workflow would wait for this worker even when it is dead
            activities=[self._perform],
            max_concurrent_activities=self._slots,
            disable_eager_activity_execution=True,
            max_heartbeat_throttle_interval=_BEAT,  # a cancellation arrives in answer to a heartbeat
        )

    def _tidy(self) -> None:
        try:
            self._clone.tidy()
        except (PlanproofError, OSError) as error:
            self._say(f"Tidying up has to wait: {error}")

    @activity.defn(name=ACTIVITY)
    async def _perform(self, data: bytes) -> bytes:
        try:
            return await self._work_with_heartbeats(unpack(data, Order))
        except CancelledError:
            raise asyncio.CancelledError from None
        except PlanproofError as error:
            cause, mend = error.cause, error.mend
        except OSError as error:
            cause, mend = str(error), "Mend that, then run the same command again."
        except Exception as error:
            cause, mend = f"Planproof met a bug of its own: {error!r}", "No work is lost. Please report it."
        self._say(mask(f"Refused: {cause}"))
        raise ApplicationError(mask(cause), mask(mend), type=REFUSAL, non_retryable=True)

    async def _work_with_heartbeats(self, order: Order) -> bytes:
        id, sink, processes = order.step.id, WorkerSink(), self._clone.processes(order.run)
        # We were given up for lost, and now get the same step again: the first try still holds its worktree.
        while earlier := self._running.get(id):
            earlier[0].cancel()
            activity.heartbeat(sink.line)
            await asyncio.wait([earlier[1]], timeout=_BEAT.total_seconds())
        work = asyncio.wrap_future(self._threads.submit(self._work, order, sink, processes))
        self._running[id] = processes, work
        work.add_done_callback(lambda _: self._running.pop(id))
        while not work.done():
            activity.heartbeat(sink.line)
            try:
                await asyncio.wait([work], timeout=_BEAT.total_seconds())
            except asyncio.CancelledError:  # answered only once the step's processes are gone
                processes.cancel()
        return work.result()

    def _work(self, order: Order, sink: WorkerSink, processes: Processes) -> bytes:
        what, began = f"{described(order.step)} ({order.rules.plan.name})", time.monotonic()
        self._say(f"Started {what}.")
        try:
            report = pack(self._clone.perform(order, sink, processes), order.step.id)
        except Exception:
            if not processes.cancelled.is_set():
                raise
            self._say(f"Cancelled {what}.")
            raise CancelledError from None
        self._say(f"Finished {what} in {time.monotonic() - began:.1f} s.")
        return report
