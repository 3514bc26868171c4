"""One frame of the terminal's live view."""

from collections.abc import Mapping, Sequence

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from planproof.model.result import RunResult, TaskResult
from planproof.views import words
from planproof.views.news import Item
from planproof.views.words import line

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_STYLES = {"done": "green", "failed": "red", "waiting": "yellow", "running": "cyan"}
_NEWS = {
    "rejected": ("↺", "yellow"),
    "failed": ("✗", "red"),
    "waiting": ("?", "yellow"),
    "note": ("!", "dim"),
}
_WIDEST = 110
_STANDING = max(map(len, words.STAGES.values()))


def lasting(item: Item) -> Table | None:
    """The news that stays on the screen, above the live view. The view itself shows the rest."""
    if item.kind not in _NEWS:
        return None
    grid = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    grid.add_row(
        Text(*_NEWS[item.kind]), Text.assemble((f"{item.task} " if item.task else "", "bold"), item.text)
    )
    return grid


def frame(
    result: RunResult, activity: Mapping[str | None, str], now: float, width: int, height: int
) -> Group:
    """Never larger than the window: a terminal cannot redraw what has scrolled away."""
    width = min(width, _WIDEST)
    tasks = [*result.tasks, *(task for task in result.own_tasks if task.status != "pending")]
    head = [
        Text(),
        Text.assemble((line(result.title or result.plan), "bold"), (f" → {line(result.branch)}", "dim")),
    ]
    foot = [*_about_run(result, activity.get(None), now), _progress(result, width)]
    room = max(min(height - 1, 30) - len(head) - len(foot), 1)
    shown, with_details = _fitting(tasks, room)
    id_width = min(max((len(task.id) for task in tasks), default=0), 12)
    rows = []
    for task in shown:
        rows.append(_row(task, now, width, id_width, priced=bool(words.spent(result.usage))))
        if with_details and task.status == "running":
            rows.append(Text(" " * (id_width + 4) + line(activity.get(task.id, "")), "dim"))
    if hidden := len(tasks) - len(shown):
        rows.append(Text(f"  … and {hidden} more", "dim"))
    lines = [*head, *rows, *foot][-max(height - 1, 1) :]
    for text in lines:
        text.truncate(width, overflow="ellipsis")
    return Group(*lines)


def _fitting(tasks: Sequence[TaskResult], room: int) -> tuple[Sequence[TaskResult], bool]:
    """The tasks that matter most, in the plan's order, and whether a running one gets a second line."""
    running = [index for index, task in enumerate(tasks) if task.status == "running"]
    with_details = 2 * len(running) + (len(running) < len(tasks)) <= room
    room -= len(running) * with_details
    if len(tasks) <= room:
        return tasks, with_details
    upcoming = next((index for index, task in enumerate(tasks) if task.status == "pending"), len(tasks))
    focus = running[-1] if running else upcoming
    urgency = {"running": 0, "waiting": 1, "failed": 2}
    ranked = sorted(range(len(tasks)), key=lambda i: (urgency.get(tasks[i].status, 3), abs(i - focus)))
    return [tasks[index] for index in sorted(ranked[: room - 1])], with_details


def _row(task: TaskResult, now: float, width: int, id_width: int, *, priced: bool) -> Text:
    style = "yellow" if task.overridden is not None else _STYLES.get(task.status, "dim")
    idle = task.status == "pending"
    right = Text.assemble((f"{'' if idle else words.standing(task):<{_STANDING}}", style))
    if width >= 70:
        end, attempt = now if task.stage else task.finished_at, _attempt(task)
        right.append(f" try {attempt}" if attempt > 1 else " " * 6, "yellow")
        right.append(f"{words.duration(end - task.started_at) if end and task.started_at else '':>8}", "dim")
        right.append(f"{words.spent(task.usage).removesuffix('ens'):>9}" if priced else "", "dim")
    left = Text.assemble(
        (f"{_SPINNER[int(now * 4) % len(_SPINNER)] if task.stage else words.mark(task)} ", style),
        (f"{line(task.id, 12):<{id_width}}  ", "dim" if idle else "bold"),
        (line(task.title), "dim" if idle else ""),
    )
    left.truncate(max(width - right.cell_len - 2, 8), overflow="ellipsis", pad=True)
    return Text.assemble(left, "  ", right)


def _attempt(task: TaskResult) -> int:
    """The attempt under way: the history holds only turns that have ended."""
    last = task.history[-1] if task.history and task.attempts else None
    if last and task.stage in ("tests", "implement"):
        return last.number + 1 if last.phase == task.stage and last.rejected else 1
    return last.number if last and last.phase == "tests" else task.attempts


def _about_run(result: RunResult, doing: str | None, now: float) -> list[Text]:
    if result.limited_until and result.limited_until > now:
        wait = words.duration(result.limited_until - now)
        return [Text(f"The agent is at a rate or usage limit. Going on in {wait}.", "yellow")]
    return [Text(line(doing or ""), "dim")]


def _progress(result: RunResult, width: int) -> Text:
    statuses = [task.status for task in result.tasks]
    used = (words.duration(result.seconds), words.spent(result.usage))
    label = " · ".join(filter(None, (words.tally(result).replace(" tasks done", " done"), *used)))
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
