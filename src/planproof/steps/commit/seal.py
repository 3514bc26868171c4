"""Turns work into the commit that would land: rebased, its tasks ticked, run through the hooks, signed."""

import os
from posixpath import normpath

from planproof.model.display import counted
from planproof.model.errors import PlanproofError
from planproof.model.judgement import Finding, GateResult
from planproof.model.rules import Rules
from planproof.model.steps import Candidate, Change, Rebase, Rebased, Seal, Sealed, SealRefused
from planproof.plans.marking import Marker
from planproof.plans.table import format_named
from planproof.steps.commit.git_settings import require_pinned_filters
from planproof.steps.commit.hooks import Hooks
from planproof.steps.commit.message import wordings
from planproof.steps.commit.trailers import moved_message
from planproof.steps.context import StepContext
from planproof.steps.examine.files import files_to_add
from planproof.steps.turn.worktree import save
from planproof.workspace.git.command import GitError
from planproof.workspace.git.repository import Repository


def seal(step: Seal, context: StepContext) -> Sealed | SealRefused:
    repository, rules = context.workspace.repository, context.rules
    require_pinned_filters(repository, rules.committing)
    tree, conflicts = _rebased(repository, step.work, step.onto)
    if conflicts:
        detail = f"it conflicts with work that landed first, in {counted(len(conflicts), 'file')}."
        findings = tuple(Finding("has a conflict", path) for path in conflicts)
        gate = GateResult("merge", "fail", detail, findings)
        return SealRefused(step.onto, gate, _saved(repository, step, tree), conflict=True)
    if step.members:  # a person may tick what they like
        tree = without_status_edits(repository, rules, step.onto, tree)
    marked = _with_tasks_done(repository, step, rules, tree)
    if marked == repository.tree_of(step.onto):
        return Sealed(Candidate(Change(step.onto, tree, step.onto), step.onto))
    is_in_base = step.move and tree == repository.tree_of(step.onto)
    examined = files_to_add(repository, step.exam, tree) if step.exam and not is_in_base else {}
    if examined:
        marked = repository.edited(
            marked, {path: ("100644", repository.store(data)) for path, data in examined.items()}
        )
    paths = [change.path for change in repository.changes(step.onto, tree)]
    message, *alternatives = wordings(rules, step.task, step.members, paths, step.overridden, step.revision)
    if step.move:
        message = moved_message(step.move, step.overridden)
    if rules.committing.has_hooks:
        context.sink.activity("running the commit hooks")
        with Hooks(context.workspace, rules.committing, rules.branch).on(step.onto, marked) as staged:
            refusal, edited = staged.run_pre_commit(), staged.tree
            message = message if refusal or step.move else staged.run_message_hooks([message, *alternatives])
        if edited != marked:
            # The hooks' edits also go into the work, which has neither ticks nor the examiner's tests.
            apart = {rules.plan.path, *examined}
            edits = (each for each in repository.changes(marked, edited) if each.path not in apart)
            entries = {each.path: (each.new_mode, each.new_id) if each.new_id else None for each in edits}
            tree = repository.edited(tree, entries)
        if refusal:
            return SealRefused(step.onto, refusal, _saved(repository, step, tree))
        marked = edited
    commit = repository.commit(
        marked, step.onto, message, rules.committing, step.move.author if step.move else ()
    )
    repository.keep(f"candidates/{step.id}", commit)
    change = Change(step.onto, tree, commit) if marked == tree else _saved(repository, step, tree)
    return Sealed(Candidate(change or Change(step.onto, tree, step.onto), commit))


def rebase(step: Rebase, repository: Repository) -> Rebased:
    tree, conflicts = _rebased(repository, step.work, step.onto)
    return Rebased(conflict=True) if conflicts else Rebased(_saved(repository, step, tree))


def _saved(repository: Repository, step: Seal | Rebase, tree: str) -> Change | None:
    is_saved = step.work and (step.work.base, step.work.tree) == (step.onto, tree)
    return step.work if is_saved else save(repository, step.id, step.onto, tree)


def _rebased(repository: Repository, work: Change | None, onto: str) -> tuple[str, list[str]]:
    """Return the tree of the work on its new base, and the paths at which it has conflicts."""
    if work is None:
        return repository.tree_of(onto), []
    if work.base == onto:
        return work.tree, []
    # Before 2.40 git cannot be told the merge base, so give both sides the same parent.
    landed = repository.commit(repository.tree_of(onto), work.base, "Landed meanwhile\n")
    merge = repository.git.attempt(
        "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", landed, work.commit
    )
    if merge.returncode > 1 or not merge.stdout:
        raise GitError(
            f"git merge-tree failed: {merge.stderr.decode(errors='replace')}", "Run the same command again."
        )
    tree, *paths = os.fsdecode(merge.stdout).rstrip("\0").split("\0")
    return tree, (paths or ["."]) if merge.returncode else []


def without_status_edits(repository: Repository, rules: Rules, base: str, tree: str) -> str:
    """Drop any status that the agent recorded itself. The gates judge other edits to the plan."""
    plan, restored = rules.plan, {}
    for change in repository.changes(base, tree):
        if change.path == plan.path:
            old, new = repository.read([change.old_id or "", change.new_id or ""])
            is_status = old and new and format_named(plan.format).is_status_edit(old, new)
        else:
            is_status = change.path in plan.status_files
        if is_status:
            restored[change.path] = (change.old_mode, change.old_id) if change.old_id else None
    return repository.edited(tree, restored) if restored else tree


def _with_tasks_done(repository: Repository, step: Seal, rules: Rules, tree: str) -> str:
    if not rules.marks_in_commit or step.task.feedback:
        return tree
    path = rules.plan.path
    (data,) = repository.read([f"{tree}:{path}"])
    # The user may have edited the plan on their own branch meanwhile. The run's branch has an older version.
    is_users = rules.policy.land == "current"
    marker = Marker(repository.root, rules.plan) if is_users else format_named(rules.plan.format)
    try:
        marked = data and marker.mark(data, step.members)
    except PlanproofError:
        if step.move:
            return tree  # the new base has another plan in its place
        is_edited = repository.read([f"{step.onto}:{path}"]) != [data]
        if is_edited and path not in map(normpath, step.task.files or ()):
            return tree  # the `rules` gate fails this attempt, and tells the agent why
        raise
    if not marked or marked == data:
        return tree
    mode = repository.git.text("ls-tree", "--format=%(objectmode)", tree, "--", path)
    return repository.edited(tree, {path: (mode, repository.store(marked))})
