"""What came of writing or mending a plan, as text and as JSON."""

import shlex
from typing import Any

import msgspec

from planproof.model.planning import PlanningResult
from planproof.text.secrets import mask
from planproof.views.phrases import cost_or_tokens
from planproof.views.plan import describe_plan, plan_document


def describe_planning(result: PlanningResult) -> str:
    parts = [
        describe_plan(result.plan) if result.plan else "",
        result.diff,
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
        "usage": msgspec.to_builtins(result.usage),
        "next": [mask(shlex.join(result.next))] if result.next else [],
    }
