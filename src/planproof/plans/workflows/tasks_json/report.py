"""The closing report of a tasks.json run."""

import shlex

from planproof.model.plan import Plan
from planproof.model.result import RunResult, TaskResult
from planproof.plans.records import fit, gates_by_result, reason_of
from planproof.plans.workflows.tasks_json.progress import hit_the_limit, what_was_tried


def closing(plan: Plan, result: RunResult) -> str:
    if result.state not in ("done", "failed"):
        return ""
    again = f"`planproof {'next' if result.hosted else 'run'} {shlex.quote(plan.path)}`"
    worked = [task for task in result.tasks if task.id in result.selected and task.history]
    parts = [_built(task) for task in worked if task.status == "done"]
    done = {task.id for task in result.tasks if task.status == "done"}
    left = [task for task in result.tasks if task.status not in ("done", "skipped")]
    blocked = {task.id for task in plan.tasks if task.status == "blocked"}
    waiting = (task for task in left if task.status == "pending" and task.id not in blocked)
    ready = [task for task in waiting if done.issuperset(task.depends_on)]
    if parts:
        parts.append("All of it is on record, so you can clear your context.")
    if failed := [task for task in worked if task.status == "failed"]:
        parts += [_failed(task, again) for task in failed]
    elif ready:
        parts.append(f"Next is {fit(ready[0].id)}, {fit(ready[0].title)}: {again}")
    elif left:
        parts.append(f"No task can start: none of {fit(', '.join(task.id for task in left))} is ready.")
    else:
        parts.append(f"No task is left: {len(done)} of {len(result.tasks)} are completed.")
    return "\n\n".join(parts) + "\n"


def _built(task: TaskResult) -> str:
    accounts = [turn.report for turn in task.history if turn.phase == "implement" and turn.report.strip()]
    lines = [
        f"Commit: `{task.commit[:7]}`" if task.commit else "Nothing needed changing.",
        *(f"What was built, in the agent's words: {fit(account, 400)}" for account in accounts[-1:]),
        f"Tests, red and then green: {fit(', '.join(task.red_to_green), 600) or 'none known by name'}",
        f"Gates: {'; '.join(gates_by_result(task))}",
        *([f"Self-check: {fit(finding, 500)}" for finding in task.selfcheck] or ["Self-check: no findings"]),
        *(f"Note: {fit(note, 500)}" for note in task.notes),
    ]
    if task.overridden:
        lines.append(f"Overridden by a person: {fit(task.overridden)}")
    return f"## Completed {fit(task.id)}: {fit(task.title)}\n\n- " + "\n- ".join(lines)


def _failed(task: TaskResult, again: str) -> str:
    name = fit(task.id)
    if hit_the_limit(task):
        account = f"## 2-Pass limit reached on {name}\n\nTried: {what_was_tried(task)}"
    else:
        account = f"## Stopped at {name}\n\n{reason_of(task)}"
    retry = f"`planproof retry {shlex.quote(name)}`"
    return (
        f"{account}\n\nMake a fresh start: rethink the task, then {retry} (a new conversation) and {again}."
    )
