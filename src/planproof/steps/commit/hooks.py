"""Runs the repository's commit hooks on a candidate, as they were before any agent ran."""

import os
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path

from planproof.model.config import root_project
from planproof.model.display import trimmed
from planproof.model.errors import PlanproofError
from planproof.model.judgement import SETUP_GATE, GateResult
from planproof.model.rules import Committing
from planproof.model.suite_run import Completed
from planproof.text.secrets import mask
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.provision import SetupError, provision
from planproof.workspace.workspace import Workspace

_MAX_RUNS = 4


def run_hooks(
    workspace: Workspace, committing: Committing, base: str, tree: str, message: str
) -> tuple[str, str, GateResult | None]:
    """Return the tree and the message as the hooks leave them, and their refusal if there is one."""
    repository = workspace.repository
    with workspace.pool.lease("commit") as worktree:
        worktree.checkout(repository.commit(tree, base, message))
        worktree.state.commit = None  # the hooks' edits are unknown to the next checkout
        try:
            provision(workspace, worktree)
        except SetupError as error:
            failure = GateResult(SETUP_GATE, "fail", "set-up fails on this change.", output=str(error))
            return tree, message, failure
        worktree.git.raw("update-ref", "--no-deref", "HEAD", base)
        folder = _pinned_hooks_folder(worktree, committing)
        root = root_project(workspace.config.projects)
        env = {"GIT_EDITOR": ":"}
        writable = [worktree.private, repository.common_dir / "objects", *filter(None, [worktree.git_dir])]

        def run(name: str, *arguments: str) -> Completed:
            if name not in dict(committing.hooks):
                return Completed(0)
            words = ["git", "-c", f"core.hooksPath={folder}", "hook", "run", name, "--", *arguments]
            return workspace.execute(worktree, root, shlex.join(words), env=env, writable=writable)

        tree, refusal = _run_pre_commit(run, worktree, tree)
        return tree, message if refusal else _run_message_hooks(run, worktree, message), refusal


def _run_pre_commit(
    run: Callable[..., Completed], worktree: Worktree, tree: str
) -> tuple[str, GateResult | None]:
    """Run the hook until it stops editing: a formatter fails once, then passes on its own output."""
    for _ in range(_MAX_RUNS):
        done = run("pre-commit")
        worktree.git.raw("add", "--update")
        before, tree = tree, worktree.git.text("write-tree")
        if tree == before:
            return tree, None if done.ok else _refusal("pre-commit", done)
    detail = f"the pre-commit hook still edits the files after {_MAX_RUNS} runs."
    return tree, GateResult("hooks", "fail", detail, output=mask(trimmed(done.output)))


def _run_message_hooks(run: Callable[..., Completed], worktree: Worktree, message: str) -> str:
    """Return the message as the hooks edit it. Raises on a refusal, which no agent could mend."""
    file = worktree.private / "COMMIT_EDITMSG"
    file.write_text(message, encoding="utf-8")
    for name, *arguments in (("prepare-commit-msg", str(file), "message"), ("commit-msg", str(file))):
        if not (done := run(name, *arguments)).ok:
            raise PlanproofError(
                f"The {name} hook refuses the subject {message.splitlines()[0]!r}:\n"
                + _refusal(name, done).output,
                "Give the task a `Commit:` field that the hook takes, and run again. Its work is kept.",
            )
    reworded = file.read_text(encoding="utf-8", errors="replace").rstrip("\n")
    trailers = (line for line in message.splitlines() if line.startswith("Planproof-"))
    lost = [line for line in trailers if line not in reworded]
    return "\n\n".join(filter(None, [reworded, "\n".join(lost)])) + "\n"


def _refusal(name: str, done: Completed) -> GateResult:
    last = done.output.strip().rpartition("\n")[2][-200:]
    detail = f"the {name} hook {'timed out' if done.timed_out else 'refused the commit'}: {last}"
    return GateResult("hooks", "fail", mask(detail), output=mask(trimmed(done.output)))


def _pinned_hooks_folder(worktree: Worktree, committing: Committing) -> Path:
    """Return the hooks' folder or, if a hook has since been changed, a copy with the pinned hooks."""
    folder = Path(committing.hooks_dir)
    blobs = worktree.repository.read(blob for _, blob in committing.hooks)
    pinned = {name: data for (name, _), data in zip(committing.hooks, blobs, strict=True) if data is not None}
    runnable = all(os.access(folder / name, os.X_OK) for name in pinned)
    if runnable and all((folder / name).read_bytes() == data for name, data in pinned.items()):
        return folder
    copy = worktree.private / "hooks"
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    for sibling in folder.glob("*"):
        if sibling.name not in pinned:
            (copy / sibling.name).symlink_to(sibling)
    for name, data in pinned.items():
        (copy / name).write_bytes(data)
        (copy / name).chmod(0o755)
    return copy
