"""Shows one task with the evidence and the diff that a person needs to decide on it."""

from planproof.model.result import TaskResult
from planproof.views.phrases import red_to_green_heading, safe_block, safe_line, status_label
from planproof.views.terminal import Formatter


def checkpoint(task: TaskResult, patch: str, *, colour: bool) -> str:
    formatter = Formatter(colour=colour)
    lines = [formatter.paint(f"{safe_line(task.id)}: {safe_line(task.title)}", "heading")]
    if task.question:
        lines.append(safe_block(task.question.text))
    else:
        commit = f" as {task.commit[:7]}" if task.commit else ""
        why = safe_block(task.overridden or task.reason or "")
        lines.append(f"{status_label(task).capitalize()}{commit}{': ' if why else '.'}{why}")
    lines += formatter.section(red_to_green_heading(task), formatter.listed(task.red_to_green))
    lines += formatter.section("Gates", formatter.gates(task.gates))
    lines += formatter.section("Review", formatter.reviews(task.reviews))
    lines += formatter.section("Self-check", formatter.listed(task.selfcheck))
    lines += formatter.section("Flaky tests", formatter.listed(task.flaky))
    lines += formatter.section("Follow-ups", formatter.listed(task.follow_ups))
    lines += formatter.section("Notes", formatter.listed(task.notes))
    lines += formatter.section("Diff", formatter.diff(patch))
    return "\n".join(lines)
