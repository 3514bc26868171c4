"""Creates the progress file, keeps it current, and ends a run with its table."""

from pathlib import Path

from planproof.markdown.blocks import Row
from planproof.markdown.document import parse, set_cell
from planproof.model.judgement import FEATURE_TEST_GATE
from planproof.model.plan import Plan, Status
from planproof.model.result import RunResult, TaskResult
from planproof.plans.records import fit, reason_of, rewrite, stamp
from planproof.plans.workflows.pwk.progress import REASON, Progress, progress_path
from planproof.text.encoding import Edit, decode, patched

_STATES: dict[Status, str] = {
    "pending": "⬜ pending",
    "blocked": "⬜ pending",
    "running": "🔄 in-progress",
    "waiting": "⏸ complete-review",
    "done": "✅ done",
    "failed": "❌ failed",
    "skipped": "⏭ skipped",
}
_BEFORE_1_0 = {"⏸ tests-review": "⏸ test-review", "⏸ complete-review": "⏸ done-review"}


def state_of(task: TaskResult) -> str:
    asked = task.question.kind if task.question else None
    if task.status == "waiting" and asked == "tests":
        return "⏸ tests-review"
    under_review = task.status == "running" and task.stage == "review"
    if under_review or (task.status == "waiting" and asked == "review"):
        return "🔎 review"
    return _STATES[task.status]


def write_progress(root: Path, plan: Plan, result: RunResult, *, noun: str, design: bool) -> None:
    blank = _blank(plan, result, noun, design=design)
    rewrite(progress_path(root / plan.path), lambda data: _updated(data or blank, plan, result))


def _blank(plan: Plan, result: RunResult, noun: str, *, design: bool) -> bytes:
    header = [f"{'Design' if design else 'Plan'}: {plan.path}", f"Branch: {result.branch}"]
    header += [f"Started: {stamp()}", f"Last updated: {stamp()}", *["Feature phase: implementing"] * design]
    columns = ["#", "Done", noun, "Per-req ceremony", "Commit"] if design else ["#", "Status", noun, "Commit"]
    rows = [
        [task.id, "⬜", task.title, "—", "—"] if design else [task.id, "⬜ pending", task.title, "—"]
        for task in plan.tasks
        if task.listed
    ]
    table = "## Requirements\n" * design + _table(columns, rows)
    return "\n\n".join([f"# Progress: {plan.name}", "\n".join(header), table + "\n"]).encode()


def _table(columns: list[str], rows: list[list[str]]) -> str:
    lines = (columns, ["---"] * len(columns), *rows)
    return "\n".join(
        "| " + " | ".join(fit(cell, 300).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def _updated(data: bytes, plan: Plan, result: RunResult) -> bytes:
    progress = Progress(parse(decode(data)))
    rows = progress.paired([task for task in plan.tasks if task.listed])
    as_read = {task.id: task.status for task in plan.tasks}
    edits = [
        edit
        for task in result.tasks
        if task.id in rows and progress.status_of(rows[task.id]) != "done"
        if task.history or task.status != as_read[task.id] or task.status not in ("failed", "skipped")
        for edit in _row(progress, rows[task.id], task)
    ]
    changed = patched(data, edits)
    if any(task.id == "setup" and task.status == "done" for task in result.own_tasks):
        changed = changed if progress.says("setup", "done") else _with_header(changed, "setup", "done")
    if progress.header("Feature phase") and not progress.says("Feature phase", "done"):
        changed = _with_header(changed, "Feature phase", _feature_phase(result))
    return data if changed == data else _with_header(changed, "Last updated", stamp())


def _row(progress: Progress, row: Row, task: TaskResult) -> list[Edit]:
    if task.status == "pending" and progress.status_of(row) == "pending":
        return []
    state = state_of(task)
    if progress.table and progress.table.column("task") is not None:
        state = _BEFORE_1_0.get(state, state)
    reason = f" — Failed: {reason_of(task)}" if task.status == "failed" else ""
    cells = {progress.status: state + reason}
    if progress.bare:
        mark = "🔄" if task.status in ("running", "waiting") else state[0]
        cells = {progress.status: mark, progress.name: REASON.sub("", row.cell(progress.name)) + reason}
    if task.commit:
        cells[progress.commit] = task.commit[:7]
    return [set_cell(row, column, text) for column, text in cells.items() if column is not None]


def _with_header(data: bytes, label: str, value: str) -> bytes:
    progress = Progress(parse(decode(data)))
    if found := progress.header(label):
        gap = "" if found[0][: found.start(1) - found.start()].endswith(" ") else " "
        return patched(data, [Edit(*found.span(1), gap + value)])
    headers = map(progress.header, ("Last updated", "Started", "Branch", "Plan", "Design"))
    if above := next(filter(None, headers), None):
        return patched(data, [Edit(above.end(), above.end(), f"\n{label}: {value}")])
    start = progress.document.starts[progress.table.line - 1] if progress.table else 0
    return patched(data, [Edit(start, start, f"{label}: {value}\n\n")])


def _feature_phase(result: RunResult) -> str:
    settled = sum(task.status in ("done", "skipped") for task in result.tasks)
    if settled < len(result.tasks):
        return f"implementing ({settled}/{len(result.tasks)})"
    return "done" if result.state == "done" else "reviewing"


def _integration(result: RunResult) -> str:
    gates = (gate for task in result.own_tasks if task.status == "done" for gate in task.gates)
    gate = next((gate for gate in gates if gate.name == FEATURE_TEST_GATE), None)
    if gate and gate.result == "pass":
        return f"The integration gate has passed. The feature's test {fit(gate.detail, 400)}."
    why = fit(gate.detail) if gate else "this run did not see a test of the whole feature pass"
    return f"Integration is not verified: {why}. Check the feature yourself."


def closing(plan: Plan, result: RunResult) -> str:
    settled = all(task.status in ("done", "failed", "skipped") for task in result.tasks)
    if not settled or result.dry_run:
        return ""
    rows = [[task.id, state_of(task), task.title, (task.commit or "—")[:7]] for task in result.tasks]
    parts = [_table(["#", "Status", "Requirement", "Commit"], rows)]
    tasks = (*result.tasks, *result.own_tasks)
    failures = [f"- {task.id}: Failed: {reason_of(task)}" for task in tasks if task.status == "failed"]
    follow_ups = [f"- {task.id}: {fit(str(finding), 400)}" for task in tasks for finding in task.follow_ups]
    for title, lines in (("Failures", failures), ("Follow-ups", follow_ups)):
        parts += [f"## {title}", "\n".join(lines)] * bool(lines)
    if result.state == "done":
        parts.append(f"{_integration(result)} Next: `/skill:pwk-finalizing`")
    elif failures:
        parts.append(
            "`/skill:pwk-finalizing` must wait: `planproof retry` or `planproof skip` each failure first."
        )
    return "\n\n".join([f"# Progress: {plan.name}", *parts]) + "\n"
