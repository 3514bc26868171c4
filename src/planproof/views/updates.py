"""Compares successive results of a run, and describes each change in one line."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from planproof.model.result import RunResult, TaskResult
from planproof.views import phrases
from planproof.views.phrases import safe_line

Kind = Literal["progress", "done", "rejected", "failed", "waiting", "limit", "note"]


class Update(NamedTuple):
    kind: Kind
    task: str
    text: str


class UpdateTracker:
    def __init__(self) -> None:
        self._last: RunResult | None = None
        self._notes: set[str] = set()

    def since_last(self, result: RunResult) -> list[Update]:
        last, self._last = self._last, result
        items = list(self._first_updates(result) if last is None else _changes(last, result))
        if result.limited_until and result.limited_until != (last and last.limited_until):
            items.append(Update("limit", "", phrases.limit_notice(result)))
        for note in result.notes:
            if note not in self._notes:
                self._notes.add(note)
                items.append(Update("note", "", f"Note: {safe_line(note, 600)}"))
        return items

    def _first_updates(self, result: RunResult) -> Iterator[Update]:
        """Report only the tasks that are running, since on a resume the rest is not new."""
        if any(task.history for task in result.tasks):
            self._notes.update(result.notes)
        for task in result.all_tasks:
            if task.stage:
                yield Update("progress", safe_line(task.id, 40), phrases.status_label(task))


def _changes(last: RunResult, result: RunResult) -> Iterator[Update]:
    for old_tasks, new_tasks in ((last.own_tasks, result.own_tasks), (last.tasks, result.tasks)):
        changed = [new for old, new in zip(old_tasks, new_tasks, strict=False) if old is not new]
        changed += new_tasks[len(old_tasks) :]
        before = {task.id: task for task in old_tasks} if changed else {}
        for task in changed:
            yield from _of_task(before.get(task.id) or TaskResult(task.id, task.title, "pending"), task)


def _of_task(old: TaskResult, new: TaskResult) -> Iterator[Update]:
    name = safe_line(new.id, 40)
    known = {attempt.step for attempt in old.history if attempt.rejected}
    rejected = [attempt for attempt in new.history if attempt.rejected and attempt.step not in known]
    for attempt in rejected:
        why = safe_line(attempt.rejected or "", 300)
        yield Update("rejected", name, f"{phrases.attempt_name(attempt)} rejected: {why}")
    if new.status == "running":
        if old.status == "pending":
            yield Update("progress", name, f"started: {safe_line(new.title)}")
        if new.stage and (new.stage != old.stage or rejected):
            yield Update("progress", name, phrases.status_label(new))
    elif new.status != old.status or new.question != old.question:
        yield from _of_outcome(name, new, said=[attempt.rejected for attempt in rejected])


def _of_outcome(name: str, task: TaskResult, said: list[str | None]) -> Iterator[Update]:
    if task.status == "done":
        how = f"landed as {task.commit[:7]}" if task.commit else "done"
        how += ", overridden by a person" if task.overridden is not None else ""
        yield Update("done", name, ": ".join(filter(None, (how, phrases.evidence_summary(task)))))
    elif task.status == "waiting":
        yield Update(
            "waiting", name, f"needs you: {safe_line(task.question.text if task.question else '', 300)}"
        )
    elif task.status != "pending":
        reason = "" if task.reason in said else safe_line(task.reason or "", 300)
        kind: Kind = "failed" if task.status == "failed" else "progress"
        yield Update(kind, name, ": ".join(filter(None, (task.status, reason))))
