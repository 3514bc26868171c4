"""Tasks, their history, gates, reviews and diffs as text for a terminal."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from planproof.model.judgement import RED_GATE, GateResult, Review
from planproof.model.result import Attempt, CriterionResult, TaskResult
from planproof.views import phrases
from planproof.views.diffs import changed_since_revision
from planproof.views.phrases import (
    Patches,
    diff_lines,
    red_to_green_heading,
    reviewer,
    safe_block,
    safe_line,
    status_label,
)

Logs = Callable[[str, Literal["prompt", "transcript"]], str]
LARGEST_LOG = 500_000
LONGEST_DIFF = 1_000_000

_CODES = {
    "heading": "1",
    "file": "1",
    "hunk": "36",
    **dict.fromkeys(("pass", "approve", "added"), "32"),
    **dict.fromkeys(("fail", "block", "removed"), "31"),
    **dict.fromkeys(("flag", "revise"), "33"),
    "unchecked": "35",
}
_URGENCY = ("fail", "flag", "unchecked", "pass")


def urgent_first(gates: Iterable[GateResult]) -> list[GateResult]:
    return sorted(gates, key=lambda gate: _URGENCY.index(gate.result))


class Formatter:
    def __init__(self, *, colour: bool) -> None:
        self._colour = colour

    def paint(self, text: str, role: str) -> str:
        return f"\x1b[{_CODES[role]}m{text}\x1b[0m" if self._colour and role in _CODES else text

    def section(self, heading: str, lines: Iterable[str]) -> list[str]:
        """Return the lines under a heading, or nothing if there are none."""
        body = list(lines)
        return ["", self.paint(heading, "heading"), *body] if body else []

    def quoted(self, text: str, limit: int = 6000) -> list[str]:
        """Prefix each line with `|`, so that an agent's text cannot be mistaken for ours."""
        return [f"  | {row}".rstrip() for row in safe_block(text, limit).splitlines()]

    def listed(self, items: Sequence[object], most: int = 50) -> Iterator[str]:
        yield from (f"  {safe_line(str(item), 1000)}" for item in items[:most])
        if len(items) > most:
            yield f"  and {len(items) - most} more"

    def gates(self, gates: Sequence[GateResult]) -> Iterator[str]:
        width = max((len(gate.name) for gate in gates), default=0)
        for gate in urgent_first(gates):
            result = self.paint(f"{gate.result:<9}", gate.result)
            yield f"  {result}  {safe_line(gate.name):<{width}}  {safe_line(gate.detail, 1000)}".rstrip()
            findings = phrases.further_findings(gate)
            shows_output = gate.result != "pass" or gate.name == RED_GATE  # which passes by tests failing
            rest = [*self.listed(findings), *(self.quoted(gate.output) if shows_output else ())]
            yield from (textwrap.indent(row, "    ") for row in rest)

    def criteria(self, criteria: Sequence[CriterionResult]) -> Iterator[str]:
        for number, criterion in enumerate(criteria, 1):
            result = self.paint(f"{criterion.result:<9}", criterion.result)
            yield f"  {result}  {number}. {safe_line(criterion.text, 1000)}"
            yield from (f"{'':14}{row}" for row in self.listed(criterion.tests))

    def reviews(self, reviews: Sequence[Review]) -> Iterator[str]:
        for review in reviews:
            verdict = self.paint(f"{review.verdict:<9}", review.verdict)
            yield f"  {verdict}  {review.lens} review {reviewer(review)}".rstrip()
            yield from (f"    {row}" for row in self.listed(review.findings))

    def diff(self, patch: str, limit: int = LONGEST_DIFF) -> Iterator[str]:
        return (self.paint(text, kind) for kind, text in diff_lines(patch, limit))


def checkpoint(task: TaskResult, patches: Patches, *, colour: bool, longest_diff: int = LONGEST_DIFF) -> str:
    """Show a task with the evidence and the diff that a person needs to decide on it."""
    formatter = Formatter(colour=colour)
    lines = [formatter.paint(f"{safe_line(task.id)}: {safe_line(task.title)}", "heading")]
    if task.question:
        lines.append(safe_block(task.question.text))
    else:
        commit = f" as {', '.join(each[:7] for each in task.commits or [task.commit])}" if task.commit else ""
        why = safe_block(task.overridden or task.reason or "")
        lines.append(f"{status_label(task).capitalize()}{commit}{': ' if why else '.'}{why}")
    lines += _revision(task, patches, formatter, longest_diff)
    lines += formatter.section("Criteria", formatter.criteria(task.criteria))
    lines += formatter.section(red_to_green_heading(task), formatter.listed(task.red_to_green))
    lines += formatter.section("Gates", formatter.gates(task.gates))
    lines += formatter.section("Review", formatter.reviews(task.reviews))
    lines += formatter.section("Self-check", formatter.listed(task.selfcheck))
    lines += formatter.section("Flaky tests", formatter.listed(task.flaky))
    lines += formatter.section("Follow-ups", formatter.listed(task.follow_ups))
    lines += formatter.section("Notes", formatter.listed(task.notes))
    if task.base and task.candidate:
        lines += formatter.section("Diff", formatter.diff(patches(task.base, task.candidate), longest_diff))
    return "\n".join(lines)


def _revision(task: TaskResult, patches: Patches, formatter: Formatter, longest_diff: int) -> Iterator[str]:
    if asked := task.revision:
        yield from formatter.section("You asked", formatter.quoted("\n\n".join(asked.messages)))
        yield from formatter.section("The agent replied", formatter.quoted(asked.reply or ""))
        if (patch := changed_since_revision(task, patches)) is not None:
            rows = formatter.diff(patch, longest_diff) if patch else [f"  {phrases.UNCHANGED}"]
            yield from formatter.section("Changed since you looked", rows)


def task_log(task: TaskResult, logs: Logs, patches: Patches, *, colour: bool) -> str:
    """Render the task's current state, and then each of its turns."""
    formatter = Formatter(colour=colour)
    lines = [checkpoint(task, patches, colour=colour)]
    turns = (
        sorted((*task.history, *task.examinations), key=lambda turn: turn.started_at)
        if task.examinations
        else task.history
    )
    for number, attempt in enumerate(turns, 1):
        name, facts = phrases.attempt_name(attempt), phrases.attempt_facts(attempt)
        heading = f"== Turn {number} of {len(turns)}: {name} ({facts}) "
        lines += ["", formatter.paint(heading.ljust(80, "="), "heading")]
        lines += _attempt(attempt, logs, patches, formatter)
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
