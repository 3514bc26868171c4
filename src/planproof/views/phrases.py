"""What all views share: untrusted text and diffs made safe to show, short phrases and number formats."""

import re
import time
from collections.abc import Callable, Iterator
from functools import lru_cache

from msgspec.structs import replace

from planproof.changes.fitted_diff import fitted
from planproof.model.display import counted, listed, one_line, printable, trimmed
from planproof.model.judgement import Finding, GateResult, Review, having
from planproof.model.result import Attempt, ModelCost, RunResult, TaskResult
from planproof.model.usage import Usage
from planproof.text.secrets import mask

Patches = Callable[[str, str], str]
"""Returns the diff between two commits."""

AGENT_HELD_UP = "The agent has met a limit or an outage"
_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_KINDS = {"+": "added", "-": "removed", "@": "hunk", "\\": "meta"}
UNCHANGED = "The agent changed nothing. This is the work that you sent back."
STAGES = {
    "tests": "writing tests",
    "red": "proving red",
    "implement": "implementing",
    "selfcheck": "self-check",
    "setup": "setting up",
    "lessons": "noting lessons",
    "examine": "examining",
    "gates": "running gates",
    "review": "in review",
    "landing": "landing",
}
_SYMBOLS = {
    "done": "✓",
    "failed": "✗",
    "waiting": "?",
    "running": "▸",
    "blocked": "–",
    "skipped": "–",
    "pending": "·",
}


def sanitized(text: str) -> str:
    """Return the text without control characters or secrets."""
    return _sanitized_cached(text) if len(text) <= 1000 else _sanitized_cached.__wrapped__(text)


@lru_cache(maxsize=8192)  # live views show the same text again every second
def _sanitized_cached(text: str) -> str:
    return mask(printable(text))


def safe_line(text: str, limit: int = 200) -> str:
    """Return untrusted text as one line. It is masked before it is cut, or half a secret would show."""
    return one_line(sanitized(text), limit)


def safe_block(text: str, limit: int = 6000) -> str:
    """Return untrusted text masked and shortened, with its line breaks kept."""
    return trimmed(sanitized(text), limit).rstrip()


def diff_lines(patch: str, limit: int) -> Iterator[tuple[str, str]]:
    """Yield each line's kind and text, up to about `limit` characters, then the files that were left out."""
    diff = fitted(safe_patch(patch), limit)
    yield from classified(diff.text)
    yield from (("cut", f"[Not shown whole: {file}]") for file in diff.left_out())


def safe_patch(patch: str) -> str:
    """Return a diff with its secrets masked, its hidden characters named and its longest lines cut."""
    rows = mask(_HIDDEN.sub(_code_point, patch.replace("\r\n", "\n"))).split("\n")
    short = (r if len(r) <= 2000 else f"{r[:2000]} [… {len(r) - 2000} characters left out …]" for r in rows)
    return "\n".join(short)


