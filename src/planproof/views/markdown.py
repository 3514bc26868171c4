"""A run as Markdown for a pull request's body."""

from collections.abc import Iterable, Iterator, Sequence

from planproof.model.judgement import GateResult
from planproof.model.result import RunResult, TaskResult
from planproof.text.display import counted
from planproof.views import words
from planproof.views.concerns import HEADINGS, UNTESTED, Concern, concerns, untested
from planproof.views.inert import code, inert
from planproof.views.task_evidence import urgent_first

LARGEST = 60_000
"""Bytes. GitHub takes 65,536 characters in a body, and the author may want to add a few."""
_ELSEWHERE = "`planproof report --html FILE` has everything"


def markdown(result: RunResult) -> str:
    """Concerns come first. A long run is shortened until it fits, its evidence before the rest."""
    result = words.at_rest(result)
    for most, detailed in (
        (400, 400),
        (400, 40),
        (400, 10),
        (200, 0),
        (100, 0),
        (50, 0),
        (20, 0),
        (5, 0),
        (1, 0),
    ):
        text = "\n\n".join("\n".join(lines) for lines in _blocks(result, most, detailed) if lines) + "\n"
        if len(text.encode()) <= LARGEST:
            break
    return text


def _blocks(result: RunResult, most: int, detailed: int) -> Iterator[list[str]]:
    tasks = [*result.tasks, *(task for task in result.own_tasks if task.status != "pending")]
    yield [f"## {inert(result.title or result.plan)}"]
    yield [" ".join(_headline(result))]
    yield [f"> {inert(result.reason, 1000)}"] if result.reason else []
    yield [f"**{UNTESTED}**"] if untested(result) else []
    for kind, found in concerns(result).items():
        yield _section(HEADINGS[kind], [_concern(concern) for concern in found], min(most, 40))
    yield _section("Tasks", [_row(task) for task in tasks], most, head=_TABLE)
    timing = [f"- {words.timing(result)}"] if result.timing else []
    yield _section("The final tree", [*_gates(result.final_gates), *timing], most)
    yield _section(
        "Cost", [f"- {inert(model)}: {_price(cost)}" for model, cost in words.model_costs(result)], most
    )
    yield _section("Notes", [f"- {inert(note, 600)}" for note in result.notes], most)
    worked = [task for task in tasks if task.gates or task.history]
    if worked:
        yield ["### Evidence"]
        yield from (list(_evidence(task)) for task in worked[:detailed])
    if left_out := worked[detailed:]:
        yield [f"The evidence for {counted(len(left_out), 'task')} does not fit here; {_ELSEWHERE}."]


def _headline(result: RunResult) -> Iterator[str]:
    yield f"**{words.verdict(result)}: {words.tally(result)}.**"
    yield f"Planproof ran {code(result.plan)} on {code(result.branch)} in {words.duration(result.seconds)}."
    if spent := words.spent(result.usage):
        yield f"It cost {_price(spent)}."
    if proven := words.red_to_green(result):
        yield f"{counted(proven, 'test')} went from red to green."
    if rejected := words.rejections(result):
        yield f"Work was sent back {counted(rejected, 'time')}."


def _price(text: str) -> str:
    return text.replace("$", r"\$").replace("<", r"\<")


def _section(heading: str, entries: Sequence[str], most: int, head: Sequence[str] = ()) -> list[str]:
    more = ["", f"And {len(entries) - most} more; {_ELSEWHERE}."] if entries[most:] else []
    return [f"### {heading}", "", *head, *entries[:most], *more] if entries else []


def _concern(concern: Concern) -> str:
    about = words.some([inert(task, 40) for task in concern.tasks])
    lead = f"- **{about}**: " if about else "- "
    return "\n".join([lead + inert(concern.text, 400), *_nested(map(inert, concern.details))])


def _nested(entries: Iterable[str], most: int = 5) -> list[str]:
    listed = list(entries)
    more = [f"and {len(listed) - most} more"] if listed[most:] else []
    return [f"  - {entry}" for entry in (*listed[:most], *more)]


_TABLE = ("| Task | Status | Commit | Evidence |", "|---|---|---|---|")


def _row(task: TaskResult) -> str:
    name = f"**{inert(task.id, 40)}** {inert(task.title, 100)}"
    cells = (name, words.standing(task), (task.commit or "")[:7], inert(words.gist(task)))
    return f"| {' | '.join(cells)} |"


def _gates(gates: Sequence[GateResult]) -> Iterator[str]:
    for gate in urgent_first(gates):
        result = gate.result if gate.result == "pass" else f"**{gate.result}**"
        yield f"- {inert(gate.name)}: {result}" + (f", {inert(gate.detail)}" if gate.detail else "")


def _evidence(task: TaskResult) -> Iterator[str]:
    yield from (f"#### {inert(task.id, 40)}: {inert(task.title)}", "")
    if task.red_to_green:
        yield f"- {words.proven_tests(task)}"
        yield from _nested(map(code, task.red_to_green), 10)
    yield from _gates(task.gates)
    for review in task.reviews:
        yield f"- {review.lens} review: {review.verdict}, {inert(words.reviewer(review))}".rstrip(", ")
        yield from _nested(inert(str(finding), 400) for finding in review.findings)
    for attempt in task.history:
        if attempt.rejected:
            yield f"- {words.turn(attempt).capitalize()} was rejected: {inert(attempt.rejected, 300)}"
    for heading, entries in (("Self-check", task.selfcheck), ("Notes", task.notes)):
        if entries:
            yield from (f"- {heading}", *_nested(inert(entry, 400) for entry in entries))
