"""From what the user typed, or from nothing, to a validated plan."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from os.path import abspath, expanduser
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from planproof.model.errors import PlanproofError, located
from planproof.model.plan import Plan, Remark
from planproof.model.text import counted
from planproof.plans.json_file import parse_json
from planproof.plans.limits import MAX_TASKS
from planproof.plans.markdown import parse
from planproof.plans.places import is_archived, may_be_plan, plans_in_folder
from planproof.plans.screening import consents
from planproof.plans.source import read_text, shown
from planproof.plans.table import format_named, formats
from planproof.plans.validation import faults_of

_NUMBER = re.compile(r"(?!\d{4}-\d\d-\d\d)(\d{1,9})(?:[-_. ]|$)")
_HOW_TO_WRITE = "Begin each task with a heading like `## Task T1: Add a discount`, or write a checklist."


class NoTasksError(PlanproofError):
    """The file holds nothing to do, so it may be no plan at all."""


class SeveralPlansError(PlanproofError):
    """The user must choose. `plans` has those with work left first."""

    def __init__(self, cause: str, plans: Sequence[Plan]) -> None:
        super().__init__(
            cause, "Name the one that you mean:\n" + "\n".join(f"  {plan.path}" for plan in plans)
        )
        self.plans = list(plans)


class Search(NamedTuple):
    plans: list[Plan]
    """Those with work left first."""
    unreadable: list[PlanproofError]


def load_plan(root: Path, argument: str, *, cwd: Path, memory_dir: Path | None = None) -> Plan:
    """`argument` is a file, a plans folder or a plan's number. Without a repository, `root` is `cwd`."""
    root = root.resolve()
    bases = [cwd, *([cwd / memory_dir] if memory_dir else []), root]
    paths = (_real(root, base / expanduser(argument)) for base in bases)  # noqa: PTH111
    path = next((path for path in paths if _exists(path)), None)
    if path and path.is_dir():
        return _only(search(root, within=path), f"in {argument}", named=False)
    if path:
        return _named(root, path)
    candidates = _candidates(root, None, memory_dir and cwd / memory_dir)
    if re.fullmatch(r"\d{1,9}", argument):
        numbered = [path for row in formats() for path in row.numbered(root, argument)]
        numbered += [path for path in candidates if _number(path) == int(argument)]
        return _only(_read_all(root, dict.fromkeys(numbered)), f"with the number {argument}")
    close = get_close_matches(argument, [shown(root, path) for path in candidates], n=1)
    mend = f"Did you mean {close[0]}?" if close else "Name a plan's file, its folder or its number."
    raise PlanproofError(f"There is no plan at {argument}.", mend)


def only_plan(root: Path, *, memory_dir: Path | None = None) -> Plan:
    """The plan that is meant when none is named."""
    return _only(
        search(root, memory_dir=memory_dir), f"in {memory_dir}" if memory_dir else "here", named=False
    )


def find_plans(root: Path, *, within: Path | None = None, memory_dir: Path | None = None) -> list[Plan]:
    """Unarchived plans, those with work left first.

    A file that cannot be read is a warning on each of the others, or with no others an error.
    """
    found = search(root, within=within, memory_dir=memory_dir)
    if found.unreadable and not found.plans:
        raise found.unreadable[0]
    return _with_notes(found)


def search(root: Path, *, within: Path | None = None, memory_dir: Path | None = None) -> Search:
    root = root.resolve()
    return _read_all(root, _candidates(root, within, memory_dir))


def has_work(plan: Plan) -> bool:
    return any(task.listed and task.status not in ("done", "skipped") for task in plan.tasks)


def _only(found: Search, where: str, *, named: bool = True) -> Plan:
    plans = _with_notes(found)
    unfinished = [plan for plan in plans if has_work(plan)]
    if found.unreadable and not unfinished:
        raise found.unreadable[0]
    if not plans:
        raise PlanproofError(f"No plan was found {where}.", "Name the plan's file, or write one as plan.md.")
    ask = found.unreadable or (not named and format_named(plans[0].format).always_ask)
    if len(unfinished or plans) == 1 and not ask:
        return plans[0]
    cause = f"Found {counted(len(plans), 'plan')} {where}.{_unreadable_note(found)}"
    raise SeveralPlansError(cause, plans)


