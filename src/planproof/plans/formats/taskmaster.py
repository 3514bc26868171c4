"""Task Master: `.taskmaster/tasks/tasks.json`, with a list of tasks for each tag."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from planproof.model.display import one_line
from planproof.model.errors import PlanproofError
from planproof.model.plan import Plan, Remark, Status, Task
from planproof.plans.accounting import left_for_a_person, open_in_finished, with_unchecked
from planproof.plans.formats.json_format import Entry, JsonFormat, as_text, entries_at
from planproof.plans.identity import plan_name, recognised, slug
from planproof.plans.inference.task_kinds import is_by_hand
from planproof.plans.records import text_of
from planproof.plans.subtasks import only_checked, with_dependencies
from planproof.plans.text.json_file import JsonFile, Key, parse_json
from planproof.plans.text.source import shown
from planproof.text.encoding import Edit, decode, patched

_STATUS_KEYS = ("status", "updatedAt")
_STATUSES: dict[str, Status] = {
    "pending": "pending",
    "todo": "pending",
    "in-progress": "running",
    "done": "done",
    "completed": "done",
    "cancelled": "skipped",
    "deferred": "skipped",
    "review": "skipped",
    "blocked": "skipped",
}


class TaskMaster(JsonFormat):
    status_keys = _STATUS_KEYS
    places = (".taskmaster/tasks/tasks.json", "tasks/tasks.json")

    def claims(self, path: Path, text: str) -> bool:
        if path.suffix.lower() != ".json":
            return False
        value = parse_json(text).value
        # An editor's tasks.json has `tasks` too, with labels and no titles.
        untagged = _has_tasks(value) and all(isinstance(t, dict) and "title" in t for t in value["tasks"][:1])
        return untagged or bool(_tags(value))

    def read(self, root: Path, path: Path, text: str) -> Plan:
        file = parse_json(text, shown(root, path))
        tags = _tags(file.value)
        tag = _current_tag(root, path, file.value) if tags else None
        entries = _entries(file, tag)
        name = plan_name(root, path) + ("" if tag in (None, "master") else f"-{slug(str(tag))}")
        digest = self.digest([tag, [entry.value for entry in entries]])
        plan = self.plan_of(file.name, name, digest, entries, [_task(file, entry, tag) for entry in entries])
        warnings = (*plan.warnings, *_left_alone(file, entries, [other for other in tags if other != tag]))
        plan = replace(plan, warnings=warnings, faults=(*plan.faults, *_unknown_statuses(file, entries)))
        return _with_subtasks(plan, file, entries)

    def mark(self, data: bytes, done: Sequence[Task]) -> bytes:
        """Set these tasks to done, each under the tag in its `phase`: other tags may hold copies of it."""
        file = parse_json(decode(data))
        edits: list[Edit] = []
        for tag in {task.phase for task in done}:
            for entry in recognised([task for task in done if task.phase == tag], _entries(file, tag)):
                edits += file.assign(entry.path, {} if _status(entry.value) == "done" else {"status": "done"})
                for path, subtask in _subtasks(entry):
                    if _is_open(subtask) and not is_by_hand(str(subtask.get("title"))):
                        edits += file.assign(path, {"status": "done"})
        return patched(data, edits)


def _subtasks(entry: Entry) -> list[tuple[tuple[Key, ...], dict[str, Any]]]:
    listed = entry.value.get("subtasks")
    subtasks = enumerate(listed if isinstance(listed, list) else [])
    return [((*entry.path, "subtasks", place), each) for place, each in subtasks if isinstance(each, dict)]


def _is_open(value: dict[str, Any]) -> bool:
    return _status(value) not in ("done", "skipped")


def _with_subtasks(plan: Plan, file: JsonFile, entries: list[Entry]) -> Plan:
    """The plan with what its sub-tasks say of their tasks' status and order."""
    tasks, unplaced, aside, needs = [], [], [], []
    for task, entry in zip(plan.tasks, entries, strict=True):
        subtasks, by_hand = _subtasks(entry), []
        for path, subtask in (each for each in subtasks if _is_open(each[1])):
            title, line, names = str(subtask.get("title")), file.line(*path), subtask.get("dependencies")
            if is_by_hand(title) and task.kind != "manual":
                aside.append(left_for_a_person(title, line))
                by_hand.append(Remark(one_line(title), line))
            elif task.status == "done":
                unplaced.append(open_in_finished(task, title, line))
            # A bare number names a sub-task of the same task.
            if isinstance(names, list) and _is_open(entry.value):
                needs += [(task.id, str(name).partition(".")[0], line) for name in names if "." in str(name)]
        is_spent = subtasks and all(_status(subtask) == "done" for _, subtask in subtasks)
        tasks.append(only_checked(task) if is_spent else with_unchecked(task, by_hand))
    plan = replace(plan, tasks=tuple(tasks), unplaced=tuple(unplaced), set_aside=tuple(aside))
    return with_dependencies(plan, needs)


