"""What must hold before an improve plan starts."""

import re
from pathlib import Path

from planproof.model.errors import PlanproofError, located
from planproof.model.plan import Plan, Remark
from planproof.model.scope import Scope
from planproof.plans.records import fit, has_landed
from planproof.plans.text.source import read_markdown, shown
from planproof.plans.workflows.improve.drift import drift
from planproof.plans.workflows.improve.index import Index, index_path, plan_files, read_index
from planproof.plans.workflows.improve.instructions import branch_of
from planproof.workspace.git.repository import Repository


def check(plan: Plan, repository: Repository, *, resuming: bool) -> None:
    (task,), root = plan.tasks, repository.root
    # Once it has started, the work rests on its own base, whatever has happened in the checkout since.
    if task.status == "done" or (resuming and task.status in ("running", "blocked")):
        return
    path = root / plan.path
    index = read_index(root, path.parent)
    reconcile = f"`planproof reconcile {task.id}` or `/improve-reconcile`"
    if task.status in ("blocked", "skipped"):
        entry, (name,) = index.rows_for(task.id, path.name)[0], plan.status_files
        mend = f"Run {reconcile}, or set its row to TODO if it is ready after all."
        raise PlanproofError(located(name, entry.row.line, f"plan {task.id} is {fit(entry.cell)}."), mend)
    for needed in task.needs:
        _require_merged(needed, task.id, path.parent, index, repository)
    own = (*plan.documents, *plan.status_files)
    dirty = [name for name in repository.dirty_paths() if Scope(task.files).covers(name) and name not in own]
    if dirty:
        cause = f"Files in the scope of plan {task.id} have uncommitted changes: {fit(', '.join(dirty))}."
        mend = "Commit or stash them: the executor starts from HEAD and would not see them."
        raise PlanproofError(cause, mend)
    if mismatch := drift(read_markdown(root, path), task.files or (), repository):
        cause = located(plan.path, mismatch.line, f"the plan has drifted: {mismatch.text}.")
        raise PlanproofError(cause, f"Run {reconcile} to bring the plan up to date.")


def _require_merged(needed: str, plan_id: str, folder: Path, index: Index, repository: Repository) -> None:
    name = shown(repository.root, index_path(folder))
    rows = index.rows_for(needed)
    if not rows:
        cause = f"{name}: plan {plan_id} depends on plan {needed}, which has no row."
        raise PlanproofError(cause, "Add its row, or remove the dependency.")
    entry = next((entry for entry in rows if entry.status != "done"), rows[0])
    opening = located(name, entry.row.line, f"plan {plan_id} depends on plan {needed}, which is")
    if entry.status != "done":
        raise PlanproofError(f"{opening} {fit(entry.cell)}.", f"Finish it first: `planproof run {needed}`.")
    if missing := unmerged(needed, folder, entry.cell, repository):
        raise PlanproofError(f"{opening} {missing.text}", missing.mend)


def unmerged(plan_id: str, folder: Path, cell: str, repository: Repository) -> Remark | None:
    """Say so if the work of a plan that is DONE is not on the current branch."""
    files = plan_files(folder, plan_id)
    if any(has_landed(shown(repository.root, path), repository) for path in files):
        return None
    branches = _branches(plan_id, files, cell, repository)
    if any(_is_merged(branch, repository) for branch in branches):
        return None
    if branches:
        mend = f"Merge it: `git merge {branches[0]}`. If its work is here already, delete that branch."
        return Remark("DONE but not merged into the current branch.", mend=mend)
    if re.search(r"(?i)\bnot (?:yet )?merged|\bunmerged", cell):
        mend = "Merge its work. If that is done already, change its status to plain DONE."
        return Remark("DONE but not merged, and its branch is gone.", mend=mend)
    return None


def _branches(plan_id: str, files: list[Path], cell: str, repository: Repository) -> list[str]:
    """The local branches that may hold a plan's work."""
    named = set(re.findall(r"[\w.-]+/[\w./-]*\w", cell))
    for path in files:
        named.add(branch_of(read_markdown(repository.root, path), plan_id, path.stem[len(plan_id) + 1 :]))
    local = repository.git.text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
    usual = (f"advisor/{plan_id}-", f"improve/{plan_id}-")
    return [branch for branch in local if branch in named or branch.startswith(usual)]


def _is_merged(branch: str, repository: Repository) -> bool:
    """Whether a branch's work is merged, also by a rebase or a squash."""
    ref, git = f"refs/heads/{branch}", repository.git
    if "+" not in (git.maybe("cherry", "HEAD", ref) or ""):
        return True
    return git.maybe("merge-tree", "--write-tree", "HEAD", ref) == git.text("rev-parse", "HEAD^{tree}")
