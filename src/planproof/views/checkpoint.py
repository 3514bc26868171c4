"""All that a person needs in order to answer a waiting task."""

from planproof.model.result import TaskResult
from planproof.views.evidence import Pen
from planproof.views.words import block, line, proven_tests


def checkpoint(task: TaskResult, patch: str, *, colour: bool) -> str:
    pen = Pen(colour=colour)
    lines = [pen.paint(f"{line(task.id)}: {line(task.title)}", "heading")]
    if task.question:
        lines.append(block(task.question.text))
    lines += pen.section(proven_tests(task), pen.listed(task.red_to_green))
    lines += pen.section("Gates", pen.gates(task.gates))
    lines += pen.section("Review", pen.reviews(task.reviews))
    lines += pen.section("Self-check", pen.listed(task.selfcheck))
    lines += pen.section("Notes", pen.listed(task.notes))
    lines += pen.section("Diff", pen.diff(patch))
    return "\n".join(lines)
