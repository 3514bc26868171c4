"""Reads one file into a validated plan, with the format that claims it."""

from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.document import parse
from planproof.model.errors import PlanproofError, located
from planproof.model.plan import Plan, Remark
from planproof.plans.formats.markdown_format import MarkdownFormat
from planproof.plans.inference.risky_requests import consents
from planproof.plans.limits import MAX_TASKS
from planproof.plans.monorepo import rooted
from planproof.plans.table import formats
from planproof.plans.text.json_file import parse_json
from planproof.plans.text.source import shown
from planproof.plans.validation import faults_of

_HOW_TO_WRITE = "Begin each task with a heading like `## Task T1: Add a discount`, or write a checklist."


class NoTasksError(PlanproofError):
    """The file holds nothing to do, so it may be no plan at all."""


def read_plan(root: Path, path: Path, text: str) -> Plan:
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
        plan = rooted(root, plan)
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
    asked = () if row.finds_own_consents else _consents(plan, None if is_json else text)
    return replace(plan, faults=(*plan.faults, *faults), consents=(*plan.consents, *asked))


def _consents(plan: Plan, markdown: str | None) -> tuple[Remark, ...]:
    """The risky requests in a plan. JSON is searched task by task, as its strings hide line breaks."""
    if markdown is not None:
        return consents(markdown, ci=plan.policy.screen_ci)
    found = []
    for task in plan.tasks:
        commands = "".join(f"\n\n```sh\n{check.command}\n```" for check in task.verify)
        asked = consents(f"{task.title}\n\n{task.text}{commands}", ci=plan.policy.screen_ci)
        found += [replace(remark, line=task.line) for remark in asked]
    return tuple(dict.fromkeys(found))
