"""What `planproof reconcile` reads from an improve plan's files, and writes to them."""

from pathlib import Path

from planproof.markdown.document import parse, set_cell
from planproof.model.plan import Plan
from planproof.plans.records import rewrite
from planproof.plans.text.source import read_markdown
from planproof.plans.workflows.improve.drift import drift
from planproof.plans.workflows.improve.index import Index, IndexRow, index_path, read_index
from planproof.plans.workflows.improve.verdict import with_note
from planproof.text.encoding import decode, patched
from planproof.workspace.git.repository import Repository


def setbacks(plan: Plan, repository: Repository) -> list[str]:
    """Say why the plan cannot start: it is blocked, or has drifted."""
    (task,), root = plan.tasks, repository.root
    found = [f"The index has it as {status_cell(root, plan)}"] if task.status == "blocked" else []
    if mismatch := drift(read_markdown(root, root / plan.path), task.files or (), repository):
        found.append(f"The plan has drifted from the code, at line {mismatch.line or 1}: {mismatch.text}.")
    return found


def drift_left(rewritten: Plan, text: str, repository: Repository) -> list[str]:
    """Say where a rewrite is still out of date. Naming a newer commit does not mend an old excerpt."""
    root, scope = repository.root, rewritten.tasks[0].files or ()
    document, original = parse(text, rewritten.path), read_markdown(root, root / rewritten.path)
    mismatch = drift(document, scope, repository, original) or drift(document, scope, repository)
    return [f"It is out of date, at line {mismatch.line or 1}: {mismatch.text}."] if mismatch else []


def status_cell(root: Path, plan: Plan) -> str:
    return _rows(read_index(root, (root / plan.path).parent), plan)[0].cell


def set_status(root: Path, plan: Plan, cell: str) -> None:
    """Write the plan's status in the index, and remove any note that it is blocked."""

    def changed(data: bytes) -> bytes:
        rows = (entry for entry in _rows(Index(parse(decode(data))), plan) if len(entry.ids) == 1)
        return patched(data, [set_cell(entry.row, entry.column, cell) for entry in rows])

    rewrite(root / plan.path, lambda data: with_note(data, ""))
    rewrite(index_path((root / plan.path).parent), changed)


def _rows(index: Index, plan: Plan) -> list[IndexRow]:
    return index.rows_for(plan.tasks[0].id, Path(plan.path).name)