def classified(patch: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each line of a diff that is worth showing."""
    in_header = False
    for row in patch.removesuffix("\n").split("\n") if patch else ():
        in_header = row.startswith("diff --git ") or (in_header and not row.startswith("@@"))
        if row.startswith("[… "):
            yield "cut", row
        elif not in_header:
            yield _LINE_KINDS.get(row[:1], "context"), row
        elif not row.startswith(("index ", "--- ", "+++ ")):
            yield "file" if row.startswith("diff ") else "meta", row


def _code_point(match: re.Match[str]) -> str:
    """Show a hidden character by its code point, since whoever approves a diff must see all of it."""
    return f"<U+{ord(match[0]):04X}>"


def dotted(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(round(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def dollars(cost: float) -> str:
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def tokens(count: int) -> str:
    if count >= 999_500:
        return f"{count / 1e6:.1f}M"
    return f"{count / 1e3:.0f}k" if count >= 1000 else str(count)


def cost_or_tokens(usage: Usage) -> str:
    """Return the cost if the agent reports one, else the tokens, else an empty string."""
    if usage.cost is not None:
        return dollars(usage.cost)
    return f"{tokens(usage.tokens)} tokens" if usage.tokens else ""


def without_stale_stages(result: RunResult) -> RunResult:
    """Clear each task's stage if the run is no longer live."""
    if result.state == "running" or result.hosted:
        return result
    tasks, own = (
        tuple(replace(task, stage=None) if task.stage else task for task in tasks)
        for tasks in (result.tasks, result.own_tasks)
    )
    return replace(result, tasks=tasks, own_tasks=own)


def status_label(task: TaskResult) -> str:
    """Return a task's status in a word or two."""
    if task.status == "running":
        return STAGES[task.stage] if task.stage else "paused"
    if task.status == "done":
        return "overridden" if task.overridden is not None else "landed" if task.commit else "done"
    return "needs you" if task.status == "waiting" else task.status


def status_symbol(task: TaskResult) -> str:
    return "!" if task.overridden is not None else _SYMBOLS[task.status]


def attempt_name(attempt: Attempt) -> str:
    name = f"attempt {attempt.number}"
    name = name if attempt.phase == "implement" else f"{attempt.phase} {name}"
    return name if attempt.round == 1 else f"round {attempt.round}, {name}"


def attempt_facts(attempt: Attempt) -> str:
    took = duration(attempt.finished_at - attempt.started_at)
    return dotted(safe_line(attempt.model or attempt.agent or "", 60), took, cost_or_tokens(attempt.usage))


def task_facts(task: TaskResult) -> str:
    tries = f"{task.attempts} attempts" if task.attempts > 1 else ""
    took = duration(task.finished_at - task.started_at) if task.started_at and task.finished_at else ""
    return dotted(tries, took, cost_or_tokens(task.usage))


def further_findings(gate: GateResult) -> list[Finding]:
    """Return a gate's findings, without one that its detail already gives in full."""
    return [finding for finding in gate.findings if str(finding) != gate.detail]


def reviewer(review: Review) -> str:
    if not review.independent:
        return "by the agent that wrote the change"
    return f"by {safe_line(review.model, 60)}" if review.model else ""


def red_to_green_heading(task: TaskResult) -> str:
    """Return the heading for `red_to_green`, whose tests are only red before the implementation."""
    implemented = task.history[-1].phase != "tests" if task.history else True
    at_red = task.question.kind == "tests" if task.question else not implemented
    if at_red and task.status != "done":
        return "Red: tests that fail until the change is made"
    return "Red to green: tests that fail without the change and pass with it"


def evidence_summary(task: TaskResult) -> str:
    """Count a finished task's proven tests and criteria, and its gates by result."""
    parts = [f"{counted(len(task.red_to_green), 'test')} red to green"] if task.red_to_green else []
    if task.criteria:
        parts.append(criteria_count(task))
    if passed := having("pass", task.gates):
        parts.append(f"{counted(len(passed), 'gate')} passed")
    for result, word in (("fail", "failed"), ("flag", "flagged"), ("unchecked", "unchecked")):
        if count := sum(gate.result == result for gate in task.gates):
            parts.append(f"{count} {word}")
    if not parts and task.lands_with:
        parts.append(f"with {listed([safe_line(other, 40) for other in task.lands_with], 3)}")
    return ", ".join(parts)


def criteria_count(task: TaskResult) -> str:
    proven, total = sum(each.result == "pass" for each in task.criteria), len(task.criteria)
    return f"{proven} of {total} {'criterion' if total == 1 else 'criteria'} proven"


def status_detail(task: TaskResult) -> str:
    """Return the one line that explains a task's status."""
    if task.status == "done":
        return evidence_summary(task)
    return safe_line(task.question.text if task.question else task.reason or "")


def count_red_to_green(result: RunResult) -> int:
    return len({test for task in result.tasks if task.status == "done" for test in task.red_to_green})


def count_rejections(result: RunResult) -> int:
    return sum(bool(turn.rejected) for task in result.all_tasks for turn in task.history)


def task_counts(result: RunResult) -> str:
    """Count the tasks by status, as in `2 of 5 tasks done, 1 failed, 1 waiting`."""
    statuses = ["paused" if t.status == "running" and not t.stage else t.status for t in result.tasks]
    parts = [f"{statuses.count('done')} of {counted(len(statuses), 'task')} done"]
    if overridden := sum(task.overridden is not None for task in result.tasks):
        parts[0] += f" ({overridden} overridden)"
    for status in ("failed", "blocked", "skipped", "running", "paused", "waiting"):
        if status in statuses:
            parts.append(f"{statuses.count(status)} {status}")
    return ", ".join(parts)


def state_label(result: RunResult) -> str:
    if result.dry_run and result.state == "done":
        return "Dry run done"
    left = any(task.status in ("pending", "blocked") for task in result.tasks)
    if result.state == "done" and left and not result.selected:
        return "Nothing started"
    return "Waiting" if result.limited_until else result.state.capitalize()


def timing(result: RunResult) -> str:
    if (timed := result.timing) is None:
        return ""
    change = f"{abs(timed.gain):.2f}s {'faster' if timed.gain > 0 else 'slower'}"
    if not timed.gain:
        change = f"no change beyond the noise of {timed.noise:.2f}s"
    again = "; base timed again" if timed.base_retimed else ""
    medians = f"medians of {counted(timed.runs, 'run')}{again}"
    took = f"The suite took {timed.before:.2f}s before and {timed.after:.2f}s after: {change} ({medians})."
    return f"{took} {timed.dropped_in_words}." if timed.dropped else took


def limit_notice(result: RunResult) -> str:
    """Say until when the run waits for its agent, and what the agent gave as the reason."""
    said = f"It said: {safe_line(result.limit_reason, 400)}" if result.limit_reason else ""
    if not (until := result.limited_until):
        return said and f"The agent is at a rate or usage limit. {said}"
    date = time.strftime("%a %d %b %H:%M %Z", time.localtime(until))
    wait = f"waiting until {date}, which is in {duration(until - time.time())}"
    return f"{AGENT_HELD_UP}; {wait}. {said}".rstrip()


def cost_per_task(cost: ModelCost) -> str:
    if not cost.landed:
        return ""
    each = None if cost.usage.cost is None else cost.usage.cost / cost.landed
    return cost_or_tokens(Usage(cost.usage.tokens // cost.landed, 0, each))


def model_costs(result: RunResult) -> list[tuple[str, str]]:
    """Return each model that reported usage, with its cost in all and for each task that it landed."""
    rows = []
    for cost in result.costs:
        if total := cost_or_tokens(cost.usage):
            each = f", {cost_per_task(cost)} per landed task ({cost.landed})" if cost.landed else ""
            rows.append((safe_line(cost.model, 60), total + each))
    return rows
