"""Lays out when each task was worked on, as percentages of the page's width."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from planproof.model.result import TaskResult
from planproof.views import phrases

LONGEST_PAUSE = 900
"""Seconds. A longer time with no agent at work is cut out, so that the work stays wide enough to see."""
MOST_ROWS = 24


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
