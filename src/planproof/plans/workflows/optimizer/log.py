"""Writes execution-log.json and state.json. Their schemas forbid any key of our own."""

import json
from pathlib import Path
from typing import Any

from planproof.model.judgement import having
from planproof.model.plan import Plan
from planproof.model.result import RunResult, TaskResult
from planproof.plans.records import reason_of, rewrite, stamp
from planproof.plans.text.json_file import JsonFile
from planproof.plans.text.source import shown
from planproof.plans.workflows.optimizer import memory
from planproof.text.encoding import decode, patched

DRY_RUN = "dry run: "
_SETTLED = ("done", "failed", "blocked", "skipped")


def write_log(root: Path, folder: Path, items: list[memory.Item], plan: Plan, result: RunResult) -> None:
    """Write the log and then the state. The log goes first, as it keeps an item from being applied twice."""
    log, state = memory.read_log(root, folder), memory.read_state(root, folder)
    recorded = {task.id for task in plan.tasks if task.status != "pending"}
    orders = {item.id: item.order for item in items}
    entries = [
        _entry(task, orders[task.id], dry=result.dry_run)
        for task in result.tasks
        if task.id in orders and task.status in _SETTLED
        if task.history or task.commit or task.id not in recorded
    ]
    if new := [entry for entry in entries if not _is_logged(entry, log)]:
        rewrite(folder / memory.LOG, lambda data: _extended(data, new))
    if not result.dry_run and list(orders) == [task.id for task in plan.tasks]:
        point = _advanced(memory.resume_point(list(orders), state, log), result)
        name, finished = shown(root, folder), point >= len(items) - 1
        rewrite(folder / memory.STATE, lambda data: _state(data, name, point, finished=finished))


def _entry(task: TaskResult, order: int, *, dry: bool) -> dict[str, Any]:
    passed = task.status == "done"
    if dry:
        reason = DRY_RUN + ("verified, not committed" if passed else reason_of(task))
    else:
        reason = "" if task.commit else "nothing needed changing" if passed else reason_of(task)
    entry: dict[str, Any] = {"order": order, "id": task.id, "applied": passed and not dry}
    if task.gates:
        entry["verify"] = {"passed": not having("fail", task.gates)}
    entry |= {"commit_sha": None if dry else task.commit, "skip_reason": reason or None}
    return entry | ({"ts": stamp(task.finished_at, precise=True)} if task.finished_at else {})


def _is_logged(entry: dict[str, Any], log: list[memory.LogEntry]) -> bool:
    earlier = [old for old in log if old.id == entry["id"]]
    if any(old.commit_sha for old in earlier):
        return True
    same = [old for old in earlier if old.skip_reason == entry["skip_reason"] and old.ts == entry.get("ts")]
    return bool(same) and not entry["commit_sha"]


def _extended(data: bytes, entries: list[dict[str, Any]]) -> bytes:
    file = JsonFile(decode(data) or "[]")
    return patched(data, file.append((), entries)) if file.value else _dumped(entries)


def _advanced(point: int, result: RunResult) -> int:
    """The resume point, moved past every settled item. `--from` may skip other items; `--only` does not."""
    ids = [task.id for task in result.tasks]
    first = len(ids) - len(result.selected)
    leaps = list(result.selected) == ids[first:]
    for index, task in enumerate(result.tasks[point + 1 :], point + 1):
        if task.status in _SETTLED:
            point = index
        elif not (leaps and index < first < len(ids)):
            break
    return point


def _state(data: bytes, folder: str, point: int, *, finished: bool) -> bytes:
    phases = {"scan": True, "benchmark": True, "plan": True, "execute": finished}
    values: dict[str, Any] = {"phase": "execute", "last_applied_index": point}
    if not data:
        return _dumped(values | {"memory_dir": folder, "completed": phases})
    file = JsonFile(decode(data))
    if not isinstance(file.value.get("completed"), dict):
        return patched(data, file.assign((), values | {"completed": phases}))
    return patched(data, file.assign((), values) + file.assign(("completed",), {"execute": finished}))


def _dumped(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()
