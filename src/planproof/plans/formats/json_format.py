"""What the JSON formats share: a plan is an array of objects, each with an id, a title and a status."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from planproof.model.display import one_line
from planproof.model.errors import PlanproofError
from planproof.model.plan import Check, Plan, Remark, Task
from planproof.model.policy import Policy
from planproof.plans.format import Format
from planproof.plans.identity import digest_of
from planproof.plans.inference.checks import commands_in, is_routine, read_check
from planproof.plans.inference.paths import paths_in
from planproof.plans.inference.risky_requests import consents
from planproof.plans.inference.task_kinds import kind_of, with_kinds
from planproof.plans.ordering import Ids, chained
from planproof.plans.text.json_file import JsonFile, Key
from planproof.text.encoding import decode

_HEADLINE = ("id", "title", "dependencies", "dependsOn", "depends_on", "priority")
_PASSES = re.compile(
    r"\W*(?:still |must |should )?(?:pass(?:es)?|succeeds?|exits? (?:with )?(?:code )?0)\b", re.I
)


@dataclass
class Entry:
    """The object that is one task."""

    path: tuple[Key, ...]
    line: int
    id: str
    """As written."""
    title: str
    value: dict[str, Any]


class JsonFormat(Format):
    status_keys: tuple[str, ...]
    """The keys that record progress, at any depth."""

    def is_status_edit(self, old: bytes, new: bytes) -> bool:
        try:
            return self.digest(JsonFile(decode(old)).value) == self.digest(JsonFile(decode(new)).value)
        except PlanproofError:
            return False

    def digest(self, value: Any) -> str:
        """A hash that stays the same as progress is recorded."""
        return digest_of(json.dumps(_without(value, self.status_keys), sort_keys=True))

    def plan_of(self, path: str, name: str, digest: str, entries: list[Entry], tasks: list[Task]) -> Plan:
        """The plan of these tasks, one for each entry, with their ids, checks, kinds and order settled."""
        ids = Ids([task.id for task in tasks], [task.line for task in tasks])
        tasks = [_with_checks(replace(task, id=id)) for task, id in zip(tasks, ids.ids, strict=True)]
        tasks, implied = _arranged(tasks, entries, ids)
        return Plan(
            path=path,
            format=self.name,
            name=name,
            digest=digest,
            tasks=tuple(tasks),
            policy=Policy(implied_order=implied),
            documents=(path,),
            warnings=tuple(ids.warnings),
            faults=tuple(ids.faults),
        )


def with_consents(plan: Plan) -> Plan:
    """The plan with its risky requests. JSON is searched task by task, as its strings hide line breaks."""
    live, waived = dict[Remark, None](), dict[Remark, None]()
    for task in plan.tasks:
        commands = "".join(f"\n\n```sh\n{check.command}\n```" for check in task.verify)
        for remark in consents(f"{task.title}\n\n{task.text}{commands}", ci=plan.policy.screen_ci):
            (waived if task.status in ("done", "skipped") else live)[replace(remark, line=task.line)] = None
    return replace(plan, consents=(*plan.consents, *live), waived=tuple(waived))


def entries_at(file: JsonFile, *path: str) -> list[Entry]:
    values = file.value
    for key in path:
        values = values[key]
    entries = []
    for place, value in enumerate(values):
        if not isinstance(value, dict):
            mend = 'Write it as {"id": …, "title": …}.'
            raise file.error((*path, place), "a task must be an object.", mend)
        id = "-".join(one_line(str(value.get("id", ""))).split()) or str(place + 1)
        title = value.get("title") or value.get("name") or value.get("description") or f"Task {id}"
        entries.append(Entry((*path, place), file.line(*path, place), id, one_line(str(title)), value))
    return entries


def _without(value: Any, keys: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _without(inner, keys) for key, inner in value.items() if key not in keys}
    return [_without(inner, keys) for inner in value] if isinstance(value, list) else value


def as_text(value: dict[str, Any], status_keys: Collection[str]) -> str:
    """An object as text for the agent, with unknown keys too, but without its id, title and status."""
    parts = [
        f"{_label(key)}:\n{_rendered(inner)}"
        for key, inner in _without(value, status_keys).items()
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


def _with_checks(task: Task) -> Task:
    """The task with criteria like "`npm test` passes" as checks, and the others for the reviewer."""
    checks: list[Check] = []
    prose = []
    for criterion in task.criteria:
        passing = (row for row in commands_in(criterion.text) if is_routine(row[0]) and _PASSES.match(row[1]))
        found = [check for row in passing if (check := read_check(*row, criterion.line))]
        checks += found
        if not found or not criterion.text.startswith("`"):
            prose.append(criterion)
    return replace(task, verify=tuple(checks), criteria=tuple(prose), hints=paths_in(task.text))


def _arranged(tasks: Sequence[Task], entries: Sequence[Entry], ids: Ids) -> tuple[list[Task], bool]:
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
    whole = [ids.owner(name) for name in names]
    if task.status in ("done", "skipped"):
        whole = [name for name in whole if ids.knows(name)]
    resolved = (ids.resolve(name, task.line) for name in whole)
    return tuple(dict.fromkeys(id for id in resolved if id != task.id))
