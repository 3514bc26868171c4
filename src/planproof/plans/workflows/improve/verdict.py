"""Writes the verdict to the index and to the plan, and reports it."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from planproof.markdown.document import parse, plain, set_cell
from planproof.model.display import counted
from planproof.model.judgement import CRITERIA_GATE, VERIFY_GATE
from planproof.model.plan import Plan
from planproof.model.result import Attempt, RunResult, TaskResult
from planproof.plans.records import fit, reason_of, rewrite, stamp
from planproof.plans.workflows.improve.index import Index, index_path
from planproof.text.encoding import Edit, decode, patched
from planproof.text.secrets import mask
from planproof.workspace.git.command import Git

_LONGEST_NOTE = 2100
_NOTES_LABEL = re.compile(r"(?m)^\W*NOTES\W*?:[*_]*")
_SKIPPED = "REJECTED (skipped by a person)"
_NOTE = r"- \*\*Blocked\*\* \(\d{4}-\d\d-\d\d\): .*"
# The first form is a section that was added to hold the note.
_WRITTEN = re.compile(rf"\n\n## Status\n\n{_NOTE}(?=\n*\Z)|\n{_NOTE}")


def without_note(text: str) -> str:
    return _WRITTEN.sub("", text)


def write_verdict(root: Path, plan: Plan, result: RunResult) -> None:
    (task,), path = result.tasks, root / plan.path
    as_read = plan.tasks[0].status
    if task.status == as_read and not task.history and task.status != "pending":
        return
    day = stamp(task.finished_at)[:10]
    note = f"\n- **Blocked** ({day}): {reason_of(task)}"
    rewrite(index_path(path.parent), lambda data: _with_cell(data, path.name, task, _cell(task, result, day)))
    if task.status != "pending" or task.history:
        rewrite(path, lambda data: with_note(data, note if task.status == "failed" else ""))


def _cell(task: TaskResult, result: RunResult, day: str) -> str:
    if task.status == "done":
        how = "accepted by a person" if task.overridden else "approved"
        return f"DONE ({how} on {day}, {'merged' if result.on_current_branch else 'not merged'})"
    if task.status == "failed":
        return f"BLOCKED ({fit(reason_of(task), 160)})"
    if task.status == "skipped":
        return _SKIPPED
    return "IN PROGRESS" if task.status in ("running", "waiting") else "TODO"


def _with_cell(data: bytes, file_name: str, task: TaskResult, cell: str) -> bytes:
    """The index with a plan's new status. DONE and REJECTED stay, and a TODO keeps its remarks."""
    rows = Index(parse(decode(data))).rows_for(task.id, file_name)
    kept = ("done", "skipped", "pending") if cell == "TODO" else ("done", "skipped")
    ours = [entry for entry in rows if entry.status not in kept or entry.cell == _SKIPPED]
    return patched(data, [set_cell(entry.row, entry.column, cell) for entry in ours if len(entry.ids) == 1])


def with_note(data: bytes, note: str) -> bytes:
    data = patched(data, [Edit(*old.span(), "") for old in _WRITTEN.finditer(decode(data))])
    if not note:
        return data
    document = parse(decode(data))
    section = document.whole.section("status$")
    end = len(document.text[: document.starts[section.end - 1] if section else None].rstrip("\n"))
    return patched(data, [Edit(end, end, note if section else f"\n\n## Status\n{note}")])


def closing(root: Path, plan: Plan, result: RunResult) -> str:
    (task,) = result.tasks
    if task.status not in ("done", "failed") or not task.history:
        return ""
    approved = task.status == "done"
    turns = [turn for turn in task.history if turn.phase == "implement"]
    models = ", ".join(dict.fromkeys(turn.model for turn in turns if turn.model))
    rounds = turns[-1].number if turns else 1
    facts = [
        f"Why: {_why(task)}",
        f"Model: {fit(models) or 'the agent reported none'}",
        f"Rounds: {rounds} ({counted(rounds - 1, 'revision')})",
        f"Diff: {_size(root, task)}",
        f"Branch: `{result.branch}`",
        f"Worktree: `{result.worktree}`" if result.worktree else "Worktree: none was kept",
    ]
    sections = {
        "Done criteria": _criteria(plan, task),
        "Notes": _notes(task),
        "Next": _next(plan, result, approved),
    }
    lists = [f"## {title}\n\n- " + "\n- ".join(lines) for title, lines in sections.items() if lines]
    headline = f"# Plan {task.id}: {'APPROVE' if approved else 'BLOCK'}{' (dry run)' * result.dry_run}"
    return "\n\n".join([headline, "- " + "\n- ".join(facts), *lists]) + "\n"


