"""Reads tasks.json."""

import re
from pathlib import Path

import msgspec

from planproof.model.plan import Plan, Remark, Status, Task
from planproof.model.policy import Policy
from planproof.model.result import RunResult
from planproof.plans.formats.json_format import JsonFormat
from planproof.plans.identity import digest_of
from planproof.plans.inference.paths import paths_in
from planproof.plans.records import converted, read_json
from planproof.plans.text.json_file import JsonFile
from planproof.plans.text.source import read_documents, shown, within
from planproof.plans.workflows.tasks_json.entries import are_documents, checks_of, files_in
from planproof.plans.workflows.tasks_json.file import JSON_LOG, LOCK, TEXT_LOG, TaskEntry, Tasks, shared_copy
from planproof.plans.workflows.tasks_json.progress import closing, write_progress

POLICY = Policy(
    land="current",
    tests="first",
    review="none",
    attempts=2,
    failures_in_a_row=1,
    one_at_a_time=True,
    selfcheck=True,
    new_tests_in_scope=True,
    early_green_stops=True,
    report_reads=True,
    records_progress=True,
)
_STATUSES: dict[str, Status] = {
    "pending": "pending",
    "in_progress": "running",
    "completed": "done",
    "blocked": "blocked",
    "skipped": "skipped",
}
_SIZES = ("S", "M", "L")


class TasksJson(JsonFormat):
    status_keys = ("status", "started_at", "completed_at")

    def find(self, root: Path) -> list[Path]:
        own = root / "tasks.json"
        return [path for path in (own, shared_copy(root, own)) if path.is_file()][:1]

    def claims(self, path: Path, text: str) -> bool:
        """Whether it has this format's keys. Values are ignored, so that a broken file gets our message."""
        keys = set(re.findall(r'(?<!\\)"(design|tasks|schema_version|verification)"\s*:', text))
        is_ours = keys >= {"design", "tasks"} or keys >= {"schema_version", "tasks", "verification"}
        return is_ours and text.lstrip().startswith("{")

    def read(self, root: Path, path: Path, text: str) -> Plan:
        shared = shared_copy(root, path)
        file = JsonFile(text, shown(root, path)) if shared == path else read_json(root, shared)
        content = converted(file, Tasks)
        tasks = [_task(entry, file.line("tasks", index)) for index, entry in enumerate(content.tasks)]
        approved = (msgspec.structs.replace(task, status="pending", line=None) for task in tasks)
        design = root / (content.design or "")
        documents = [path, design] if content.design and design.is_file() else [path]
        given = read_documents(
            root, path, [design] if design.resolve().is_relative_to(root.resolve()) else []
        )
        warnings = given.warnings
        if content.design and not given.paths and not warnings:
            missing = f"The design {content.design} is no file of this repository, so no task is given it."
            warnings = (Remark(missing, file.line("design"), file.name),)
        return Plan(
            path=shown(root, path),
            format=self.name,
            name="tasks",
            digest=digest_of(*(msgspec.json.encode(task).decode() for task in approved)),
            tasks=tuple(tasks),
            context=given.text,
            warnings=warnings,
            policy=POLICY,
            documents=within(root, documents),
            status_files=within(root, [path, path.with_name(LOCK), root / TEXT_LOG, root / JSON_LOG]),
            faults=tuple(_faults(file, content)),
        )

    def write_back(self, root: Path, plan: Plan, result: RunResult) -> None:
        if not result.dry_run:
            write_progress(root, plan, result)

    def closing(self, root: Path, plan: Plan, result: RunResult) -> str:
        return closing(plan, result)


def _task(entry: TaskEntry, line: int) -> Task:
    """An entry as a task. Its checks have no line, since writing the status back moves the lines."""
    decisions = "\n".join(f"- {annotation}" for annotation in entry.annotations or ())
    command = ((entry.verification and entry.verification.command) or "").strip()
    expected = (entry.verification and entry.verification.expected) or "success"
    parts = (
        entry.description,
        decisions and f"These decisions are already made. Follow them:\n{decisions}",
        command and f"Verification: `{command}`, expecting: {expected}",
    )
    files = tuple(dict.fromkeys(files_in(entry.files or ())))
    # The splitter assigns files by shared words, and often none. Then the command shows what a task is about.
    has_no_red = are_documents(files or paths_in(command))
    status = _STATUSES.get(entry.status, "pending")
    return Task(
        id=entry.id,
        title=entry.title,
        text="\n\n".join(filter(None, parts)),
        line=line,
        status="failed" if status == "blocked" and entry.failure_reason else status,
        depends_on=tuple(entry.depends_on or ()),
        files=files or None,
        verify=checks_of(command, expected),
        tests="optional" if has_no_red else None,
        checkpoints=None if entry.scope == "S" or has_no_red else "spec",
    )


def _faults(file: JsonFile, content: Tasks) -> list[Remark]:
    return [
        Remark(
            f"{entry.id} has the unknown {key} {word!r}.",
            file.line("tasks", index, key),
            file.name,
            f"Use one of {', '.join(known)}.",
        )
        for index, entry in enumerate(content.tasks)
        for key, word, known in (("status", entry.status, tuple(_STATUSES)), ("scope", entry.scope, _SIZES))
        if word not in known
    ]
