"""Finds the plan that the user means, and loads it."""

import re
import shlex
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from os.path import abspath, exists, expanduser
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from planproof.markdown.document import parse
from planproof.model.display import counted
from planproof.model.errors import PlanproofError, located
from planproof.model.plan import Plan, Remark
from planproof.plans.accounting import why_unfinished
from planproof.plans.formats.json_format import JsonFormat, with_consents
from planproof.plans.formats.markdown_format import MarkdownFormat
from planproof.plans.inference.task_kinds import other_script
from planproof.plans.locations import may_be_plan, plans_in_folder
from planproof.plans.monorepo import from_repository_root
from planproof.plans.open_questions import open_questions
from planproof.plans.table import format_named, formats
from planproof.plans.text.json_file import parse_json
from planproof.plans.text.source import read_text, shown
from planproof.plans.validation import faults_of

MAX_TASKS = 20_000

_NUMBER = re.compile(r"(?!\d{4}-\d\d-\d\d)(\d{1,9})(?:[-_. ]|$)")
_HOW_TO_WRITE = "Begin each task with a heading like `## Task T1: Add a discount`, or write a checklist."


class NoTasksError(PlanproofError):
    """The file holds nothing to do, so it may be no plan at all."""


class SeveralPlansError(PlanproofError):
    """Several plans fit, so the user must choose. `plans` has those with work left first."""

    def __init__(self, cause: str, plans: Sequence[Plan]) -> None:
        listing = "".join(f"\n  {plan.path}" for plan in plans)
        super().__init__(cause, f"Name the one that you mean:{listing}")
        self.plans = list(plans)


class _Search(NamedTuple):
    plans: list[Plan]
    """Those with work left first."""
    unreadable: list[PlanproofError]
    passed_over: Sequence[Plan] = ()
    """Those that their workflow does not offer, such as one whose dependency is not done."""


def load_plan(root: Path, argument: str, *, cwd: Path, memory_dir: Path | None = None) -> Plan:
    """Load the plan at a file, in a folder or with a number. Without a repository, `root` is `cwd`."""
    root = root.resolve()
    bases = [cwd, *([cwd / memory_dir] if memory_dir else []), root]
    paths = (_real(root, base / expanduser(argument)) for base in bases)  # noqa: PTH111
    path = next((path for path in paths if exists(path)), None)  # noqa: PTH110 (Path.exists can raise)
    if path and path.is_dir():
        return _only(_search(root, path, None), f"in {argument}", named=False)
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
    return _only(_search(root, None, memory_dir), f"in {memory_dir}" if memory_dir else "here", named=False)


def _search(root: Path, within: Path | None, memory_dir: Path | None) -> _Search:
    """Read all plans in the usual places.

    Workflows share folders, so a workflow's plan counts only if that workflow itself finds it.
    """
    root = root.resolve()
    candidates = _candidates(root, within, memory_dir)
    found = _read_all(root, candidates)
    plans, passed_over = [], []
    for plan in found.plans:
        row, finders = format_named(plan.format), candidates[root / plan.path]
        if not finders or row.name in finders or isinstance(row, MarkdownFormat):
            plans.append(plan)
        else:
            passed_over.append(plan)
    return _Search(plans, found.unreadable, passed_over)


def _has_work(plan: Plan) -> bool:
    return any(task.listed and task.status not in ("done", "skipped") for task in plan.tasks)


def _only(found: _Search, where: str, *, named: bool = True) -> Plan:
    """The one plan with work left. With none or several, raise an error that says so."""
    notes = [Remark(f"Another plan cannot be read: {e.cause}", mend=e.mend) for e in found.unreadable]
    plans = [replace(plan, warnings=(*plan.warnings, *notes)) for plan in found.plans]
    unfinished = [plan for plan in plans if _has_work(plan)]
    if found.unreadable and not unfinished:
        raise found.unreadable[0]
    if found.passed_over and not plans:
        cause = f"No plan {where} is ready: each is finished, blocked, or waiting for another."
        raise PlanproofError(cause, f"To see why, name one: `planproof run {found.passed_over[0].path}`.")
    if not plans:
        mend = "Name the plan's file, write one as plan.md, or have one written with `planproof plan GOAL`."
        raise PlanproofError(f"No plan was found {where}.", mend)
    ask = found.unreadable or (not named and format_named(plans[0].format).always_ask)
    if len(unfinished or plans) == 1 and not ask:
        return plans[0]
    unreadable = "".join(f"\nOne cannot be read: {error.cause}" for error in found.unreadable)
    raise SeveralPlansError(f"Found {counted(len(plans), 'plan')} {where}.{unreadable}", plans)


