"""The Temporal workflows. A step is one activity, tried once: the journal owns state and retries."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from planproof.cluster.messages import VERSION

ACTIVITY = "planproof.perform"
REFUSAL = "PlanproofError"
"""The type of a failure that performing the step again would not mend. Its detail is the mend."""


def task_queue(repository: str) -> str:
    return f"planproof-{repository}"


@workflow.defn(name="planproof.step", sandboxed=False)
class PerformStep:
    @workflow.run
    async def run(self, order: bytes, silence: float) -> bytes:
        """Perform the order. A worker that sends no heartbeat for `silence` seconds is lost."""
        report: bytes = await workflow.execute_activity(
            ACTIVITY,
            order,
            result_type=bytes,
            # What a killed coordinator left in the queue must not surprise a worker weeks later.
            schedule_to_start_timeout=timedelta(days=1),
            start_to_close_timeout=timedelta(days=30),  # each command of a step has a limit of its own
            heartbeat_timeout=timedelta(seconds=silence),
            retry_policy=RetryPolicy(maximum_attempts=1),
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        return report


@workflow.defn(name="planproof.roll-call", sandboxed=False)
class RollCall:
    """Asks a worker for its version. It needs no slot, so a busy worker answers too."""

    @workflow.run
    async def run(self) -> str:
        return VERSION