def _has_tasks(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("tasks"), list)


def _tags(value: Any) -> list[str]:
    return [tag for tag, inner in value.items() if _has_tasks(inner)] if isinstance(value, dict) else []


def _entries(file: JsonFile, tag: str | None) -> list[Entry]:
    if tag is None:
        return entries_at(file, "tasks") if _has_tasks(file.value) else []
    return entries_at(file, tag, "tasks") if tag in _tags(file.value) else []


def _current_tag(root: Path, path: Path, value: Any) -> str:
    tags = _tags(value)
    name = shown(root, path.parent.parent / "state.json")
    state = JsonFile(text_of(root, name) or "{}", name).value if ".taskmaster" in path.parts else {}
    current = state.get("currentTag") if isinstance(state, dict) else None
    filled = [tag for tag in tags if value[tag]["tasks"]] or tags[:1]
    usual = "master" if "master" in filled else filled[0] if len(filled) == 1 else None
    tag: str | None = current if current in tags else usual
    if tag is None:
        cause = f"{shown(root, path)} has several tags, and none is current: {one_line(', '.join(tags))}."
        raise PlanproofError(cause, "Choose one with `task-master use-tag NAME`.")
    return tag


def _word(value: dict[str, Any]) -> str:
    return str(value.get("status") or "pending").strip().lower().replace("_", "-").replace(" ", "-")


def _status(value: dict[str, Any]) -> Status | None:
    return _STATUSES.get(_word(value))


def _task(file: JsonFile, entry: Entry, tag: str | None) -> Task:
    value = dict(entry.value)
    if isinstance(subtasks := value.get("subtasks"), list):
        value["subtasks"] = [s for s in subtasks if not isinstance(s, dict) or _status(s) != "skipped"]
    strategy = value.get("testStrategy")
    criteria = (Remark(str(strategy), file.line(*entry.path, "testStrategy")),) if strategy else ()
    text, status = as_text(value, _STATUS_KEYS), _status(value) or "pending"
    return Task(entry.id, entry.title, text, entry.line, status, phase=tag, criteria=criteria)


def _left_alone(file: JsonFile, entries: list[Entry], other_tags: list[str]) -> Iterator[Remark]:
    for entry in entries:
        if (word := _word(entry.value)) in ("review", "blocked"):
            text = f"Task {entry.id} has the status “{word}”, so it is left alone."
            yield Remark(text, file.line(*entry.path, "status"), mend="Set it to pending to have it done.")
    if other_tags:
        text = f"Only the current tag is read. The file also has: {one_line(', '.join(other_tags))}."
        yield Remark(text, mend="Change it with `task-master use-tag NAME`.")


def _unknown_statuses(file: JsonFile, entries: list[Entry]) -> Iterator[Remark]:
    for entry in entries:
        if _status(entry.value) is None:
            text = f"Task {entry.id} has the unknown status “{one_line(str(entry.value['status']), 40)}”."
            yield Remark(text, file.line(*entry.path, "status"), mend="Set it to pending, done or deferred.")
