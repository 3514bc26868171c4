"""One task's whole story: each attempt's prompt, transcript, diff and evidence."""

from collections.abc import Callable, Iterator
from typing import Literal

from planproof.model.result import Attempt, TaskResult
from planproof.views import words
from planproof.views.checkpoint import checkpoint
from planproof.views.diffs import Patches
from planproof.views.task_evidence import Pen
from planproof.views.words import line

Logs = Callable[[str, Literal["prompt", "transcript"]], str]
LARGEST_LOG = 500_000


def task_log(task: TaskResult, logs: Logs, patches: Patches, *, colour: bool) -> str:
    """Where the task stands now, and then how it got there."""
    pen = Pen(colour=colour)
    patch = patches(task.base, task.candidate) if task.base and task.candidate else ""
    lines = [checkpoint(task, patch, colour=colour)]
    for number, attempt in enumerate(task.history, 1):
        heading = (
            f"== Turn {number} of {len(task.history)}: {words.turn(attempt)} ({words.turn_facts(attempt)}) "
        )
        lines += ["", pen.paint(heading.ljust(80, "="), "heading"), *_attempt(attempt, logs, patches, pen)]
    if not task.history:
        lines += ["", "No agent has finished a turn on this task."]
    return "\n".join(lines)


def _attempt(attempt: Attempt, logs: Logs, patches: Patches, pen: Pen) -> Iterator[str]:
    if attempt.rejected:
        yield f"{pen.paint('Rejected:', 'fail')} {line(attempt.rejected, 1000)}"
    transcript = logs(attempt.step, "transcript")
    yield from pen.section("Prompt", pen.quoted(logs(attempt.step, "prompt"), LARGEST_LOG))
    yield from pen.section("Transcript", pen.quoted(transcript, LARGEST_LOG))
    if attempt.report.strip() not in transcript:
        yield from pen.section("The agent's own account", pen.quoted(attempt.report))
    if attempt.base and attempt.work:
        yield from pen.section("Diff", pen.diff(patches(attempt.base, attempt.work)))
    yield from pen.section("Gates", pen.gates(attempt.gates))
    yield from pen.section("Review", pen.reviews(attempt.reviews))
    for review in (review for review in attempt.reviews if review.step):
        for log in ("prompt", "transcript"):
            text = pen.quoted(logs(review.step, log), LARGEST_LOG)
            yield from pen.section(f"The {review.lens} reviewer's {log}", text)
