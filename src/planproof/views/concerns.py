"""Collects what a person should know before merging, most urgent first."""

from collections.abc import Iterator
from typing import NamedTuple

from planproof.model.display import counted, listed
from planproof.model.judgement import EXAMINER_GATE, SUITE_GATE, GateResult, having
from planproof.model.result import RunResult, TaskResult
from planproof.views.phrases import further_findings, safe_line

HEADINGS = {
    "waiting": "Needs you",
    "failed": "Failed",
    "skipped": "Skipped",
    "blocked": "Blocked",
    "overridden": "Overridden",
    "flag": "Flagged",
    "unchecked": "Unchecked",
    "follow-up": "Follow-ups",
}
ABOUT_STATUS = ("waiting", "failed", "skipped", "blocked")
"""The kinds that say why a task is not done."""
UNTESTED = "No tests stand behind this work: the suite is unchecked."


class Concern(NamedTuple):
    kind: str
    """A key of HEADINGS."""
    text: str
    details: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    """Empty when it is about the whole run."""


def concerns(result: RunResult) -> dict[str, list[Concern]]:
    """Return the run's concerns by kind. One that several tasks share is listed once."""
    of_tasks: dict[Concern, list[str]] = {}
    for task in result.all_tasks:
        for concern in dict.fromkeys(_of_task(task)):
            of_tasks.setdefault(concern, []).append(task.id)
    said = " ".join(concern.text for concern in of_tasks)
    of_run: dict[Concern, list[str]] = {concern: [] for concern in _of_run(result, said)}
    kinds: dict[str, list[Concern]] = {kind: [] for kind in HEADINGS}
    for concern, tasks in (of_run | of_tasks).items():
        kinds[concern.kind].append(concern._replace(tasks=tuple(tasks)))
    return {kind: found for kind, found in kinds.items() if found}


def untested(result: RunResult) -> bool:
    """Whether the suite was unchecked for all of the work. One that ran in part has findings for the rest."""
    final = [gate for gate in result.final_gates if gate.name == SUITE_GATE]
    suites = final or [gate for task in result.tasks for gate in task.gates if gate.name == SUITE_GATE]
    return bool(suites) and all(gate.result == "unchecked" and not gate.findings for gate in suites)


def _of_run(result: RunResult, said: str) -> Iterator[Concern]:
    """`said` is the text of the tasks' concerns. A failing check that it names is not named again."""
    if result.question:
        yield Concern("waiting", safe_line(result.question.text, 400))
    for gate in result.final_gates:
        if gate.result != "pass":
            yield _of_gate("failed" if gate.result == "fail" else gate.result, gate, "final ")
    yield from _unexamined(result)
    if baseline := result.baseline:
        checks = tuple(check for check in baseline.failing_checks if f"`{check}`" not in said)
        for noun, names in (("test", baseline.failing), ("check", checks)):
            if names:
                text = f"{counted(len(names), noun)} failed before the run, and held up no task"
                if noun == "test" and baseline.could_write_to_checkout:
                    text += ". Their files were also run in your checkout, where they could write"
                yield Concern("unchecked", text, (listed(map(safe_line, names), 5),))
        if names := baseline.skipped:  # perhaps for want of an ignored file, which the user's checkout has
            text = f"A clean checkout skips {counted(len(names), 'test')}, which guarded nothing"
            yield Concern("unchecked", text, (listed(map(safe_line, names), 5),))


def _unexamined(result: RunResult) -> Iterator[Concern]:
    """Count the unchecked criteria of the tasks that had no examiner, and offer one if the run had none."""
    done = [task for task in result.tasks if task.status == "done" and task.gates]
    unexamined = [task for task in done if not _was_examined(task)]
    if count := sum(not criterion.tests for task in unexamined for criterion in task.criteria):
        text = f"{'1 criterion has' if count == 1 else f'{count} criteria have'} no proof"
        is_known = "--examine" in result.flags or len(unexamined) < len(done)
        offer = "" if is_known else ". With --examine, a second agent writes tests from each task's text"
        yield Concern("unchecked", text + offer)


def _was_examined(task: TaskResult) -> bool:
    return any(gate.name == EXAMINER_GATE for gate in task.gates)


def _of_task(task: TaskResult) -> Iterator[Concern]:
    if task.status == "waiting":
        text = task.question.text if task.question else task.reason or "Waits for a decision."
        yield Concern("waiting", safe_line(text, 400), _findings(having("flag", task.gates)))
    elif task.status == "failed":
        yield Concern(
            "failed", safe_line(task.reason or "No reason given.", 400), _findings(having("fail", task.gates))
        )
    elif task.status in ("skipped", "blocked"):  # naming the task keeps it from being merged with others
        yield Concern(task.status, safe_line(task.reason or "No reason given.", 400), tasks=(task.id,))
    elif task.status == "done":
        yield from _of_finished(task)
    for finding in task.follow_ups:
        yield Concern("follow-up", safe_line(str(finding), 400))


def _of_finished(task: TaskResult) -> Iterator[Concern]:
    if task.overridden is not None:
        failed = tuple(safe_line(f"{gate.name} failed: {gate.detail}") for gate in having("fail", task.gates))
        yield Concern("overridden", f"accepted by a person: {safe_line(task.overridden, 400)}", failed)
    for gate in task.gates:
        if gate.result in ("flag", "unchecked"):
            yield _of_gate(gate.result, gate)
    unproven = [
        f"{n}. {safe_line(each.text, 300)}" for n, each in enumerate(task.criteria, 1) if not each.tests
    ]
    if unproven and _was_examined(task):
        yield Concern("unchecked", "criteria that no test of the examiner's proves", tuple(unproven))
    if task.flaky:
        yield Concern(
            "flag", "flaky: failed, then passed on the same tree", tuple(map(safe_line, task.flaky))
        )


def _of_gate(kind: str, gate: GateResult, prefix: str = "") -> Concern:
    return Concern(kind, safe_line(f"{prefix}{gate.name}: {gate.detail}", 400), _findings((gate,)))


def _findings(gates: tuple[GateResult, ...]) -> tuple[str, ...]:
    return tuple(safe_line(str(found), 300) for gate in gates for found in further_findings(gate))
