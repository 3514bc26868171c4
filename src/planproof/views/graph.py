"""Lays out the tasks that depend on one another, left to right, wrapping like lines of text."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from planproof.model.result import TaskResult

WIDTH = 960
_MARGIN, _ROW_GAP, _BAND_GAP = 24, 10, 22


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


def layout(tasks: Sequence[TaskResult]) -> Graph:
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
