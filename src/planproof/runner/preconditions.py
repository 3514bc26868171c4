"""What must hold before a run starts, whatever its format."""

import hashlib
from functools import partial
from pathlib import Path

import msgspec

from planproof.engine.state import State
from planproof.model.display import counted
from planproof.model.errors import PlanproofError, located
from planproof.model.events import Selection
from planproof.model.options import Options
from planproof.model.plan import Plan
from planproof.model.rules import Rules
from planproof.plans.load import offer_to_plan
from planproof.steps.commit.hook_preflight import try_hooks
from planproof.steps.commit.message import wordings
from planproof.workspace.files import sweep_drafts, write_atomically
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.worktree import WorktreeLostError
from planproof.workspace.workspace import Workspace

_MOST_MESSAGES = 10  # each costs a start of the hook


def refuse_faults(plan: Plan) -> None:
    if plan.faults:
        causes = [located(fault.path or plan.path, fault.line, fault.text) for fault in plan.faults[:10]]
        mend = plan.faults[0].mend or "Mend the plan, and run it again."
        raise PlanproofError("\n".join(causes), f"{mend}\n{offer_to_plan(plan.path)}")


def selection_of(plan: Plan, options: Options) -> Selection:
    ids = [task.id for task in plan.tasks]
    listed = [task.id for task in plan.tasks if task.listed]
    start = options.start
    if start is not None and start not in ids and start.isdecimal() and int(start) < len(listed):
        start = listed[int(start)]
    for flag, id in (*(("--only", id) for id in options.only), ("--from", start)):
        if id is not None and id not in ids:
            known = ", ".join(listed[:20]) + (" and more" if listed[20:] else "")
            raise PlanproofError(
                f"{flag} names {id}, which is no task of {plan.path}.", f"Its tasks are: {known}."
            )
    return Selection(options.only, start)


def check_checkout(repository: Repository, rules: Rules) -> list[str]:
    """Refuse to land under uncommitted work. Otherwise such work is only worth a note."""
    if rules.policy.land == "current" and repository.resolve("MERGE_HEAD"):
        raise PlanproofError(
            f"The run lands on {rules.branch}, which is in the middle of a merge.",
            "Conclude it with `git commit` or `git merge --abort`, or give --land branch.",
        )
    own = {rules.plan.path, *rules.plan.documents, *rules.plan.status_files, "planproof.toml"}
    dirty = [path for path in repository.dirty_paths() if path not in own]
    if dirty and rules.policy.land == "current":
        modified = [path for path in repository.dirty_paths(untracked=False) if path not in own]
        if modified:
            raise PlanproofError(
                f"The run lands on {rules.branch}, which has uncommitted changes: {', '.join(modified[:8])}.",
                "Commit them or put them aside, or give --land branch.",
            )
    if not dirty:
        return []
    names = ", ".join(dirty[:3]) + (", …" if dirty[3:] else "")
    return [f"The run leaves out {counted(len(dirty), 'uncommitted file')} in your checkout: {names}"]


def check_hooks(state: State, workspace: Workspace, folder: Path) -> list[str]:
    """Try the commit hooks and return warnings. The answer is kept in `folder` until the rules change."""
    rules = state.rules
    left = [unit for unit in state.units if unit.status in ("pending", "active") and state.is_selected(unit)]
    if not (rules.committing.has_hooks and left):
        return []
    asked = (rules.committing, rules.config, rules.confined, rules.branch, rules.plan.digest)
    answer = folder / f"hooks-{hashlib.sha256(repr(asked).encode()).hexdigest()[:12]}.json"
    if not answer.exists():
        sweep_drafts(folder)
        messages = [wordings(rules, unit.task, unit.members) for unit in left[:_MOST_MESSAGES]]
        trial = partial(try_hooks, workspace, rules.committing, rules.branch, state.tip, messages)
        try:
            warnings = trial()
        except WorktreeLostError:  # like any step, it is made again in a new worktree
            warnings = trial()
        write_atomically(answer, msgspec.json.encode(warnings))
    return msgspec.json.decode(answer.read_bytes(), type=list[str])


def check_branch_name(repository: Repository, branch: str) -> None:
    """Refuse a branch that git cannot make: it cannot have both `a` and `a/b`."""
    for name in repository.branches(branch.partition("/")[0]):
        if branch.startswith(f"{name}/") or name.startswith(f"{branch}/"):
            raise PlanproofError(
                f"The branch {branch} cannot be made while there is one called {name}.",
                f"Rename that with `git branch -m {name} NEW-NAME`, or give --land current.",
            )


def check_old_branch(repository: Repository, rules: Rules, tip: str) -> tuple[str, ...]:
    """Warn if the run's branch already has commits, as from another plan of the same name."""
    if rules.policy.land != "branch" or rules.dry_run:
        return ()
    ahead, behind = repository.ahead_and_behind(tip)
    if not ahead:
        return ()
    return (
        f"The run goes on from {rules.branch}, which has {counted(ahead, 'commit')} of its own "
        f"and lacks {behind} of HEAD's. To start from HEAD instead, rename or delete that branch.",
    )
