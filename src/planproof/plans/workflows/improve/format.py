"""Finds and reads improve plans. One plan is one task."""

import re
from collections.abc import Iterator
from pathlib import Path

from planproof.markdown.document import Document, parse
from planproof.model.errors import PlanproofError
from planproof.model.plan import Plan, Remark, Task
from planproof.model.policy import Policy
from planproof.model.result import RunResult
from planproof.plans.format import Format
from planproof.plans.identity import digest_of, slug
from planproof.plans.inference.risky_requests import consents
from planproof.plans.records import fit
from planproof.plans.text.source import read_markdown, shown
from planproof.plans.workflows.improve import index, instructions, preconditions, verdict
from planproof.plans.workflows.improve.criteria import done_criteria
from planproof.plans.workflows.improve.index import Index, IndexRow, id_of, same_id
from planproof.plans.workflows.improve.scope import scope_of
from planproof.workspace.git.repository import Repository

POLICY = Policy(
    strict_scope=True, cheaper_executor=True, keep_worktree=True, screen_ci=True, records_progress=True
)
_TITLE = re.compile(r"(?:plan\s+)?\d+[a-z]?\s*[:.—–-]\s*", re.I)


class Improve(Format):
    always_ask = True

    def find(self, root: Path) -> list[Path]:
        """The plans that are TODO with every dependency DONE, or else those left IN PROGRESS."""
        return [path for name in index.FOLDERS for path in _ready(root, root / name)]

    def numbered(self, root: Path, number: str) -> list[Path]:
        folders = [root / name for name in index.FOLDERS if _index(root, root / name).entries]
        return [path for folder in folders for path in index.plan_files(folder, number)]

    def claims(self, path: Path, text: str) -> bool:
        if not id_of(path) or not text.strip():
            return False
        templated = re.search(r"(?im)^> \*\*drift check|^- \*\*planned at\b", text)
        return bool(templated or _index(path.parent, path.parent).entries)

    def stands_for(self, path: Path, text: str) -> list[Path]:
        is_index = path == index.index_path(path.parent) and Index(parse(text)).entries
        return (_ready(path.parent, path.parent) or index.plan_files(path.parent)) if is_index else []

    def read(self, root: Path, path: Path, text: str) -> Plan:
        name, index_name = shown(root, path), shown(root, index.index_path(path.parent))
        document = parse(verdict.without_note(text), name)
        plan_id = id_of(path) or ""
        rows = index.read_index(root, path.parent).rows_for(plan_id, path.name)
        topic = slug(path.stem[len(plan_id) :])
        label = _TITLE.match(document.title)
        title = document.title[label.end() :] if label else document.title or topic
        scope = scope_of(document, root, index_name)
        verify, criteria = done_criteria(document)
        task = Task(
            id=plan_id,
            title=title,
            text=document.unmarked.strip(),
            line=1,
            status=(rows and rows[0].status) or "pending",
            needs=tuple(needed for needed in _needs(rows, document) if not same_id(needed, plan_id)),
            files=scope.files or None,
            files_complete=scope.complete,
            verify=verify,
            criteria=criteria,
            tests=instructions.tests_mode(document, scope.files),
            commit=instructions.commit_subject(document, title),
        )
        return Plan(
            path=name,
            format=self.name,
            name=f"{plan_id}-{topic}",
            title=title,
            digest=digest_of(task.text),
            tasks=(task,),
            policy=POLICY,
            branch=instructions.branch_of(document, plan_id, topic),
            setup=instructions.install_commands(document),
            documents=(name,),
            status_files=(index_name,),
            warnings=tuple(_warnings(task, document)),
            faults=tuple(_faults(plan_id, rows, index_name)),
            consents=consents(document.text, ci=POLICY.screen_ci),
        )

    def check(self, plan: Plan, repository: Repository, *, resuming: bool) -> None:
        preconditions.check(plan, repository, resuming=resuming)

    def write_back(self, root: Path, plan: Plan, result: RunResult) -> None:
        if not result.dry_run:
            verdict.write_verdict(root, plan, result)

    def closing(self, root: Path, plan: Plan, result: RunResult) -> str:
        return verdict.closing(root, plan, result)


def _index(root: Path, folder: Path) -> Index:
    """A folder's index. It is empty if it cannot be read, so that the search for other plans goes on."""
    try:
        return index.read_index(root, folder)
    except PlanproofError:
        return Index(parse(""))


def _ready(root: Path, folder: Path) -> list[Path]:
    table = _index(root, folder)
    ready, begun = [], []
    for path in index.plan_files(folder):
        rows = table.rows_for(id_of(path) or "", path.name)
        if rows and rows[0].status == "pending":
            needs = _needs(rows, read_markdown(root, path))
            if all(any(row.status == "done" for row in table.rows_for(needed)) for needed in needs):
                ready.append(path)
        elif rows and rows[0].status == "running":
            begun.append(path)
    return ready or begun


def _needs(rows: list[IndexRow], document: Document) -> tuple[str, ...]:
    """The plans that this one depends on: by the index, or by the plan if the index names none."""
    listed = index.referenced(rows[0].depends_on or "") if rows else ()
    return listed or index.referenced(instructions.status_field(document, "depends on"))


def _warnings(task: Task, document: Document) -> Iterator[Remark]:
    stated = index.referenced(instructions.status_field(document, "depends on"))
    if extra := [id for id in stated if not any(same_id(id, needed) for needed in (task.id, *task.needs))]:
        yield Remark(f"The plan also depends on {', '.join(extra)}, but the index does not. The index holds.")
    if task.files is None:
        yield Remark("No files are listed under Scope, so the scope cannot be checked.")


def _faults(plan_id: str, rows: list[IndexRow], index_name: str) -> Iterator[Remark]:
    if not rows:
        mend = "Add a row for it, with the status TODO, to a table with Plan and Status columns."
        yield Remark(f"The index has no row for plan {plan_id}.", path=index_name, mend=mend)
    for entry in rows:
        line = entry.row.line
        if entry.status is None:
            text = f"Plan {plan_id} has the unknown status '{fit(entry.cell, 60)}'."
            yield Remark(text, line, index_name, f"Begin the cell with one of {', '.join(index.WORDS)}.")
        elif entry.status != rows[0].status:
            text = f"Plan {plan_id} has another status here than on line {rows[0].row.line}."
            yield Remark(text, line, index_name, "Keep one row for it.")
        elif len(entry.ids) > 1 and entry.status != "done":
            text = f"Plan {plan_id} shares its row with other plans, so its status cannot be recorded."
            yield Remark(text, line, index_name, "Give it a row of its own.")
