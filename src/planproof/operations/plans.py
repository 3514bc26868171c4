"""Finds the plan that the user means, and asks its workflow what it adds at the end of a run."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from planproof.model.config import Project
from planproof.model.errors import PlanproofError
from planproof.model.options import Options
from planproof.model.plan import Plan
from planproof.model.result import RunResult
from planproof.plans.load import SeveralPlansError, load_plan, only_plan
from planproof.plans.preflight import with_obstacles
from planproof.plans.table import format_named
from planproof.runner.paths import within
from planproof.runner.rewrites import with_lowerings
from planproof.workspace.git.repository import Repository


def find_plan(root: Path, argument: str | None, options: Options, *, cwd: Path) -> Plan:
    """Load the named plan, or else the only one that there is."""
    memory = Path(options.memory_dir) if options.memory_dir else None
    if argument:
        return load_plan(root, argument, cwd=within(root, cwd), memory_dir=memory)
    return only_plan(root, memory_dir=memory)


def find_plans(root: Path, argument: str | None, options: Options) -> tuple[list[Plan], str | None]:
    """Return the plans that may be meant and, if the user must choose one, a sentence that says why.

    With `--all`, a workflow that has a plan for each task means all of them.
    """
    try:
        return [find_plan(root, argument, options, cwd=Path.cwd())], None
    except SeveralPlansError as several:
        every = options.all and all(format_named(plan.format).always_ask for plan in several.plans)
        return several.plans, None if every else several.cause


def checked(root: Path, plan: Plan) -> Plan:
    """Return the plan with what cannot work here, and with what an unapproved rewrite has lowered."""

    def projects() -> Sequence[Project]:
        from planproof.project.config import load_config

        try:
            return load_config(root).projects
        except PlanproofError:  # a plan can be shown whatever the config says
            return ()

    if repository := Repository.around(root):
        plan = with_lowerings(repository, plan)
    return with_obstacles(plan, root, projects)


def noting_edits(root: Path, plan: Plan, result: RunResult, *, since: float) -> RunResult:
    """Return the result, with a note if the plan has been edited since the run read it at that time."""
    file = root / plan.path
    with suppress(PlanproofError, OSError):
        if file.stat().st_mtime < since or load_plan(root, str(file), cwd=root).digest == plan.digest:
            return result
        note = f"{plan.path} was edited during the run, which left that out. Run it again to take that in."
        return replace(result, notes=(*result.notes, note))
    return result


def closing_report(root: Path, plan: Plan, result: RunResult) -> tuple[str, Sequence[str]]:
    """Return the workflow's own report, and the actions that it offers. An unapproved plan has neither."""
    if result.question:
        return "", ()
    workflow, result, plan = format_named(plan.format), result.without_feedback(), plan.as_written()
    return workflow.closing(root, plan, result), workflow.offers(plan, result)


def take_offer(root: Path, plan: Plan, index: int) -> str:
    """Carry out one of the offered actions, and return what to tell the user."""
    return format_named(plan.format).take_offer(root, plan.as_written(), index)