def _why(task: TaskResult) -> str:
    if task.overridden:
        return f"a person accepted it against the gates: {fit(task.overridden)}"
    if task.status == "failed":
        return reason_of(task)
    approved = any(review.verdict == "approve" for review in task.reviews)
    review = "the reviewer approved" if approved else "no reviewer gave a verdict on it"
    return f"no gate failed, and {review}"


def _size(root: Path, task: TaskResult) -> str:
    if not task.base or not (work := task.commit or task.candidate):
        return "no changes"
    size = Git(root).maybe("diff", "--no-ext-diff", "--shortstat", task.base, work, "--")
    return (size or "no changes").strip()


def _criteria(plan: Plan, task: TaskResult) -> list[str]:
    (planned,) = plan.tasks
    lines = [f"{_outcome(check.command, task)}: `{fit(check.command)}`" for check in planned.verify]
    proven = {criterion.text for criterion in task.criteria if criterion.result == "pass"}
    for text in (criterion.text for criterion in planned.criteria):
        lines.append(f"{'pass' if plain(text) in proven else 'not machine-checked'}: {fit(text)}")
    return lines


def _outcome(command: str, task: TaskResult) -> str:
    gates = (gate for gate in task.gates if gate.name == VERIFY_GATE)
    return next((gate.result for gate in gates if gate.detail.startswith(f"`{mask(command)}`")), "not run")


def _notes(task: TaskResult) -> list[str]:
    open_gates = (
        gate for gate in task.gates if gate.result != "pass" and gate.name not in (VERIFY_GATE, CRITERIA_GATE)
    )
    notes = [*task.notes, *(f"{gate.name} ({gate.result}): {gate.detail}" for gate in open_gates)]
    for number, turn in enumerate(task.history, 1):
        lead = f"Round {number}. " if len(task.history) > 1 else ""
        notes += (f"{lead}{note}" for note in _notes_of_round(turn))
    lines = [fit(note, _LONGEST_NOTE) for note in notes]
    was_cut = any(len(line) == _LONGEST_NOTE for line in lines)
    return lines + [f"Some notes are cut short; `planproof log {fit(task.id)}` has them whole."] * was_cut


def _notes_of_round(turn: Attempt) -> Iterator[str]:
    # The notes close the report, so they stand apart where a long account would push them out.
    account, *notes = _NOTES_LABEL.split(turn.report, maxsplit=1)
    if account.strip():
        yield f"The executor's own account: {account}"
    yield from (f"The executor's notes: {note}" for note in notes if note.strip())
    yield from (f"Reviewer: {finding}" for review in turn.reviews for finding in review.findings)
    if turn.rejected and not turn.reviews:
        yield f"Sent back: {turn.rejected}"


def _next(plan: Plan, result: RunResult, approved: bool) -> list[str]:
    if result.dry_run:
        return []
    branch, steps = shlex.quote(result.branch), []
    cleanup = [f"`git worktree remove --force {shlex.quote(result.worktree)}`"] if result.worktree else []
    if not approved:
        again = f"planproof {'next' if result.hosted else 'run'} {shlex.quote(plan.path)}"
        steps.append(f"Try again: `planproof retry {plan.tasks[0].id}`, then `{again}`")
    if not result.on_current_branch:
        cleanup.append(f"`git branch {'-d' if approved else '-D'} {branch}`")
        steps += [f"Nothing is merged or pushed. To merge: `git merge {branch}`"] * approved
    steps += [f"Clean up: {', then '.join(cleanup)}"] * bool(cleanup)
    then = (
        "checks that the criteria hold once it is merged"
        if approved
        else "looks into the block, and rewrites the plan"
    )
    return [*steps, f"`planproof reconcile {plan.tasks[0].id}` or `/improve-reconcile` then {then}."]
