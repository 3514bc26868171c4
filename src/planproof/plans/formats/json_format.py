"""What the JSON formats share: a plan is an array of objects, each with an id, a title and a status."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from planproof.model.display import one_line
from planproof.model.errors import PlanproofError
from planproof.model.plan import Check, Remark, Task
from planproof.plans.format import Format
from planproof.plans.identity import digest_of, distinct, places_of
from planproof.plans.inference.checks import commands_in, is_routine, read_check
from planproof.plans.inference.paths import paths_in
from planproof.plans.inference.task_kinds import kind_of, with_kinds
from planproof.plans.ordering import Ids, chained
from planproof.plans.text.json_file import JsonFile, Key
from planproof.text.encoding import decode

_HEADLINE = ("id", "title", "dependencies", "dependsOn", "depends_on", "priority")
_PASSES = re.compile(
    r"\W*(?:still |must |should )?(?:pass(?:es)?|succeeds?|exits? (?:with )?(?:code )?0)\b", re.I
)


class JsonFormat(Format):
    status_keys: tuple[str, ...]
    """The keys that record progress, at any depth."""

    def is_status_edit(self, old: bytes, new: bytes) -> bool:
        try:
            before, after = (
                fingerprint(JsonFile(decode(each)).value, self.status_keys) for each in (old, new)
            )
        except PlanproofError:
            return False
        return before == after


class Entry(NamedTuple):
    path: tuple[Key, ...]
    id: str
    """As written."""
    title: str
    value: dict[str, Any]


def entries_at(file: JsonFile, *path: str) -> list[Entry]:
    values = file.value
    for key in path:
        values = values[key]
    entries = []
    for place, value in enumerate(values):
        if not isinstance(value, dict):
            raise file.error(
                (*path, place), "a task must be an object.", 'Write it as {"id": …, "title": …}.'
            )
        id = "-".join(one_line(str(value.get("id", ""))).split()) or str(place + 1)
        title = value.get("title") or value.get("name") or value.get("description") or f"Task {id}"
        entries.append(Entry((*path, place), id, one_line(str(title)), value))
    return entries


def entries_of(done: Sequence[Task], entries: list[Entry]) -> list[Entry]:
    names = zip(distinct([entry.id for entry in entries]), [entry.title for entry in entries], strict=True)
    return [entries[place] for place in places_of(done, list(names))]


def without(value: Any, keys: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: without(inner, keys) for key, inner in value.items() if key not in keys}
    return [without(inner, keys) for inner in value] if isinstance(value, list) else value


def fingerprint(value: Any, status_keys: Collection[str]) -> str:
    return digest_of(json.dumps(without(value, status_keys), sort_keys=True))


def as_text(value: dict[str, Any], status_keys: Collection[str]) -> str:
    """An object as text for the agent, with unknown keys too, but without its id, title and status."""
    parts = [
        f"{_label(key)}:\n{_rendered(inner)}"
        for key, inner in without(value, status_keys).items()
        if inner and key not in _HEADLINE
    ]
    return "\n\n".join(parts)


def _label(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", key).capitalize()


def _rendered(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join("- " + _rendered(inner).replace("\n", "\n  ") for inner in value)
    if isinstance(value, dict):
        return "\n".join(f"{_label(key)}: {_rendered(inner)}" for key, inner in value.items() if inner)
    return str(value).strip()


def with_criteria(task: Task, criteria: Sequence[Remark]) -> Task:
    """The task with criteria like "`npm test` passes" as checks, and the others for the reviewer."""
    checks: list[Check] = []
    prose = []
    for criterion in criteria:
        commands = [
            row for row in commands_in(criterion.text) if is_routine(row[0]) and _PASSES.match(row[1])
        ]
        found = [check for row in commands if (check := read_check(*row, criterion.line))]
        checks += found
        if not found or not criterion.text.startswith("`"):
            prose.append(criterion)
    return replace(task, verify=tuple(checks), criteria=tuple(prose), hints=paths_in(task.text))


def arranged(tasks: Sequence[Task], entries: Sequence[Entry], ids: Ids) -> tuple[list[Task], bool]:
    """The tasks with their kinds and dependencies, and whether only their order implies those."""
    said = ([line for line in task.text.split("\n") if line and not line.endswith(":")] for task in tasks)
    kinds = [kind_of(task, lines) for task, lines in zip(tasks, said, strict=True)]
    tasks = with_kinds(tasks, [kind or "change" for kind in kinds], batched=False)
    stated = [next((e.value[key] for key in _HEADLINE[2:5] if key in e.value), None) for e in entries]
    if all(names is None for names in stated):
        return chained(tasks), True
    pairs = zip(tasks, stated, strict=True)
    return [replace(task, depends_on=_dependencies(task, names, ids)) for task, names in pairs], False


def _dependencies(task: Task, stated: Any, ids: Ids) -> tuple[str, ...]:
    """The ids that a task depends on.

    A sub-task like `12.3` stands for task 12. A finished task may name tasks that are gone, which are
    dropped.
    """
    names = map(str, stated if isinstance(stated, list) else [stated] if stated else [])
    whole = [
        name if ids.knows(name) or not ids.knows(name.split(".")[0]) else name.split(".")[0] for name in names
    ]
    if task.status in ("done", "skipped"):
        whole = [name for name in whole if ids.knows(name)]
    return tuple(
        dict.fromkeys(name for name in (ids.resolve(n, task.line) for n in whole) if name != task.id)
    )
