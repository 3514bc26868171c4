"""Tells what happened in the demo's run, from its result."""

from collections.abc import Iterator
from textwrap import fill

from planproof.model.judgement import STRENGTH_GATE
from planproof.model.result import RunResult, TaskResult
from planproof.views.phrases import criteria_count, safe_line

_LABEL_WIDTH = 20


def story(result: RunResult) -> str:
    return "\n\n".join("\n".join([f"{task.id}  {task.title}", *_events(task)]) for task in result.tasks)


def _events(task: TaskResult) -> Iterator[str]:
    """Each turn that was followed by another, with the reason and what came of it."""
    for attempt, answer in zip(task.history, task.history[1:], strict=False):
        strength = [gate for gate in attempt.gates if gate.name == STRENGTH_GATE and gate.result != "pass"]
        if not (attempt.rejected or strength):
            continue
        yield _line("The agent said:", f'"{_last_line(attempt.report)}"')
        if attempt.rejected:
            yield _line("Planproof found:", attempt.rejected)
        for gate in strength:
            yield _line("Planproof found:", f"{gate.name}: {gate.detail}, such as")
            yield from (_line("", str(finding)) for finding in gate.findings[:1])
        yield _line("The next turn:", f'"{_last_line(answer.report)}"')
        if strength:
            yield from (_line("Now:", gate.detail) for gate in task.gates if gate.name == STRENGTH_GATE)
    if task.criteria:
        yield _line("Now:", f"{criteria_count(task)}, by tests of an examiner who never saw the code")
    for number, criterion in enumerate(task.criteria, 1):
        tests = ", ".join(test.rpartition("::")[2] for test in criterion.tests)
        yield f"    {number}. {criterion.text:<32} {criterion.result}: {tests}"


def _last_line(report: str) -> str:
    return report.strip().rpartition("\n")[2]


def _line(label: str, text: str) -> str:
    lead = f"  {label}".ljust(_LABEL_WIDTH)
    indent = " " * _LABEL_WIDTH
    return fill(
        safe_line(text, 400), 80, initial_indent=lead, subsequent_indent=indent, break_long_words=False
    )
