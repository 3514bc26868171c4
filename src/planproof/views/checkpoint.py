"""Where a task stands, with all that a person needs in order to decide on it."""

from planproof.model.result import TaskResult
from planproof.views.task_evidence import Pen
from planproof.views.words import block, line, proven_tests, standing


def checkpoint(task: TaskResult, patch: str, *, colour: bool) -> str:
    pen = Pen(colour=colour)
    lines = [pen.paint(f"{line(task.id)}: {line(task.title)}", "heading")]
    if task.question:
        lines.append(block(task.question.text))
    else:
        commit = f" as {task.commit[:7]}" if task.commit else ""
        why = block(task.overridden or task.reason or "")
        lines.append(f"{standing(task).capitalize()}{commit}{': ' if why else '.'}{why}")
    lines += pen.section(proven_tests(task), pen.listed(task.red_to_green))
    lines += pen.section("Gates", pen.gates(task.gates))
    lines += pen.section("Review", pen.reviews(task.reviews))
    lines += pen.section("Self-check", pen.listed(task.selfcheck))
    lines += pen.section("Flaky tests", pen.listed(task.flaky))
    lines += pen.section("Follow-ups", pen.listed(task.follow_ups))
    lines += pen.section("Notes", pen.listed(task.notes))
    lines += pen.section("Diff", pen.diff(patch))
    return "\n".join(lines)
