"""What a coordinator and a worker say to each other, and the Temporal workflows that carry it.

A step is one activity, tried once: the journal owns state and retries.
"""

import json
import zlib
from datetime import timedelta
from importlib.metadata import version
from pathlib import PurePosixPath
from typing import TypeVar

import msgspec
from msgspec.structs import replace
from temporalio import workflow
from temporalio.common import RetryPolicy

from planproof.model import steps
from planproof.model.errors import PlanproofError
from planproof.model.options import Options
from planproof.model.rules import Committing, Rules
from planproof.model.value import Value

RemoteStep = (
    steps.TakeBaseline | steps.Turn | steps.Verify | steps.AskReviewer | steps.Finish | steps.TimeSuite
)
V = TypeVar("V", bound=Value)

VERSION = version("planproof")
MOST_BYTES = 1_500_000
"""Temporal refuses a payload above 2 MiB."""
ACTIVITY = "planproof.perform"
REFUSAL = "PlanproofError"
"""The type of a failure that performing the step again would not mend. Its detail is the mend."""


class Order(Value, frozen=True):
    repository: str
    run: str
    step: RemoteStep
    rules: Rules
    units: tuple[str, ...] = ()
    """The run's units that are under way. A worker lets go of what it holds for any other."""


class Report(Value, frozen=True):
    outcome: steps.Outcome
    prompt: str = ""
    transcript: str = ""


def pack(message: Order | Report, step: str) -> bytes:
    # The standard library's encoder, since a file's name may hold bytes that are no UTF-8.
    data = zlib.compress(json.dumps({"version": VERSION, "body": msgspec.to_builtins(message)}).encode())
    if len(data) > MOST_BYTES:
        what = "Its plan and task are" if isinstance(message, Order) else "Its outcome is"
        raise PlanproofError(
            f"Step {step} cannot travel. {what} {len(data) / 1e6:.1f} MB even when compressed, "
            f"and the most is {MOST_BYTES / 1e6:.1f} MB.",
            "Move long text out of the plan into committed files that it names, or run without --cluster.",
        )
    return data


def unpack(data: bytes, kind: type[V]) -> V:
    envelope = json.loads(zlib.decompress(data))
    check_version(envelope["version"], "the coordinator" if kind is Order else "a worker")
    return msgspec.convert(envelope["body"], kind)


def check_version(theirs: str, who: str) -> None:
    """Refuse another version: gates change between versions, and one run must not be judged by two."""
    if theirs != VERSION:
        raise PlanproofError(
            f"The versions of Planproof differ: {who} has {theirs}, and this one is {VERSION}.",
            "Install the same version on the coordinator and on every worker.",
        )


def portable(rules: Rules) -> Rules:
    """The rules without what only the coordinator needs: other tasks, its paths and its addresses."""
    plan = rules.plan
    plan = replace(
        plan,
        path=f"/{PurePosixPath(plan.path).name}" if plan.path.startswith("/") else plan.path,
        tasks=(),
        documents=tuple(name for name in plan.documents if not name.startswith("/")),
        status_files=tuple(name for name in plan.status_files if not name.startswith("/")),
        warnings=(),
        consents=(),
        waived=(),
        unplaced=(),
        set_aside=(),
    )
    config = replace(rules.config, notify_command=None, notify_urls=())
    return replace(
        rules, plan=plan, config=config, options=Options(), committing=Committing(), confined=False
    )


def commits_of(step: RemoteStep) -> set[str]:
    """The commits from which all that a step reads is reachable."""
    match step:
        case steps.Turn():
            return {step.base, *(each.commit for each in (step.start, step.exam) if each)}
        case steps.Verify():
            return {
                step.commit,
                step.change.commit,
                *(each.commit for each in (step.frozen, step.exam) if each),
                *(commit.removesuffix("^") for pair in step.in_scope for commit in pair),
            }
        case steps.AskReviewer() | steps.TimeSuite():
            return {step.base, step.commit}
        case _:
            return {step.commit}


def described(step: RemoteStep) -> str:
    match step:
        case steps.Turn():
            return f"the {step.phase} turn of task {step.unit}"
        case steps.Verify():
            return f"the verification of task {step.unit}"
        case steps.AskReviewer():
            return f"the {step.lens} review of task {step.unit}"
        case steps.TakeBaseline():
            return "the baseline"
        case steps.Finish():
            return "the final gate"
        case steps.TimeSuite():
            return "the timing of the suite"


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
