"""One frame of the terminal's live view."""

from collections.abc import Mapping, Sequence

from rich.console import Group
from rich.text import Text

from planproof.model.result import RunResult, TaskResult
from planproof.views import words
from planproof.views.news import Item
from planproof.views.words import line

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_LOOKS = {
    "done": ("✓", "green"),
    "failed": ("✗", "red"),
    "waiting": ("?", "yellow"),
    "running": ("", "cyan"),
    "blocked": ("-", "dim"),
    "skipped": ("-", "dim"),
    "pending": ("·", "dim"),
}
_NEWS = {
    "rejected": ("↺", "yellow"),
    "failed": _LOOKS["failed"],
    "waiting": _LOOKS["waiting"],
    "note": ("!", "dim"),
}
_WIDEST = 120
_STANDING, _TRY, _TIME, _COST = 14, 5, 7, 7


def lasting(item: Item) -> Text | None:
    """The news that stays on the screen, above the live view. The view itself shows the rest."""
    if item.kind not in _NEWS:
        return None
    mark, style = _NEWS[item.kind]
    return Text.assemble((f"{mark} ", style), (f"{item.task} " if item.task else "", "bold"), item.text)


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
        rows.append(_row(task, now, width, id_width))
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


def _row(task: TaskResult, now: float, width: int, id_width: int) -> Text:
    mark, style = ("!", "yellow") if task.overridden is not None else _LOOKS[task.status]
    end = now if task.status == "running" else task.finished_at
    usage = task.usage
    cost = words.spent(usage) if usage.cost is not None else words.spent(usage).removesuffix("ens")
    right = Text.assemble(
        (f"{'' if task.status == 'pending' else words.standing(task):<{_STANDING}} ", style),
        (f"{f'try {_attempt(task)}' if _attempt(task) > 1 else '':<{_TRY}} ", "yellow"),
        (f"{words.duration(end - task.started_at) if end and task.started_at else '':>{_TIME}} ", "dim"),
        (f"{cost:>{_COST + 1}}", "dim"),
    )
    if width < 70:
        right = right[:_STANDING]
    left = Text.assemble(
        (f"{mark or _SPINNER[int(now * 4) % len(_SPINNER)]} ", style),
        (f"{line(task.id, 12):<{id_width}}  ", "dim" if task.status == "pending" else "bold"),
        (line(task.title), "dim" if task.status == "pending" else ""),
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
        bar.append(("━" if status != "running" else "─") * cells, _LOOKS[status][1])
    bar.append("─" * (size - len(bar)), "dim")
    return Text.assemble(bar, "  ", label)