def _candidates(root: Path, within: Path | None, memory_dir: Path | None) -> dict[Path, set[str]]:
    """The files that may be plans, each with the formats that found it."""
    if memory_dir:
        return {_real(root, path): set() for path in memory_dir.glob("plan.json")}
    folder = _real(root, within) if within else None
    found: dict[Path, set[str]] = {}
    for row in formats():
        for path in row.find(root):
            usable = not isinstance(row, MarkdownFormat) or may_be_plan(path)
            if usable and (folder is None or path.is_relative_to(folder)):
                found.setdefault(path, set()).add(row.name)
    if folder and not found:
        return {path: set() for path in plans_in_folder(folder) if may_be_plan(path)}
    return found


def _read_all(root: Path, paths: Iterable[Path]) -> _Search:
    found = _Search([], [])
    for path in paths:
        try:
            found.plans.append(_read_or_offer(root, path, read_text(path, shown(root, path))))
        except NoTasksError:
            continue
        except PlanproofError as error:
            found.unreadable.append(error)
    found.plans.sort(key=lambda plan: not _has_work(plan))
    return found


def _named(root: Path, path: Path) -> Plan:
    name = shown(root, path)
    text = read_text(path, name)
    for row in formats():
        if others := row.stands_for(path, text):
            return _only(_read_all(root, others), f"for {name}")
    return _read_or_offer(root, path, text)


def _read_or_offer(root: Path, path: Path, text: str) -> Plan:
    try:
        return read_plan(root, path, text)
    except PlanproofError as error:
        error.mend = f"{error.mend}\n{offer_to_plan(shown(root, path))}".strip()
        raise


def offer_to_plan(name: str) -> str:
    """Name the way on from a plan that cannot be read."""
    command = f"planproof plan --from {shlex.quote(name)} --output new-plan.md"
    return f"Or have an agent make a plan of it: `{command}`"


def read_plan(root: Path, path: Path, text: str) -> Plan:
    """Read one file into a validated plan, with the format that claims it."""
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
    if isinstance(row, MarkdownFormat) and not row.strict:
        plan = from_repository_root(root, plan)
    if not any(task.listed for task in plan.tasks):
        hidden = "".join(f"\n{located(name, remark.line, remark.text)}" for remark in plan.faults[:1])
        mend = "Have your planner fill it first." if is_json else _HOW_TO_WRITE
        raise NoTasksError(f"{name} holds no tasks.{hidden}", mend)
    if len(plan.tasks) > MAX_TASKS:
        cause = f"{name} has {len(plan.tasks):,} tasks, more than the limit of {MAX_TASKS:,}."
        raise PlanproofError(cause, "Split it into several plans.")
    faults = faults_of(plan, text)
    if faults and row.strict:
        raise PlanproofError(located(name, faults[0].line, faults[0].text), faults[0].mend)
    plan = replace(plan, faults=(*plan.faults, *faults), warnings=(*plan.warnings, *other_script(plan.tasks)))
    if is_json or isinstance(row, JsonFormat):
        plan = with_consents(plan)
    else:
        plan = replace(plan, consents=(*plan.consents, *open_questions(parse(text, name))))
    if not plan.acceptance and all(task.status in ("done", "skipped") for task in plan.tasks):
        plan = replace(plan, consents=(), waived=(*plan.waived, *plan.consents))
    return replace(plan, unfinished=why_unfinished(plan)) if plan.unplaced else plan


def _real(root: Path, path: Path) -> Path:
    """The absolute path with links resolved, unless a link leads out of the repository."""
    plain = Path(abspath(path))  # noqa: PTH100
    if not exists(plain):  # noqa: PTH110
        return plain
    real = plain.resolve()
    return plain if plain.is_relative_to(root) and not real.is_relative_to(root) else real


def _number(path: Path) -> int | None:
    found = _NUMBER.match(path.name) or _NUMBER.match(path.parent.name)
    return int(found[1]) if found else None