def _unreadable_note(found: Search) -> str:
    return "".join(f"\nOne cannot be read: {error.cause}" for error in found.unreadable)


def _with_notes(found: Search) -> list[Plan]:
    notes = [
        Remark(f"Another plan cannot be read: {error.cause}", mend=error.mend) for error in found.unreadable
    ]
    return [replace(plan, warnings=(*plan.warnings, *notes)) for plan in found.plans]


def _candidates(root: Path, within: Path | None, memory_dir: Path | None) -> list[Path]:
    if memory_dir:
        return [_real(root, path) for path in memory_dir.glob("plan.json")]
    paths = [path for row in formats() for path in row.find(root)]
    if within:
        folder = _real(root, within)
        paths = [path for path in paths if path.is_relative_to(folder)] or plans_in_folder(folder)
    top = within or root
    return list(dict.fromkeys(path for path in paths if may_be_plan(path) and not is_archived(top, path)))


def _read_all(root: Path, paths: Iterable[Path]) -> Search:
    found = Search([], [])
    for path in paths:
        try:
            found.plans.append(_read(root, path, read_text(path, shown(root, path))))
        except NoTasksError:
            continue
        except PlanproofError as error:
            found.unreadable.append(error)
    found.plans.sort(key=lambda plan: not has_work(plan))
    return found


def _named(root: Path, path: Path) -> Plan:
    name = shown(root, path)
    text = read_text(path, name)
    for row in formats():
        if others := row.stands_for(path, text):
            return _only(_read_all(root, others), f"for {name}")
    return _read(root, path, text)


def _read(root: Path, path: Path, text: str) -> Plan:
    name = shown(root, path)
    # A file that is broken as JSON or as Markdown is reported by its name, before any format is asked.
    is_json = path.suffix.lower() == ".json"
    if is_json:
        parse_json(text, name)
    else:
        parse(text, name)
    row = next((row for row in formats() if row.claims(path, text)), None)
    if row is None:
        mend = "docs/formats.md lists the formats that Planproof reads."
        raise NoTasksError(f"{name} holds no tasks in any known format.", mend)
    plan = row.read(root, path, text)
    if not any(task.listed for task in plan.tasks):
        hidden = "".join(f"\n{located(name, remark.line, remark.text)}" for remark in plan.faults[:1])
        raise NoTasksError(f"{name} holds no tasks.{hidden}", _HOW_TO_WRITE)
    if len(plan.tasks) > MAX_TASKS:
        cause = f"{name} has {len(plan.tasks):,} tasks, more than the limit of {MAX_TASKS:,}."
        raise PlanproofError(cause, "Split it into several plans.")
    faults = faults_of(plan)
    if faults and row.strict:
        raise PlanproofError(located(name, faults[0].line, faults[0].text), faults[0].mend)
    asked = () if row.screens_itself else _consents(plan, None if is_json else text)
    return replace(plan, faults=(*plan.faults, *faults), consents=(*plan.consents, *asked))


def _consents(plan: Plan, markdown: str | None) -> tuple[Remark, ...]:
    """A JSON plan is screened task by task, since its strings hide their line breaks."""
    if markdown is not None:
        return consents(markdown, ci=plan.policy.screen_ci)
    found = []
    for task in plan.tasks:
        commands = "".join(f"\n\n```sh\n{check.command}\n```" for check in task.verify)
        asked = consents(f"{task.title}\n\n{task.text}{commands}", ci=plan.policy.screen_ci)
        found += [replace(remark, line=task.line) for remark in asked]
    return tuple(dict.fromkeys(found))


def _real(root: Path, path: Path) -> Path:
    """Through links, so that a plan has one name; but a link out of the repository keeps its own."""
    plain = Path(abspath(path))  # noqa: PTH100
    if not _exists(plain):
        return plain
    real = plain.resolve()
    return plain if plain.is_relative_to(root) and not real.is_relative_to(root) else real


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False


def _number(path: Path) -> int | None:
    found = _NUMBER.match(path.name) or _NUMBER.match(path.parent.name)
    return int(found[1]) if found else None
