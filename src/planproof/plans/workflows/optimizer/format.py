"""Reads a pytest-optimizer plan, and sees to its preconditions."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from planproof.model.errors import PlanproofError
from planproof.model.plan import Check, Plan, Remark, Status, Task
from planproof.model.policy import Policy
from planproof.model.result import RunResult
from planproof.plans.format import Format
from planproof.plans.identity import digest_of
from planproof.plans.inference.paths import cleaned
from planproof.plans.records import converted, fit, read_json
from planproof.plans.text.json_file import JsonFile
from planproof.plans.text.source import shown, within
from planproof.plans.workflows.optimizer import memory, report
from planproof.plans.workflows.optimizer.heuristics import TYPING, aim_of, number_of
from planproof.plans.workflows.optimizer.log import write_log
from planproof.workspace.files import cache_home
from planproof.workspace.git.repository import Repository

POLICY = Policy(
    land="current",
    review="none",
    attempts=1,
    failures_in_a_row=None,
    timing=True,
    strict_scope=True,
    count_tests=True,
    declared_commands=True,
)
_FOLDER = ".pytest-optimizer"
_INPUTS = (memory.PLAN, memory.BASELINE, memory.HYPOTHESES, "benchmarks.json", "capabilities.json")


class Optimizer(Format):
    def find(self, root: Path) -> list[Path]:
        if (root / _FOLDER / memory.PLAN).is_file():
            return [root / _FOLDER / memory.PLAN]
        cached = sorted(cache_home().glob(f"pytest-optimizer/*/{memory.PLAN}"))
        return [path for path in cached if _is_about(root, path)]

    def claims(self, path: Path, text: str) -> bool:
        in_memory = path.parent.name == _FOLDER or path.with_name(memory.BASELINE).exists()
        if path.name == memory.PLAN and in_memory:
            return True
        keys = ("order", "score", "commit")
        return bool(re.match(r"\s*\[\s*\{", text)) and all(re.search(rf'"{key}"\s*:', text) for key in keys)

    def read(self, root: Path, path: Path, text: str) -> Plan:
        folder, file = path.parent, JsonFile(text, shown(root, path))
        items = _ranked(file)
        state, log = memory.read_state(root, folder), memory.read_log(root, folder)
        evidence = memory.read_evidence(root, folder)
        ids = [item.id for _, item in items]
        point = memory.resume_point(ids, state, log)
        # All that is known of these is that the state counts them as applied.
        unlogged = set(ids[: point + 1]) - {entry.id for entry in log}
        tasks: list[Task] = []
        for index, (line, item) in enumerate(items):
            status = _status([entry for entry in log if entry.id == item.id], passed=index <= point)
            task = _task(item, line, status, evidence.get(item.id, ""), tasks[-1:])
            needed = (id for name in item.depends_on or () for id in _meant(name, item.id, ids))
            tasks.append(replace(task, depends_on=tuple(id for id in needed if id not in unlogged)))
        state_name = shown(root, folder / memory.STATE)
        stale = Remark("last_applied_index is an earlier plan's, and is ignored.", path=state_name)
        return Plan(
            path=file.name,
            format=self.name,
            name="pytest-optimizer",
            title="Speed up the test suite",
            digest=digest_of(
                *(msgspec.json.encode(item).decode() for _, item in items), *(t.text for t in tasks)
            ),
            tasks=tuple(tasks),
            policy=POLICY,
            documents=within(root, [path, *(folder / name for name in _INPUTS if (folder / name).exists())]),
            status_files=within(root, [folder / memory.STATE, folder / memory.LOG]),
            timing=memory.read_timing(root, folder, state),
            warnings=(stale,) if point != state.last_applied_index else (),
        )

    def check(self, plan: Plan, repository: Repository, *, resuming: bool) -> None:
        baseline = (repository.root / plan.path).with_name(memory.BASELINE)
        if not baseline.exists():
            raise PlanproofError(
                f"{shown(repository.root, baseline)} is missing, so no gain could be measured.",
                "Run `pytest-optimizer-00-scan` to write it, or name its folder with --memory-dir.",
            )
        own = (*plan.documents, *plan.status_files)
        dirty = repository.dirty_paths()
        stray = [name for name in dirty if name not in own and _FOLDER not in name.split("/")]
        if stray and plan.policy.land == "current" and not resuming:
            raise PlanproofError(
                f"The working tree is not clean: {fit(', '.join(stray))}.",
                "Commit, ignore or remove those files, or give --land branch.",
            )

    def write_back(self, root: Path, plan: Plan, result: RunResult) -> None:
        path = root / plan.path
        write_log(root, path.parent, [item for _, item in _ranked(read_json(root, path))], plan, result)

    def closing(self, root: Path, plan: Plan, result: RunResult) -> str:
        return report.closing(result, memory.read_log(root, (root / plan.path).parent), plan.timing)

    def offers(self, plan: Plan, result: RunResult) -> Sequence[str]:
        return report.OFFERS if result.state in ("done", "failed") and not result.dry_run else ()

    def take_offer(self, root: Path, plan: Plan, choice: int) -> str:
        return report.take_offer(root, choice)


def _ranked(file: JsonFile) -> list[tuple[int, memory.Item]]:
    """The items in order, each with its line."""
    items = converted(file, list[memory.Item])
    return sorted(((file.line(n), item) for n, item in enumerate(items)), key=lambda pair: pair[1].order)


def _meant(name: str, own: str, ids: list[str]) -> list[str]:
    """The ids that a dependency stands for. A heuristic like `H16` stands for the items that apply it."""
    alike = [] if name in ids else [id for id in ids if id.startswith(f"{name}-")]
    return [id for id in alike if id != own] if alike else [name]


def _status(entries: list[memory.LogEntry], *, passed: bool) -> Status:
    if any(entry.commit_sha for entry in entries):
        return "done"
    if not passed:
        return "pending"
    return "failed" if entries and entries[-1].skip_reason and not entries[-1].applied else "skipped"


def _task(item: memory.Item, line: int, status: Status, evidence: str, before: list[Task]) -> Task:
    files, heuristic = tuple(map(cleaned, item.files)), number_of(item.id)
    message = f"{item.commit.subject.strip()}\n\n{item.commit.body.strip()}".strip()
    parts = (
        "Make the one change that this commit message describes. The tests must check what they did before.",
        message,
        aim_of(heuristic),
        evidence and f"What the scan saw: {evidence}",
    )
    return Task(
        id=item.id,
        title=item.commit.subject.strip(),
        text="\n\n".join(filter(None, parts)),
        line=line,
        status=status,
        after=tuple(task.id for task in before),
        files=files,
        changes_tests=files,
        verify=(Check(item.verify, line=line),) if item.verify.strip() else (),
        types_cover=tuple(name for name in files if name.endswith(".py") and heuristic in TYPING),
        commit=message,
    )


def _is_about(root: Path, path: Path) -> bool:
    """Whether a plan in the user's cache is about this repository.

    The cache's folders are named by a hash with no published recipe, so the files must tell.
    """
    try:
        files = {name for _, item in _ranked(read_json(root, path)) for name in item.files}
    except PlanproofError:
        return False
    return 2 * sum((root / name).exists() for name in files) > len(files)
