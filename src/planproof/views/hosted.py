"""Tells a hosting agent what became of the work that it last submitted, and what comes next."""

from collections.abc import Iterator

from planproof.model.result import Attempt, RunResult, TaskResult, Work
from planproof.views import phrases
from planproof.views.phrases import safe_line

_WORK = {
    "tests": "write the tests of",
    "implement": "implement",
    "selfcheck": "check your own work on",
    "review": "review",
    "setup": "carry out",
    "lessons": "write down the lessons of",
    "examine": "examine",
}


def hosted_summary(result: RunResult) -> str:
    turns = [(turn, task) for task in result.all_tasks for turn in (*task.history, *task.examinations)]
    latest = max(turns, key=lambda pair: pair[0].finished_at, default=None)
    lines = list(_outcome(*latest)) if latest else []
    return "\n".join([*lines, _next(result, result.work)] if result.work else lines)


def _outcome(turn: Attempt, task: TaskResult) -> Iterator[str]:
    if task.status == "done":
        verdict = f"has landed as {task.commit[:7]}" if task.commit else "is done"
    elif task.status == "running":
        verdict = f"was sent back: {safe_line(turn.rejected)}" if turn.rejected else "has not landed yet"
    else:
        verdict = f"is not done ({task.status})"
    yield f"{safe_line(task.id, 40)} {verdict}"
    # Until work has been judged, the task's gates are those of the work before it.
    for gate in task.gates if task.status == "done" else turn.gates:
        yield f"  {gate.result:<9}  {safe_line(gate.name)}: {safe_line(gate.detail, 200)}"
    if task.criteria and task.status == "done":
        yield f"  {phrases.criteria_count(task)}"


def _next(result: RunResult, work: Work) -> str:
    task = next(task for task in result.all_tasks if task.id == work.task)
    named = f"{safe_line(task.id, 40)} ({safe_line(task.title)})"
    return f"Next: {_WORK[work.phase]} {named}. {phrases.task_counts(result)}."
