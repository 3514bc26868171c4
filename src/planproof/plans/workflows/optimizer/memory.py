"""The files of pytest-optimizer's memory directory."""

import sys
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from planproof.model.plan import RecordedTiming
from planproof.plans.records import converted, read_json

PLAN, BASELINE, HYPOTHESES = "plan.json", "baseline.json", "hypotheses.json"
STATE, LOG = "state.json", "execution-log.json"
_Text = Annotated[str, Meta(pattern=r"\S")]


class Message(Struct):
    subject: _Text
    body: str = ""


class Item(Struct):
    order: int
    id: _Text
    files: list[_Text]
    commit: Message
    verify: str
    depends_on: list[str] | None = None


class LogEntry(Struct):
    order: int
    id: str
    applied: bool = False
    commit_sha: str | None = None
    skip_reason: str | None = None
    ts: str | None = None


class State(Struct):
    memory_dir: str = ""
    last_applied_index: Annotated[int, Meta(ge=-1)] = -1


class _Hypothesis(Struct):
    id: str
    evidence: str = ""


class _Noise(Struct):
    median: float
    mad: float
    k: float = 3
    floor: float = 0.05


class _Baseline(Struct):
    noise: _Noise
    pytest_version: str = ""
    python: str = ""
    runs: list[object] = []


def read_state(root: Path, folder: Path) -> State:
    return converted(read_json(root, folder / STATE), State) if (folder / STATE).exists() else State()


def read_log(root: Path, folder: Path) -> list[LogEntry]:
    path = folder / LOG
    return converted(read_json(root, path), list[LogEntry]) if path.exists() and path.stat().st_size else []


def read_evidence(root: Path, folder: Path) -> dict[str, str]:
    path = folder / HYPOTHESES
    hypotheses = converted(read_json(root, path), list[_Hypothesis]) if path.exists() else []
    return {hypothesis.id: hypothesis.evidence for hypothesis in hypotheses}


def resume_point(ids: list[str], state: State, log: list[LogEntry]) -> int:
    """The index of the last item that was dealt with.

    An index from before a new scan is ignored. The sign is that the log has another item in that place.
    """
    index = state.last_applied_index
    logged = {entry.id for entry in log if entry.order == index + 1}
    return -1 if logged and logged.isdisjoint(ids[index : index + 1]) else index


def read_timing(root: Path, folder: Path, state: State) -> RecordedTiming | None:
    if not (folder / BASELINE).exists():
        return None
    baseline = converted(read_json(root, folder / BASELINE), _Baseline)
    noise, recorded = baseline.noise, Path(state.memory_dir)
    moved = recorded.is_absolute() and recorded.resolve() != folder.resolve()
    here = not moved and _same_tools(root, baseline)
    return RecordedTiming(noise.median, max(noise.k * noise.mad, noise.floor), len(baseline.runs) or 5, here)


def _same_tools(root: Path, baseline: _Baseline) -> bool:
    """Whether a baseline was timed with the same tool versions, which stand in for the same machine."""
    prefix = root / ".venv" if (root / ".venv").is_dir() else Path(sys.prefix)
    python, pytest = (".".join(v.split(".")[:2]) for v in (baseline.python, baseline.pytest_version))
    libraries = [path for path in prefix.glob("lib/python*") if not python or path.name == f"python{python}"]
    found = [path.name for library in libraries for path in library.glob("site-packages/pytest-*.dist-info")]
    return any(name.startswith(f"pytest-{pytest}") for name in found)
