"""Reads and writes the status files, ledgers and logs that formats keep beside a plan."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import msgspec

from planproof.model.display import one_line
from planproof.model.errors import PlanproofError
from planproof.model.result import TaskResult
from planproof.plans.identity import trailer_prefixes
from planproof.plans.text.json_file import JsonFile, Key
from planproof.plans.text.source import read_bytes, read_text, shown
from planproof.text.encoding import appended
from planproof.text.secrets import mask
from planproof.workspace.files import write_atomically
from planproof.workspace.git.repository import Repository

Shape = TypeVar("Shape")


def stamp(moment: float | None = None, *, precise: bool = False) -> str:
    """A moment, by default now, in ISO 8601 and UTC."""
    time = datetime.now(UTC) if moment is None else datetime.fromtimestamp(moment, UTC)
    return time.isoformat() if precise else time.strftime("%Y-%m-%dT%H:%M:%SZ")


def fit(text: str, limit: int = 200) -> str:
    """Untrusted text as one line that a record or a report may hold."""
    return one_line(mask(text), limit)


def reason_of(task: TaskResult) -> str:
    return fit(task.reason or task.status)


def gates_by_result(task: TaskResult) -> list[str]:
    """The gates grouped by result, like `pass: scope, suite` and `unchecked: checks`."""
    names: dict[str, list[str]] = {}
    for gate in task.gates:
        names.setdefault(gate.result, []).append(gate.name)
    return [f"{result}: {', '.join(gates)}" for result, gates in names.items()]


def has_landed(plan_path: str, repository: Repository) -> bool:
    """Whether a commit in HEAD names the plan in its trailer, which a rebase and a squash both keep."""
    search = ("--fixed-strings", *(f"--grep={prefix}" for prefix in trailer_prefixes(plan_path)))
    return bool(repository.git.maybe("log", "-1", "--format=%H", *search, "HEAD", "--"))


def read_json(root: Path, path: Path) -> JsonFile:
    name = shown(root, path)
    return JsonFile(read_text(path, name), name)


def converted(file: JsonFile, shape: type[Shape]) -> Shape:
    """The file's value as `shape`, or an error at the line where it departs from it."""
    try:
        return msgspec.convert(file.value, shape, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        steps = place.strip("`").replace("[", ".").replace("]", "").split(".")
        path: tuple[Key, ...] = tuple(int(step) if step.isdigit() else step for step in steps if step)
        where = f" at {place.strip('`.')}" if place else ""
        mend = "Mend it, or have your planner write it again."
        raise file.error(path, f"{problem}{where}.", mend) from None


def rewrite(path: Path, change: Callable[[bytes], bytes]) -> None:
    """Replace a file by what `change` makes of it, if that differs. A missing file is empty."""
    before = read_bytes(path) if path.exists() else b""
    after = change(before)
    if after == before:
        return
    try:
        write_atomically(path, after)
    except OSError as error:
        mend = "Mend that and run the same command again: the record will catch up."
        raise PlanproofError(f"Cannot write {path}: {error.strerror}.", mend) from None


def text_of(root: Path, name: str) -> str:
    """A status file's text, or nothing if it does not exist."""
    return read_text(root / name, name) if (root / name).exists() else ""


def add_lines(root: Path, name: str, lines: str, *, opening: str = "") -> None:
    """Append lines to a status file, with secrets masked. A new file begins with `opening`."""
    path = root / name
    if not Path(name).is_absolute() and not path.resolve().is_relative_to(root.resolve()):
        raise PlanproofError(f"{name} leads out of the repository, so it is not written.", "Remove the link.")
    old = read_bytes(path, name) if path.exists() else None
    if old is None or lines:
        write_atomically(path, appended(opening.encode() if old is None else old, mask(lines)))
