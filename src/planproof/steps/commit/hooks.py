"""Runs the repository's commit hooks on a candidate, as they were before any agent ran."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from planproof.model.config import root_project
from planproof.model.display import trimmed
from planproof.model.errors import PlanproofError
from planproof.model.judgement import SETUP_GATE, GateResult
from planproof.model.rules import Committing
from planproof.model.suite_run import Completed
from planproof.steps.commit.hook_repository import hook_repository, linked_to
from planproof.text.secrets import mask
from planproof.workspace.git.line_endings import write_tree
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.provision import SetupError, provision
from planproof.workspace.workspace import Workspace

_MAX_RUNS = 4


class MessageRefusedError(PlanproofError):
    """The message hooks take none of a commit's wordings."""


@dataclass(frozen=True)
class Hooks:
    workspace: Workspace
    committing: Committing
    branch: str
    """The branch that the hooks see as checked out."""

    @contextmanager
    def on(self, base: str, tree: str) -> Iterator["StagedChange"]:
        """Lease a worktree in which `tree` is staged on top of `base`."""
        with self.workspace.pool.lease("commit") as worktree:
            worktree.checkout(self.workspace.repository.commit(tree, base, "Staged for the hooks\n"))
            worktree.state.commit = None  # the hooks' edits are unknown to the next checkout
            yield StagedChange(self, worktree, base, tree)


@dataclass
class StagedChange:
    hooks: Hooks
    worktree: Worktree
    base: str
    tree: str
    """The staged tree, with the edits that the hooks have made so far."""

    def run_pre_commit(self) -> GateResult | None:
        """Set up, then run the hook until it stops editing: a formatter fails once, and then passes."""
        try:
            provision(self.hooks.workspace, self.worktree)
        except SetupError as error:
            return GateResult(SETUP_GATE, "fail", "set-up fails on this change.", output=str(error))
        for _ in range(_MAX_RUNS):
            done = self._run("pre-commit")
            self.worktree.git.raw("add", "--update")
            before, self.tree = self.tree, write_tree(self.worktree.repository, self.worktree.git, self.tree)
            if self.tree == before:
                return None if done.ok else _refusal("pre-commit", done)
        detail = f"the pre-commit hook still edits the files after {_MAX_RUNS} runs."
        return GateResult("hooks", "fail", detail, output=mask(trimmed(done.output)))

    def run_message_hooks(self, wordings: Sequence[str]) -> str:
        """Return the first wording that the hooks take, as they edit it. No agent could mend a refusal."""
        file, complaints = self.worktree.private / "COMMIT_EDITMSG", []
        for message in self._also_signed_off(wordings):
            file.write_text(message, encoding="utf-8")
            name, done = "prepare-commit-msg", self._run("prepare-commit-msg", str(file), "message")
            if done.ok or "/dev/tty" in done.output:  # one that only asks a person, as Commitizen's does
                name, done = "commit-msg", self._run("commit-msg", str(file))
            if done.ok:
                return _with_trailers(file.read_text(encoding="utf-8", errors="replace"), message)
            subject, output = message.splitlines()[0], _refusal(name, done).output
            complaints.append(f"The {name} hook refuses the subject {subject!r}:\n{output}")
        raise MessageRefusedError(
            complaints[0],
            "Give the task a line like `- Commit: ...` that the hook takes, and run again. No work is lost.",
        )

    def _also_signed_off(self, wordings: Sequence[str]) -> Iterator[str]:
        """Yield the wordings and then, for hooks that take no other, each as `git commit -s` makes it."""
        yield from wordings
        pinned = (word for setting in self.hooks.committing.identity for word in ("-c", setting))
        committer = self.worktree.git.text(*pinned, "var", "GIT_COMMITTER_IDENT").rpartition(">")[0]
        yield from (f"{message}Signed-off-by: {committer}>\n" for message in wordings)

    def _run(self, name: str, *arguments: str) -> Completed:
        workspace, committing = self.hooks.workspace, self.hooks.committing
        if name not in dict((*committing.hooks, *committing.configured_hooks)):
            return Completed(0)
        worktree, objects = self.worktree, workspace.repository.common_dir / "objects"
        # As a hook of pre-commit's, `verify` would run the gates twice, and refuse a flag that was approved.
        skipped = ",".join(filter(None, (os.environ.get("SKIP"), "planproof-verify")))
        with linked_to(worktree, self._git_dir):
            return workspace.execute(
                worktree,
                root_project(workspace.config.projects),
                shlex.join(["git", "hook", "run", name, "--", *arguments]),
                env={"GIT_EDITOR": ":", "SKIP": skipped},
                writable=[worktree.private, objects],
            )

    @cached_property
    def _git_dir(self) -> Path:
        worktree, committing = self.worktree, self.hooks.committing
        settings = [("core.hooksPath", str(_pinned_hooks_folder(worktree, committing)))]
        # The pinned commands run in place of whatever the config says by now.
        live = (key for key in worktree.repository.settings if re.fullmatch(r"hook\..+\.command", key))
        settings += [(key.removesuffix("command") + "enabled", "false") for key in live]
        for n, (event, command) in enumerate(committing.configured_hooks):
            settings += [(f"hook.planproof-{n}.event", event), (f"hook.planproof-{n}.command", command)]
        return hook_repository(worktree, self.hooks.branch, self.base, settings)


def _with_trailers(reworded: str, message: str) -> str:
    """Put back our trailers, which are the last paragraph, if a hook has dropped or parted them."""
    trailers = message.rstrip("\n").rpartition("\n\n")[2]
    if trailers not in reworded:
        kept = re.sub(r"(?m)^Planproof-.*(?:\n \S.*)*\n?", "", reworded).rstrip("\n")
        reworded = f"{kept}\n\n{trailers}"
    return reworded.strip("\n") + "\n"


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
