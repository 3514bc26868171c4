"""A run as Markdown for a pull request's body.

Untrusted text is escaped, so that it makes no HTML, link, mention or broken table. Forges find mentions,
issue numbers and addresses after rendering, where a backslash has no effect. So those go into code spans.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from planproof.model.display import counted
from planproof.model.judgement import GateResult
from planproof.model.result import RunResult, TaskResult
from planproof.views import phrases
from planproof.views.concerns import HEADINGS, UNTESTED, Concern, concerns, untested
from planproof.views.phrases import safe_line
from planproof.views.terminal import urgent_first

LARGEST = 60_000
"""Bytes. GitHub takes 65,536 characters in a body, and the author may want to add a few."""
_LIMITS = ((400, 400), (400, 40), (400, 10), (200, 0), (100, 0), (50, 0), (20, 0), (5, 0), (1, 0))
"""Entries in a section, and tasks with their evidence. Each pair is tried until the report fits."""

_TABLE = ("| Task | Status | Commit | Evidence |", "|---|---|---|---|")
_SEE_HTML = "`planproof report --html FILE` has everything"
_PIECE = re.compile(r"(?<!\S)`(?P<span>[^`|]+)`(?=[.,:;]?(?:\s|$))|[^\s|]+|\|")
_ACTIVE = re.compile(r"@|#\d|://|www\.|\bGH-\d|[!%&~]\d|:[\w+-]+:|\$", re.IGNORECASE)
# An underscore inside a word starts nothing.
_MARKUP = re.compile(r"[\\`*\[\]<>&~#]|(?<![^\W_])_|_(?![^\W_])")
_STARTS_A_BLOCK = re.compile(r"^(\d*)([-+.)])")


def markdown(result: RunResult) -> str:
    """Render the run, concerns first. A long report is shortened until it fits, evidence first."""
    result = phrases.without_stale_stages(result)
    for most, detailed in _LIMITS:
        text = "\n\n".join("\n".join(lines) for lines in _blocks(result, most, detailed) if lines) + "\n"
        if len(text.encode()) <= LARGEST:
            break
    return text


def _blocks(result: RunResult, most: int, detailed: int) -> Iterator[list[str]]:
    tasks = [*result.tasks, *(task for task in result.own_tasks if task.status != "pending")]
    yield [f"## {escape(result.title or result.plan)}"]
    yield [" ".join(_headline(result))]
    yield [f"> {escape(result.reason, 1000)}"] if result.reason else []
    yield [f"**{UNTESTED}**"] if untested(result) else []
    for kind, found in concerns(result).items():
        yield _section(HEADINGS[kind], [_concern(concern) for concern in found], min(most, 40))
    yield _section("Tasks", [_row(task) for task in tasks], most, head=_TABLE)
    timing = [f"- {phrases.timing(result)}"] if result.timing else []
    yield _section("The final tree", [*_gates(result.final_gates), *timing], most)
    costs = [f"- {escape(model)}: {_price(cost)}" for model, cost in phrases.model_costs(result)]
    yield _section("Cost", costs, most)
    yield _section("Notes", [f"- {escape(note, 600)}" for note in result.notes], most)
    worked = [task for task in tasks if task.gates or task.history]
    if worked:
        yield ["### Evidence"]
        yield from (list(_evidence(task)) for task in worked[:detailed])
    if left_out := worked[detailed:]:
        yield [f"The evidence for {counted(len(left_out), 'task')} does not fit here; {_SEE_HTML}."]


def _headline(result: RunResult) -> Iterator[str]:
    yield f"**{phrases.state_label(result)}: {phrases.task_counts(result)}.**"
    yield f"Planproof ran {code(result.plan)} on {code(result.branch)} in {phrases.duration(result.seconds)}."
    if spent := phrases.cost_or_tokens(result.usage):
        yield f"It cost {_price(spent)}."
    if proven := phrases.count_red_to_green(result):
        yield f"{counted(proven, 'test')} went from red to green."
    if rejected := phrases.count_rejections(result):
        yield f"Work was sent back {counted(rejected, 'time')}."


def _price(text: str) -> str:
    return text.replace("$", r"\$").replace("<", r"\<")


def _section(heading: str, entries: Sequence[str], most: int, head: Sequence[str] = ()) -> list[str]:
    more = ["", f"And {len(entries) - most} more; {_SEE_HTML}."] if entries[most:] else []
    return [f"### {heading}", "", *head, *entries[:most], *more] if entries else []


def _concern(concern: Concern) -> str:
    about = phrases.join_some([escape(task, 40) for task in concern.tasks])
    lead = f"- **{about}**: " if about else "- "
    return "\n".join([lead + escape(concern.text, 400), *_nested(map(escape, concern.details))])


def _nested(entries: Iterable[str], most: int = 5) -> list[str]:
    listed = list(entries)
    more = [f"and {len(listed) - most} more"] if listed[most:] else []
    return [f"  - {entry}" for entry in (*listed[:most], *more)]


def _row(task: TaskResult) -> str:
    name = f"**{escape(task.id, 40)}** {escape(task.title, 100)}"
    cells = (name, phrases.status_label(task), (task.commit or "")[:7], escape(phrases.status_detail(task)))
    return f"| {' | '.join(cells)} |"


def _gates(gates: Sequence[GateResult]) -> Iterator[str]:
    for gate in urgent_first(gates):
        result = gate.result if gate.result == "pass" else f"**{gate.result}**"
        yield f"- {escape(gate.name)}: {result}" + (f", {escape(gate.detail)}" if gate.detail else "")


def _criteria(task: TaskResult, most: int = 50) -> Iterator[str]:
    if not task.criteria:
        return
    yield from ("| | Criterion | Result | Proven by |", "|---|---|---|---|")
    for number, criterion in enumerate(task.criteria[:most], 1):
        result = criterion.result if criterion.tests else f"**{criterion.result}**"
        tests = phrases.join_some([escape(f"`{test}`") for test in criterion.tests])
        yield f"| {number} | {escape(criterion.text, 300)} | {result} | {tests} |"
    yield from (
        ["", f"And {len(task.criteria) - most} more; {_SEE_HTML}.", ""] if task.criteria[most:] else [""]
    )


def _evidence(task: TaskResult) -> Iterator[str]:
    yield from (f"#### {escape(task.id, 40)}: {escape(task.title)}", "")
    yield from _criteria(task)
    if task.red_to_green:
        yield f"- {phrases.red_to_green_heading(task)}"
        yield from _nested(map(code, task.red_to_green), 10)
    yield from _gates(task.gates)
    for review in task.reviews:
        yield f"- {review.lens} review: {review.verdict}, {escape(phrases.reviewer(review))}".rstrip(", ")
        yield from _nested(escape(str(finding), 400) for finding in review.findings)
    for attempt in task.history:
        if attempt.rejected:
            name = phrases.attempt_name(attempt).capitalize()
            yield f"- {name} was rejected: {escape(attempt.rejected, 300)}"
    for heading, entries in (("Self-check", task.selfcheck), ("Notes", task.notes)):
        if entries:
            yield from (f"- {heading}", *_nested(escape(entry, 400) for entry in entries))


def escape(text: str, limit: int = 200) -> str:
    """Return the text as one escaped line. Its own code spans stay code."""
    return _PIECE.sub(_piece, safe_line(text, limit))


def code(text: str, limit: int = 200) -> str:
    """Return the text as a code span. Not for a table's cell, which a `|` in it would end."""
    text = safe_line(text, limit) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def _piece(match: re.Match[str]) -> str:
    word = match[0]
    if match["span"]:
        return word
    if word == "|":
        return "&#124;"
    if _ACTIVE.search(word):
        bare = word.rstrip(",;")
        return code(bare, len(bare)) + word[len(bare) :]
    word = _MARKUP.sub(r"\\\g<0>", word)
    return _STARTS_A_BLOCK.sub(r"\1\\\2", word) if match.start() == 0 else word
