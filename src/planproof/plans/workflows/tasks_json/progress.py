"""Writes a run's outcome to tasks.json and to the two progress logs, and reports it."""

import json
import shlex
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from planproof.model.plan import Plan, Status
from planproof.model.result import Attempt, RunResult, TaskResult
from planproof.plans.records import converted, fit, gates_by_result, reason_of, rewrite, stamp
from planproof.plans.text.json_file import JsonFile
from planproof.plans.text.source import shown
from planproof.plans.workflows.tasks_json.file import JSON_LOG, LOCK, TEXT_LOG, TaskEntry, Tasks, shared_copy
from planproof.text.encoding import Edit, appended, decode, patched
from planproof.workspace.files import take_lock


def write_progress(root: Path, plan: Plan, result: RunResult) -> None:
    path = shared_copy(root, root / plan.path)
    name = shown(root, path)
    with take_lock(path.with_name(LOCK), wait=True) or nullcontext():
        rewrite(path, lambda data: patched(data, _edits(JsonFile(decode(data), name), plan, result)))
        for task in result.tasks:
            if task.status in ("done", "failed") and task.history:
                _log(root, task)


def _edits(file: JsonFile, plan: Plan, result: RunResult) -> list[Edit]:
    as_read = {task.id: task.status for task in plan.tasks}
    outcomes = {(task.id, task.title): task for task in result.tasks}
    edits = []
    for index, entry in enumerate(converted(file, Tasks).tasks):
        task = outcomes.get((entry.id, entry.title))  # a new split reuses the ids
        if task and entry.status != "completed" and _is_ours(task, entry, as_read.get(task.id), result):
            values = _values(task, entry)
            if entry.retry_history and "retry_history" in values:
                edits += file.append(("tasks", index, "retry_history"), values.pop("retry_history"))
            edits += file.assign(("tasks", index), values)
    return edits


def _is_ours(task: TaskResult, entry: TaskEntry, as_read: Status | None, result: RunResult) -> bool:
    """Whether this run has touched the task. Another run may be at work on the same file."""
    if task.status == "pending":
        put_back = entry.status == "in_progress" and task.id in result.selected
        return put_back or (entry.status != "in_progress" and as_read in ("failed", "skipped"))
    return task.status != "blocked" and (task.status != as_read or bool(task.history))


def _values(task: TaskResult, entry: TaskEntry) -> dict[str, Any]:
    if task.status in ("pending", "skipped"):
        return {"status": task.status}
    started = {"started_at": stamp(task.started_at, precise=True)} if task.started_at else {}
    if task.status in ("running", "waiting"):
        return {"status": "in_progress"} | started
    if task.status == "failed":
        return {"status": "blocked", "failure_reason": reason_of(task)} | started | _tries(task, entry)
    values = {"status": "completed", "completed_at": stamp(task.finished_at, precise=True)} | started
    findings = [fit(finding, 500) for finding in task.selfcheck]
    return values | _details(task) | _tries(task, entry) | {"cove_findings": findings}


def _details(task: TaskResult) -> dict[str, Any]:
    details: dict[str, Any] = {"commit_sha": task.commit} if task.commit else {}
    if task.started_at and task.finished_at:
        details["duration_seconds"] = round(task.finished_at - task.started_at, 1)
    if task.red_to_green:
        details |= dict.fromkeys(("tests_written", "tests_passed"), len(task.red_to_green))
    return details


def _passes(task: TaskResult) -> list[Attempt]:
    """The tries at an implementation, and the turn that ended the task before any."""
    last = [turn for turn in task.history[-1:] if turn.phase == "tests"]
    return [turn for turn in task.history if turn.phase == "implement"] + last


def _hit_the_limit(task: TaskResult) -> bool:
    last = _passes(task)[-1:]
    return task.status == "failed" and any(turn.phase == "implement" and turn.number >= 2 for turn in last)


def _what_was_tried(task: TaskResult) -> str:
    passes = _passes(task)
    tries = passes[-passes[-1].number :]
    return "; ".join(f"pass {turn.number}: {fit(turn.rejected or reason_of(task))}" for turn in tries)


def _tries(task: TaskResult, entry: TaskEntry) -> dict[str, Any]:
    """The task's retry history with the new tries added. Each is known by its time, and counted once."""
    known = {old.timestamp for old in entry.retry_history or ()}
    passes, count, records = _passes(task), entry.attempt_count or 0, []
    for turn in passes:
        if (timestamp := stamp(turn.finished_at, precise=True)) in known:
            continue
        count += 1
        record = {"attempt": count, "timestamp": timestamp, "outcome": "success"}
        if turn is not passes[-1] or task.status == "failed":
            outcome = "2pass_limit" if turn is passes[-1] and _hit_the_limit(task) else "failure"
            record |= {"outcome": outcome, "error_summary": fit(turn.rejected or task.reason or "sent back")}
        records.append(record)
    return {"attempt_count": count, "retry_history": records} if records else {}


def _log(root: Path, task: TaskResult) -> None:
    details: dict[str, Any] = {"reason": reason_of(task)}
    if task.status == "done":
        action, message, details = "task_complete", f"Completed {task.id}: {fit(task.title)}", _details(task)
    elif _hit_the_limit(task):
        action, message = "2pass_limit", f"2-Pass limit reached on {task.id}: {_what_was_tried(task)}"
    else:
        action, message = "task_fail", f"Failed {task.id}: {reason_of(task)}"
    moment = task.finished_at or task.history[-1].finished_at
    commit = f" (commit: {task.commit})" if task.commit else ""
    rewrite(root / TEXT_LOG, lambda data: _with_line(data, f"[{stamp(moment)}] {message}{commit}"))
    event: dict[str, Any] = {"timestamp": stamp(moment, precise=True), "action": action, "task_id": task.id}
    event |= {"phase": "execute", "track": 2, "details": details, "message": message}
    rewrite(root / JSON_LOG, lambda data: _with_line(data, json.dumps(event)))


def _with_line(data: bytes, line: str) -> bytes:
    """The log with this line at its end, unless it has it already, as its encoding would spell it."""
    longer = appended(data, f"{line}\n")
    *earlier, added, _ = decode(longer).split("\n")
    return data if added in earlier else longer


def closing(plan: Plan, result: RunResult) -> str:
    if result.dry_run or result.state not in ("done", "failed"):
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
    if _hit_the_limit(task):
        account = f"## 2-Pass limit reached on {name}\n\nTried: {_what_was_tried(task)}"
    else:
        account = f"## Stopped at {name}\n\n{reason_of(task)}"
    retry = f"`planproof retry {shlex.quote(name)}`"
    return (
        f"{account}\n\nMake a fresh start: rethink the task, then {retry} (a new conversation) and {again}."
    )
