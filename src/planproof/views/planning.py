"""What came of writing or mending a plan, as text and as JSON."""

import shlex
from collections.abc import Sequence
from textwrap import indent
from typing import Any

import msgspec

from planproof.model.planning import PlanningResult
from planproof.text.secrets import mask
from planproof.views.phrases import cost_or_tokens
from planproof.views.plan import describe_plan, plan_document


def describe_planning(result: PlanningResult) -> str:
    parts = [
        result.diff,
        f"The agent's own account:\n{indent(result.report, '  ')}" if result.report else "",
        describe_plan(result.plan) if result.plan else "",
        result.reason,
        f"The agent used {cost_or_tokens(result.usage)}." if result.usage.tokens or result.usage.cost else "",
        f"Next:\n  {shlex.join(result.next)}" if result.next else "",
    ]
    return mask("\n\n".join(filter(None, parts)))


def planning_document(result: PlanningResult) -> dict[str, Any]:
    return (plan_document(result.plan) if result.plan else {"schema": 1, "plan": result.path}) | {
        "state": result.state,
        "reason": mask(result.reason),
        "diff": mask(result.diff),
        "report": mask(result.report),
        "usage": msgspec.to_builtins(result.usage),
        "next": [mask(shlex.join(result.next))] if result.next else [],
    }


def worst(results: Sequence[PlanningResult]) -> PlanningResult:
    return min(results, key=lambda result: ("failed", "paused", "done").index(result.state))


def reconciled_document(results: Sequence[PlanningResult]) -> dict[str, Any]:
    """The result that decides the exit code, with all of them under `plans`."""
    return planning_document(worst(results)) | {"plans": list(map(planning_document, results))}
