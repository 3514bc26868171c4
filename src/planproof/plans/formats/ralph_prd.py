"""ralph: `prd.json`, with user stories that pass or do not, and a `progress.txt` beside it."""

import re
import time
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.document import parse
from planproof.model.display import one_line, trimmed
from planproof.model.plan import Plan, Remark, Task
from planproof.model.result import RunResult
from planproof.plans.formats.json_format import Entry, JsonFormat, as_text, entries_at
from planproof.plans.identity import plan_name, recognised, slug
from planproof.plans.locations import matching
from planproof.plans.records import add_lines, text_of
from planproof.plans.text.json_file import JsonFile, parse_json
from planproof.plans.text.source import shown
from planproof.text.encoding import decode, patched

_KEYS = ("userStories", "stories", "user_stories")
_STATUS_KEYS = ("passes",)


class RalphPrd(JsonFormat):
    status_keys = _STATUS_KEYS

    def find(self, root: Path) -> list[Path]:
        return matching(root, "prd.json", "scripts/ralph/prd.json") + list(root.glob(".ralph/prd.json"))

    def claims(self, path: Path, text: str) -> bool:
        return path.suffix.lower() == ".json" and _key(parse_json(text)) is not None

    def read(self, root: Path, path: Path, text: str) -> Plan:
        file = parse_json(text, shown(root, path))
        entries = _stories(file)
        # Each feature is written to the same file, and must not build on the last one's branch.
        name = slug(str(file.value.get("branchName") or plan_name(root, path)))
        tasks = [_task(file, entry) for entry in entries]
        plan = self.plan_of(file.name, name, self.digest(file.value), entries, tasks)
        progress = shown(root, path.with_name("progress.txt"))
        about = {key: value for key, value in file.value.items() if key not in (*_KEYS, "branchName")}
        return replace(
            plan,
            title=one_line(str(file.value.get("project") or "")),
            context=f"{as_text(about, ())}\n\n{_patterns(text_of(root, progress))}".strip(),
            status_files=(progress,),
            faults=(*plan.faults, *_unclear_statuses(file, entries)),
        )

    def mark(self, data: bytes, done: Sequence[Task]) -> bytes:
        file = parse_json(decode(data))
        stories = recognised(done, _stories(file))
        edits = [edit for story in stories for edit in file.assign(story.path, {"passes": True})]
        return patched(data, edits)

    def write_back(self, root: Path, plan: Plan, result: RunResult) -> None:
        (progress,) = plan.status_files
        written = set(text_of(root, progress).split("\n"))
        entries = []
        for task in result.tasks:
            what = f"- {one_line(task.title)} ({f'commit {task.commit[:7]}' if task.commit else 'no change'})"
            if task.status == "done" and task.finished_at and what not in written:
                day = time.strftime("%Y-%m-%d %H:%M", time.localtime(task.finished_at))
                entries.append(f"\n## {day} - {task.id}\n{what}\n---\n")
        if entries and not result.dry_run:
            add_lines(root, progress, "".join(entries), opening="# Ralph Progress Log\n---\n")


def _key(file: JsonFile) -> str | None:
    value = file.value if isinstance(file.value, dict) else {}
    return next((key for key in _KEYS if isinstance(value.get(key), list)), None)


def _stories(file: JsonFile) -> list[Entry]:
    """The stories by priority, 1 first."""
    return sorted(entries_at(file, key), key=_priority) if (key := _key(file)) else []


def _priority(entry: Entry) -> float:
    number = re.fullmatch(r"P?(-?\d{1,9}(?:\.\d+)?)", str(entry.value.get("priority")))
    return float(number[1]) if number else float("inf")


def _task(file: JsonFile, entry: Entry) -> Task:
    key = next((key for key in entry.value if key.lower().startswith("acceptance")), "")
    listed = entry.value.get(key) or []
    criteria = enumerate(listed if isinstance(listed, list) else [listed])
    return Task(
        id=entry.id,
        title=entry.title,
        text=as_text(entry.value, _STATUS_KEYS),
        line=entry.line,
        status="done" if entry.value.get("passes") is True else "pending",
        commit=f"feat: {entry.id} - {entry.title}",
        criteria=tuple(Remark(str(text), file.line(*entry.path, key, place)) for place, text in criteria),
    )


def _unclear_statuses(file: JsonFile, entries: list[Entry]) -> list[Remark]:
    unclear = (entry for entry in entries if entry.value.get("passes") not in (True, False, None))
    lines = (file.line(*entry.path, "passes") for entry in unclear)
    return [Remark("`passes` is neither true nor false.", line, mend="Write one of them.") for line in lines]


def _patterns(progress: str) -> str:
    """What earlier iterations learned about the codebase."""
    section = parse(progress, "progress.txt").whole.section("codebase patterns$")
    lines = section.document.lines[section.line - 1 : section.end - 1] if section else []
    return trimmed("\n".join(lines).partition("\n---")[0])
