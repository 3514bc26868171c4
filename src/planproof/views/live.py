"""One frame of the terminal's live view."""

from collections.abc import Mapping, Sequence

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from planproof.model.result import RunResult, TaskResult
from planproof.views import phrases
from planproof.views.phrases import safe_line
from planproof.views.updates import Update

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_STYLES = {"done": "green", "failed": "red", "waiting": "yellow", "running": "cyan"}
_KEPT_KINDS = {
    "rejected": ("↺", "yellow"),
    "failed": ("✗", "red"),
    "waiting": ("?", "yellow"),
    "note": ("!", "dim"),
}
_WIDEST = 110
_LABEL_WIDTH = max(map(len, phrases.STAGES.values()))


def kept_update(item: Update) -> Table | None:
    """Render an update that stays on the screen above the live view. None for other updates."""
    if item.kind not in _KEPT_KINDS:
        return None
    grid = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    grid.add_row(
        Text(*_KEPT_KINDS[item.kind]),
        Text.assemble((f"{item.task} " if item.task else "", "bold"), item.text),
    )
    return grid


def frame(
    result: RunResult, activity: Mapping[str | None, str], now: float, width: int, height: int
) -> Group:
    """Render the live view, no larger than the window: a terminal cannot redraw what has scrolled away."""
    width = min(width, _WIDEST)
    tasks = [*result.tasks, *(task for task in result.own_tasks if task.status != "pending")]
    head = [
        Text(),
        Text.assemble(
            (safe_line(result.title or result.plan), "bold"), (f" → {safe_line(result.branch)}", "dim")
        ),
    ]
    foot = [*_about_run(result, activity.get(None), now), _progress(result, width)]
    height_left = max(min(height - 1, 30) - len(head) - len(foot), 1)
    shown, with_details = _fitting(tasks, height_left)
    id_width = min(max((len(task.id) for task in tasks), default=0), 12)
    rows = []
    for task in shown:
        rows.append(_row(task, now, width, id_width, priced=bool(phrases.cost_or_tokens(result.usage))))
        if with_details and task.status == "running":
            rows.append(Text(" " * (id_width + 4) + safe_line(activity.get(task.id, "")), "dim"))
    if hidden := len(tasks) - len(shown):
        rows.append(Text(f"  … and {hidden} more", "dim"))
    lines = [*head, *rows, *foot][-max(height - 1, 1) :]
    for text in lines:
        text.truncate(width, overflow="ellipsis")
    return Group(*lines)


def _fitting(tasks: Sequence[TaskResult], height_left: int) -> tuple[Sequence[TaskResult], bool]:
    """Choose the tasks to show, in the plan's order, and whether a running one gets a second line."""
    running = [index for index, task in enumerate(tasks) if task.status == "running"]
    with_details = 2 * len(running) + (len(running) < len(tasks)) <= height_left
    height_left -= len(running) * with_details
    if len(tasks) <= height_left:
        return tasks, with_details
    upcoming = next((index for index, task in enumerate(tasks) if task.status == "pending"), len(tasks))
    focus = running[-1] if running else upcoming
    urgency = {"running": 0, "waiting": 1, "failed": 2}
    ranked = sorted(range(len(tasks)), key=lambda i: (urgency.get(tasks[i].status, 3), abs(i - focus)))
    return [tasks[index] for index in sorted(ranked[: height_left - 1])], with_details


def _row(task: TaskResult, now: float, width: int, id_width: int, *, priced: bool) -> Text:
    style = "yellow" if task.overridden is not None else _STYLES.get(task.status, "dim")
    idle = task.status == "pending"
    right = Text.assemble((f"{'' if idle else phrases.status_label(task):<{_LABEL_WIDTH}}", style))
    if width >= 70:
        end, attempt = now if task.stage else task.finished_at, _attempt(task)
        right.append(f" try {attempt}" if attempt > 1 else " " * 6, "yellow")
        right.append(
            f"{phrases.duration(end - task.started_at) if end and task.started_at else '':>8}", "dim"
        )
        right.append(f"{phrases.cost_or_tokens(task.usage).removesuffix('ens'):>9}" if priced else "", "dim")
    left = Text.assemble(
        (f"{_SPINNER[int(now * 4) % len(_SPINNER)] if task.stage else phrases.status_symbol(task)} ", style),
        (f"{safe_line(task.id, 12):<{id_width}}  ", "dim" if idle else "bold"),
        (safe_line(task.title), "dim" if idle else ""),
    )
    left.truncate(max(width - right.cell_len - 2, 8), overflow="ellipsis", pad=True)
    return Text.assemble(left, "  ", right)


def _attempt(task: TaskResult) -> int:
    """Return the number of the current attempt. The history holds only turns that have ended."""
    last = task.history[-1] if task.history and task.attempts else None
    if last and task.stage in ("tests", "implement"):
        return last.number + 1 if last.phase == task.stage and last.rejected else 1
    return last.number if last and last.phase == "tests" else task.attempts


def _about_run(result: RunResult, doing: str | None, now: float) -> list[Text]:
    if result.limited_until and result.limited_until > now:
        wait = phrases.duration(result.limited_until - now)
        return [Text(f"{phrases.AGENT_HELD_UP}. Going on in {wait}.", "yellow")]
    return [Text(safe_line(doing or ""), "dim")]


def _progress(result: RunResult, width: int) -> Text:
    statuses = [task.status for task in result.tasks]
    used = (phrases.duration(result.seconds), phrases.cost_or_tokens(result.usage))
    label = phrases.dotted(phrases.task_counts(result).replace(" tasks done", " done"), *used)
    size = min(width - len(label) - 2, 30)
    bar, counted = Text(), 0
    if size < 5 or not statuses:
        return Text(label)
    for status in ("done", "failed", "waiting", "running"):
        counted += statuses.count(status)
        cells = round(size * counted / len(statuses)) - len(bar)
        bar.append(("━" if status != "running" else "─") * cells, _STYLES[status])
    bar.append("─" * (size - len(bar)), "dim")
    return Text.assemble(bar, "  ", label)
