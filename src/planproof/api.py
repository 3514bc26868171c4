"""The public Python API."""

from os import PathLike, fspath
from pathlib import Path

import msgspec

from planproof.model.errors import PlanproofError
from planproof.model.judgement import GateResult
from planproof.model.options import Options
from planproof.model.plan import Plan, Task
from planproof.model.result import RunResult, TaskResult
from planproof.plans import load
from planproof.runner.paths import project_root
from planproof.runner.run import Run
from planproof.runner.session import Session
from planproof.workspace.git.repository import Repository

__all__ = [
    "GateResult",
    "Options",
    "Plan",
    "PlanproofError",
    "RunResult",
    "Task",
    "TaskResult",
    "load_plan",
    "run",
    "status",
]


def load_plan(plan: str | PathLike[str], *, cwd: str | PathLike[str] = ".") -> Plan:
    """Read a plan: a file, a plans folder or a plan's number. Runs nothing, and needs no repository."""
    folder = Path(cwd).resolve()
    return load.load_plan(project_root(folder), fspath(plan), cwd=folder)


def run(
    plan: Plan, options: Options | None = None, *, approve: bool = False, cwd: str | PathLike[str] = "."
) -> RunResult:
    """Run or resume a plan in the repository around `cwd`, until it is done or needs a person.

    `approve` is `--yes`. A failed task is a result; PlanproofError means that the run could not go on.
    """
    options = options or Options()
    try:
        msgspec.convert(msgspec.to_builtins(options), Options)
    except msgspec.ValidationError as error:
        raise PlanproofError(
            f"Bad options: {error}.", "They take the values of the flags of `run`."
        ) from None
    with Session(Repository.require(Path(cwd).resolve()), plan.path, dry_run=options.dry_run) as session:
        session.open(plan, options, yes=approve)
        return session.drive(wait=options.wait)


def status(plan: Plan | None = None, *, cwd: str | PathLike[str] = ".") -> RunResult:
    """Where the plan's run stands, or else the latest run."""
    with Run.find(plan.path if plan else None, cwd=Path(cwd).resolve()) as found:
        return found.result()
