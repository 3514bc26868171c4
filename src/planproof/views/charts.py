"""Lays out the page's two charts: the task graph and the timeline."""

from bisect import bisect_right
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, pairwise
from typing import NamedTuple

from planproof.model.result import TaskResult
from planproof.views import phrases

WIDTH = 960
_MARGIN, _ROW_GAP, _BAND_GAP = 24, 10, 22
LONGEST_PAUSE = 900
"""Seconds. A longer time with no agent at work is cut out, so that the work stays wide enough to see."""
MOST_ROWS = 24


class Node(NamedTuple):
    task: TaskResult
    x: int
    y: int


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[str]
    """SVG paths, each ending at the task that waits."""
    loose: list[TaskResult]
    """Tasks that no edge touches."""
    node_width: int
    node_height: int
    height: int
    titled: bool
    """Whether a node has room for its task's title."""


def graph(tasks: Sequence[TaskResult]) -> Graph:
    """Lay out the tasks that depend on one another, left to right, wrapping like lines of text."""
    by_id = {task.id: task for task in tasks}
    needs = _direct_needs(by_id)
    joined = {id for task, needed in needs.items() if needed for id in (task, *needed)}
    depths: dict[str, int] = {}
    for id, needed in needs.items():
        depths[id] = max((depths[other] + 1 for other in needed), default=0)
    columns: list[list[str]] = [[] for _ in range(max(depths.values(), default=0) + 1)]
    for id in filter(joined.__contains__, by_id):
        columns[depths[id]].append(id)

    titled = len(joined) <= 24
    longest = min(max(map(len, joined), default=0), 14)
    width, height, gap = (198, 46, 40) if titled else (32 + 8 * longest, 22, 20)
    per_band = (WIDTH - 2 * _MARGIN + gap) // (width + gap)
    nodes: dict[str, Node] = {}
    top, rows = 2, dict[str, int]()
    for first in range(0, len(columns), per_band):
        band = columns[first : first + per_band]
        for place, column in enumerate(band):
            column.sort(key=lambda id: sum(rows[other] for other in needs[id]) / (len(needs[id]) or 1))
            for row, id in enumerate(column):
                rows[id] = row
                nodes[id] = Node(by_id[id], _MARGIN + place * (width + gap), top + row * (height + _ROW_GAP))
        top += max(map(len, band)) * (height + _ROW_GAP) + _BAND_GAP

    edges = []
    for id, node in nodes.items():
        for other in needs[id]:
            start = (nodes[other].x + width, nodes[other].y + height // 2)
            end = (node.x, node.y + height // 2)
            edges.append(_edge(start, end, wraps=depths[other] // per_band != depths[id] // per_band))
    loose = [task for task in tasks if task.id not in joined]
    bottom = top - _BAND_GAP - _ROW_GAP + 2
    return Graph(
        list(nodes.values()), edges, loose, node_width=width, node_height=height, height=bottom, titled=titled
    )


def _direct_needs(tasks: dict[str, TaskResult]) -> dict[str, list[str]]:
    """Return each task's dependencies, in topological order and without those that others imply."""
    needs = {id: [other for other in task.depends_on if other in tasks] for id, task in tasks.items()}
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError:  # possible among tasks that were done before the run
        return {id: [] for id in tasks}
    ancestors: dict[str, set[str]] = {}
    direct = {}
    for id in order:
        implied = set[str]().union(*(ancestors[other] for other in needs[id]))
        direct[id] = [other for other in needs[id] if other not in implied]
        ancestors[id] = implied | set(needs[id])
    return direct


def _edge(start: tuple[int, int], end: tuple[int, int], *, wraps: bool) -> str:
    (x1, y1), (x2, y2) = start, end
    if wraps:
        return f"M{x1} {y1}h{_MARGIN - 6}M{x2 - _MARGIN + 6} {y2}H{x2}"
    bend = min((x2 - x1) // 2, 24)
    return f"M{x1} {y1}C{x1 + bend} {y1} {x2 - bend} {y2} {x2} {y2}"


class Bar(NamedTuple):
    task: TaskResult
    kind: str
    """`span` for the task from start to end, and `turn` or `rejected` for an agent's turn within it."""
    left: float
    width: float
    label: str


class Timeline(NamedTuple):
    lanes: list[list[Bar]]
    packed: bool
    """Tasks share lanes, as there are too many for one each."""
    pauses: list[tuple[float, str]]
    """Where time was cut out, and how much."""
    seconds: float


def timeline(tasks: Sequence[TaskResult], now: float) -> Timeline | None:
    """Lay out when each task was worked on, as percentages of the page's width."""
    spans = [(task, span) for task in tasks if (span := _span(task, now))]
    if not spans:
        return None
    busy = [(turn.started_at, turn.finished_at) for task, _ in spans for turn in task.history]
    busy += [(max([t.finished_at for t in task.history] or [s]), e) for task, (s, e) in spans if task.stage]
    clock = _Clock([span for _, span in spans], busy)
    packed = len(spans) > MOST_ROWS
    lanes: list[list[Bar]] = []
    ends: list[float] = []
    for task, (start, end) in sorted(spans, key=lambda entry: entry[1]) if packed else spans:
        lane = next((n for n, taken in enumerate(ends) if packed and taken <= start), len(lanes))
        if lane == len(lanes):
            lanes.append([])
            ends.append(end)
        ends[lane] = end
        lanes[lane].append(clock.bar(task, "span", start, end, phrases.status_label(task)))
        for turn in task.history:
            kind = "rejected" if turn.rejected else "turn"
            lanes[lane].append(
                clock.bar(task, kind, turn.started_at, turn.finished_at, phrases.attempt_name(turn))
            )
    return Timeline(lanes, packed, clock.pauses(), clock.moments[-1] - clock.moments[0])


def _span(task: TaskResult, now: float) -> tuple[float, float] | None:
    moments = [moment for turn in task.history for moment in (turn.started_at, turn.finished_at)]
    moments += filter(None, (task.started_at, task.finished_at))
    if not moments or not (task.started_at or task.history):
        return None
    return min(moments), max(*moments, now if task.stage else 0)


class _Clock:
    def __init__(self, spans: list[tuple[float, float]], busy: list[tuple[float, float]]) -> None:
        self.moments = sorted({moment for span in (*spans, *busy) for moment in span})
        gaps = list(pairwise(self.moments))
        self._cut = {
            start: end - start
            for start, end in gaps
            if end - start > LONGEST_PAUSE and not any(a <= start and end <= b for a, b in busy)
        }
        kept = sum(end - start for start, end in gaps if start not in self._cut) or 1
        lengths = (kept / 30 if start in self._cut else end - start for start, end in gaps)
        self._places = list(accumulate(lengths, initial=0.0))

    def at(self, moment: float) -> float:
        return 100 * self._places[bisect_right(self.moments, moment) - 1] / (self._places[-1] or 1)

    def bar(self, task: TaskResult, kind: str, start: float, end: float, label: str) -> Bar:
        left, width = self.at(start), max(self.at(end) - self.at(start), 0.2)
        label = f"{label}, {phrases.duration(end - start)}"
        return Bar(task, kind, left=round(min(left, 100 - width), 2), width=round(width, 2), label=label)

    def pauses(self) -> list[tuple[float, str]]:
        ends = dict(pairwise(self.moments))
        return [
            (round((self.at(start) + self.at(ends[start])) / 2, 2), phrases.duration(length))
            for start, length in self._cut.items()
        ]
