"""The examiners' worktrees. Each has a repository of its own, as any other can read every saved attempt."""

from pathlib import Path

from planproof.workspace.git.isolated import IsolatedRepository
from planproof.workspace.pool.pool import Pool
from planproof.workspace.pool.worktree import Worktree


class IsolatedPool(Pool):
    def __init__(self, pool: Pool) -> None:
        super().__init__(pool.repository, pool.tooling)
        self.root = pool.root / "examiners"  # so that no implementer's worktree is beside them

    def add(self, path: Path, *options: str, revision: str) -> None:
        """Add an empty worktree, whatever the revision."""
        self._repository_of(path).create(path)

    def _make_usable(self, worktree: Worktree) -> None:
        worktree.repository = self._repository_of(worktree.path)
        super()._make_usable(worktree)

    def _repository_of(self, path: Path) -> IsolatedRepository:
        return IsolatedRepository(self.repository, path.with_name(f"{path.name}.private") / "repository")
