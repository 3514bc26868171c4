"""Shows one task's history: each attempt's prompt, transcript, diff and evidence."""

from collections.abc import Callable, Iterator
from typing import Literal

from planproof.model.result import Attempt, TaskResult
from planproof.views import phrases
from planproof.views.diffs import Patches
from planproof.views.phrases import safe_line
from planproof.views.terminal import Formatter, checkpoint

Logs = Callable[[str, Literal["prompt", "transcript"]], str]
LARGEST_LOG = 500_000


def task_log(task: TaskResult, logs: Logs, patches: Patches, *, colour: bool) -> str:
    """Render the task's current state, and then each of its turns."""
    formatter = Formatter(colour=colour)
    patch = patches(task.base, task.candidate) if task.base and task.candidate else ""
    lines = [checkpoint(task, patch, colour=colour)]
    for number, attempt in enumerate(task.history, 1):
        name, facts = phrases.attempt_name(attempt), phrases.attempt_facts(attempt)
        heading = f"== Turn {number} of {len(task.history)}: {name} ({facts}) "
        lines += [
            "",
            formatter.paint(heading.ljust(80, "="), "heading"),
            *_attempt(attempt, logs, patches, formatter),
        ]
    if not task.history:
        lines += ["", "No agent has finished a turn on this task."]
    return "\n".join(lines)


def _attempt(attempt: Attempt, logs: Logs, patches: Patches, formatter: Formatter) -> Iterator[str]:
    if attempt.rejected:
        yield f"{formatter.paint('Rejected:', 'fail')} {safe_line(attempt.rejected, 1000)}"
    transcript = logs(attempt.step, "transcript")
    yield from formatter.section("Prompt", formatter.quoted(logs(attempt.step, "prompt"), LARGEST_LOG))
    yield from formatter.section("Transcript", formatter.quoted(transcript, LARGEST_LOG))
    if attempt.report.strip() not in transcript:
        yield from formatter.section("The agent's own account", formatter.quoted(attempt.report))
    if attempt.base and attempt.work:
        yield from formatter.section("Diff", formatter.diff(patches(attempt.base, attempt.work)))
    yield from formatter.section("Gates", formatter.gates(attempt.gates))
    yield from formatter.section("Review", formatter.reviews(attempt.reviews))
    for review in (review for review in attempt.reviews if review.step):
        for log in ("prompt", "transcript"):
            text = formatter.quoted(logs(review.step, log), LARGEST_LOG)
            yield from formatter.section(f"The {review.lens} reviewer's {log}", text)
