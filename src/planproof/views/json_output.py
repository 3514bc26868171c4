"""The JSON of `run`, `status`, `next` and `submit`. Scripts rely on it, so keys are only ever added."""

from msgspec.structs import asdict

from planproof.model.judgement import GateResult
from planproof.model.result import Question, RunResult, TaskResult
from planproof.views.hosted import hosted_summary
from planproof.views.summary import next_commands

SCHEMA = 1


def run_document(result: RunResult, *, latest: bool = True) -> dict[str, object]:
    return {
        "schema": SCHEMA,
        "plan": result.plan,
        "format": result.format,
        "branch": result.branch,
        "state": result.state,
        "reason": result.reason,
        "question": _question(result.question),
        "tasks": [_task(task) for task in result.tasks],
        "final_gates": [_gate(gate) for gate in result.final_gates],
        "notes": list(result.notes),
        "usage": asdict(result.usage),
        "models": [{"model": c.model, "landed": c.landed, "usage": asdict(c.usage)} for c in result.costs],
        "base_moved": result.base_moved,
        "sync": result.sync and run_document(result.sync, latest=latest),
        "next": next_commands(result, latest=latest),
    }


def hosted_document(result: RunResult) -> dict[str, object]:
    work = asdict(result.work) if result.work else None
    return run_document(result) | {"summary": hosted_summary(result), "work": work}


def _task(task: TaskResult) -> dict[str, object]:
    return {
        "id": task.id,
        "title": task.title,
        "status": task.status,
        "commit": task.commit,
        "commits": list(task.commits),
        "attempts": task.attempts,
        "wasted_turns": task.wasted_turns,
        "reason": task.reason,
        "gates": [_gate(gate) for gate in task.gates],
        "criteria": [asdict(criterion) | {"tests": list(criterion.tests)} for criterion in task.criteria],
        "question": _question(task.question),
        "red_to_green": list(task.red_to_green),
        "flaky": list(task.flaky),
        "follow_ups": [asdict(finding) for finding in task.follow_ups],
        "notes": list(task.notes),
        "overridden": task.overridden,
        "model": next((turn.model for turn in reversed(task.history) if turn.model), None),
        "usage": asdict(task.usage),
    }


def _gate(gate: GateResult) -> dict[str, object]:
    findings = [asdict(finding) for finding in gate.findings]
    return {"name": gate.name, "result": gate.result, "detail": gate.detail, "findings": findings}


def _question(question: Question | None) -> dict[str, str] | None:
    return {"kind": question.kind, "text": question.text} if question else None
