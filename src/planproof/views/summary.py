"""The plain-text summary that `run` and `status` print."""

import textwrap
from collections.abc import Iterator, Sequence

from planproof.model.display import listed
from planproof.model.judgement import having
from planproof.model.result import RunResult, TaskResult
from planproof.views import phrases
from planproof.views.advice import advice
from planproof.views.concerns import ABOUT_STATUS, HEADINGS, UNTESTED, Concern, concerns, untested
from planproof.views.phrases import safe_line

MOST = 10
"""The most entries that a section shows. The report has the rest."""


def summary(result: RunResult, *, latest: bool = True) -> str:
    """Render the summary. What matters most comes last, where a terminal leaves it in view."""
    result = phrases.without_stale_stages(result)
    found = concerns(result)
    titles = {task.id: task.title for task in result.all_tasks}
    sections = [
        *_tasks(result),
        _section("Notes", [[f"  {note}"] for note in _notes(result)]),
        *(
            _section(HEADINGS[kind], [list(_concern(c, titles)) for c in found[kind]])
            for kind in reversed(found)
        ),
        list(_outcome(result)),
        list(_next(result, latest)),
        [UNTESTED] if untested(result) else [],
    ]
    return "\n\n".join("\n".join(section) for section in sections if section)


def next_commands(result: RunResult, *, latest: bool = True) -> list[str]:
    return [entry.command for entry in advice(result, latest=latest)]


def _section(heading: str, entries: Sequence[Sequence[str]]) -> list[str]:
    if not entries:
        return []
    more = [f"  and {len(entries) - MOST} more"] if len(entries) > MOST else []
    return [heading, *(text for entry in entries[:MOST] for text in entry), *more]


def _tasks(result: RunResult) -> Iterator[list[str]]:
    groups: dict[str, list[TaskResult]] = {}
    for task in (*result.tasks, *(own for own in result.own_tasks if own.commit or own.status == "running")):
        groups.setdefault("landed" if task.commit else task.status, []).append(task)
    headings = {
        "landed": f"{'Proven' if result.onto else 'Landed'} on {safe_line(result.onto or result.branch)}",
        "done": "Verified, not committed" if result.dry_run else "Done, with no commit in this run",
        "running": "Under way",
        "pending": "Not started",
    }
    for group, heading in headings.items():
        tasks = groups.get(group, [])
        width = max((len(safe_line(task.id, 40)) for task in tasks[:MOST]), default=0)
        yield _section(heading, [list(_task(task, width)) for task in tasks])


def _task(task: TaskResult, width: int) -> Iterator[str]:
    lead = f"  {safe_line(task.id, 40):<{width}}  " + (f"{task.commit[:7]}  " if task.commit else "")
    yield lead + safe_line(task.title, max(80 - len(lead), 30))
    detail = ""
    if task.status == "done":
        detail = ("OVERRIDDEN: " if task.overridden is not None else "") + phrases.evidence_summary(task)
    elif task.status == "running":
        detail = phrases.status_label(task)
    if earlier := [commit[:7] for commit in task.commits if commit != task.commit]:
        detail = ", ".join(filter(None, (detail, f"on top of its {listed(earlier, 5)}")))
    if task.attempts > 1:
        detail = ", ".join(filter(None, (detail, f"{task.attempts} attempts")))
    if detail:
        yield from _wrapped(detail, " " * (width + 4))
    if task.status == "done":
        yield from _criteria(task, " " * (width + 4))


def _criteria(task: TaskResult, indent: str) -> Iterator[str]:
    for number, criterion in enumerate(task.criteria[:MOST], 1):
        lead = f"{indent}{criterion.result:<9}  {number}. "
        yield lead + safe_line(criterion.text, max(80 - len(lead), 30))
        if criterion.tests:
            yield " " * len(lead) + listed([safe_line(test) for test in criterion.tests], 1)
    if len(task.criteria) > MOST:
        yield f"{indent}and {len(task.criteria) - MOST} more"


def _concern(concern: Concern, titles: dict[str, str]) -> Iterator[str]:
    about = listed([safe_line(task, 40) for task in concern.tasks], 4)
    if len(concern.tasks) == 1 and concern.kind in ABOUT_STATUS:
        yield f"  {about}  {safe_line(titles[concern.tasks[0]], 70)}"
        yield from _wrapped(concern.text, " " * 6)
    else:
        yield from _wrapped(f"{concern.text} ({about})" if about else concern.text, "  ")
    for detail in concern.details[:3]:
        yield from _wrapped(detail, "      - ")
    if len(concern.details) > 3:
        yield f"      - and {len(concern.details) - 3} more"


def _wrapped(text: str, lead: str) -> list[str]:
    indent = " " * max(len(lead), 6)
    return textwrap.TextWrapper(80, lead, indent, break_long_words=False, break_on_hyphens=False).wrap(text)


def _notes(result: RunResult) -> Iterator[str]:
    notes = list(result.notes)
    for task in result.all_tasks:
        notes += [f"{task.id}: {note}" for note in task.notes]
        notes += [f"{task.id} self-check: {found}" for found in task.selfcheck]
    return ("\n".join(_wrapped(safe_line(note, 600), "  ")).lstrip() for note in notes)


def _outcome(result: RunResult) -> Iterator[str]:
    used = (phrases.duration(result.seconds) if result.seconds else "", phrases.cost_or_tokens(result.usage))
    yield from _wrapped(phrases.dotted(phrases.state_label(result), phrases.task_counts(result), *used), "")
    if result.reason:
        yield textwrap.indent(phrases.safe_block(result.reason, 2000), "  ")
    yield from _wrapped(phrases.limit_notice(result), "  ")
    if passed := having("pass", result.final_gates):
        yield f"  Passed on the final tree: {listed([safe_line(gate.name) for gate in passed], 5)}."
    if result.timing:
        yield from _wrapped(phrases.timing(result), "  ")
    for model, cost in phrases.model_costs(result):
        yield f"  {model}: {cost}"
    yield from _wrapped(_sync_notice(result), "  ")
    if result.worktree:
        yield f"  The last attempt is in {safe_line(result.worktree, 1000)}"


def _sync_notice(result: RunResult) -> str:
    if result.onto:
        return f"This is the sync onto {safe_line(result.onto)}. {safe_line(result.branch)} has not moved."
    if sync := result.sync:
        return safe_line(f"The sync onto {sync.onto} has not moved the branch. {sync.reason or ''}", 400)
    if result.base_moved:
        return f"{safe_line(result.base_moved)} has moved, and this work has not been proven on top of it."
    return ""


def _next(result: RunResult, latest: bool) -> Iterator[str]:
    entries = advice(result, latest=latest)
    width = max((len(entry.command) for entry in entries if len(entry.command) <= 44), default=0)
    yield "Next"
    for command, why in entries:
        yield f"  {command:<{width}}  # {why}"
