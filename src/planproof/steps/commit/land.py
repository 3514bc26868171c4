"""Moves the run's branch by compare-and-swap. A checkout of that branch is fast-forwarded with it."""

import re
from pathlib import Path

from planproof.model.errors import PlanproofError
from planproof.model.rules import Rules
from planproof.model.steps import BaseMoved, Land, Landed
from planproof.workspace.files import MIN_FREE_BYTES, free_bytes, require_free_space
from planproof.workspace.git.command import Git
from planproof.workspace.git.interrupted_writes import Write, announced
from planproof.workspace.pool.pool import Pool

_PLENTY_OF_ROOM = 4 * 1024**3


def land(step: Land, rules: Rules, pool: Pool) -> Landed | BaseMoved:
    base, commit = step.candidate.change.base, step.candidate.commit
    if not rules.moves_branch or commit == base:
        return Landed()
    branch = Branch(pool, rules.branch)
    if branch.tip != base and rules.policy.land == "branch":
        branch.undo_agent_commit(base)
    if branch.require_present(base) == base:
        branch.advance(commit, f"planproof: land {step.unit}")
    return Landed() if branch.tip == commit else BaseMoved(branch.require_present(base))


class Branch:
    def __init__(self, pool: Pool, name: str) -> None:
        self._pool, self._git = pool, pool.repository.git
        self.name, self._ref = name, f"refs/heads/{name}"
        self._refresh()

    def _refresh(self) -> None:
        listed = self._git.text(
            "for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)", self._ref
        )
        ref, tip, place = listed.split(" ", 2) if listed else ("", "", "")
        self.tip = tip if ref == self._ref else None
        checked_out = self.tip and place and not Path(place).is_relative_to(self._pool.root)
        self.checkout = Path(place) if checked_out and Path(place).is_dir() else None
        """The user's worktree that has this branch checked out."""

    def require_present(self, expected: str) -> str:
        """Return the tip, or raise if the branch has been deleted."""
        if self.tip is None:
            raise PlanproofError(
                f"The branch {self.name} was deleted during the run.",
                f"Bring it back with `git branch {self.name} {expected[:12]}`, and run again.",
            )
        return self.tip

    def advance(self, commit: str, reason: str, *, rewrite: bool = False) -> None:
        """Create, fast-forward or `rewrite` it. If somebody else has just moved it, `tip` says where to."""
        before = self.tip
        if self.checkout:
            self._require_room(self.checkout, commit)
            merge = ("merge", "--ff-only", "--no-autostash", "--no-verify-signatures")
            # Like a fast-forward, `switch` keeps uncommitted changes, and refuses to overwrite any.
            how = (*(("switch", "--force-create", self.name) if rewrite else merge), "--no-overwrite-ignore")
            git = Git(self.checkout)
            command = ["-c", f"core.sparseCheckout={git.is_sparse()}", *how, "-q", commit]
        else:
            self._require_no_rebase()
            git, command = self._git, ["update-ref", "-m", reason, self._ref, commit, before or ""]
        with announced(self._pool.repository, Write(self.name, before, commit)):
            done = git.attempt(*command, env={"GIT_REFLOG_ACTION": reason})
            if done.returncode < 0:
                raise PlanproofError(
                    f"git was killed while it moved the branch {self.name}.",
                    "Nothing is lost: run the same command again.",
                )
            if done.returncode:  # the disk may have filled up when some files were written already
                require_free_space(git.cwd)
                require_free_space(self._pool.repository.common_dir)
        if done.returncode == 0:
            self.tip = commit
            return
        self._refresh()
        if self.tip == before:
            raise PlanproofError(
                f"The branch {self.name} cannot be moved: {done.stderr.decode(errors='replace').strip()}",
                "Nothing is lost. Clear that out of the way, then run the same command again.",
            )

    def _require_no_rebase(self) -> None:
        """Raise if the branch is being rebased. No checkout has it then, yet a move breaks the rebase."""
        common = self._pool.repository.common_dir
        for record in (*common.glob("rebase-*/head-name"), *common.glob("worktrees/*/rebase-*/head-name")):
            is_agents = any(record.parents[1] == member.git_dir for member in self._pool.members())
            if not is_agents and record.read_text().strip() == self._ref:
                raise PlanproofError(
                    f"The branch {self.name} cannot be moved while it is being rebased.",
                    "Nothing is lost. Finish or abort the rebase, then run the same command again.",
                )

    def _require_room(self, checkout: Path, commit: str) -> None:
        """Raise if the disk is too full, as a failed fast-forward leaves the user's files half changed."""
        if self.tip and free_bytes(checkout) < _PLENTY_OF_ROOM:
            ids = [change.new_id for change in self._pool.repository.changes(self.tip, commit)]
            asked = "".join(f"{id}\n" for id in ids if id).encode()
            sizes = self._git.text("cat-file", "--batch-check=%(objectsize)", stdin=asked).split("\n")
            needed = sum(int(size) + 4096 for size in sizes if size.isdigit())
            require_free_space(checkout, MIN_FREE_BYTES + needed)

    def undo_agent_commit(self, expected: str) -> None:
        """Undo an agent's own commit to our branch, keeping it under a ref. A person's commits stay."""
        if not self.tip or self.tip == expected or self.checkout or not self._made_in_pool():
            return
        self._pool.repository.keep(f"attempts/stray-{self.tip[:12]}", self.tip)
        self.advance(expected, "planproof: take back an agent's unverified commit")

    def _made_in_pool(self) -> bool:
        made_here = re.compile(rf"^{self.tip} (?!checkout|reset)\S", re.MULTILINE)
        listing = ("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
        logs = (worktree.git.maybe(*listing) for worktree in self._pool.members() if worktree.git_dir)
        return any(made_here.search(log or "") for log in logs)
