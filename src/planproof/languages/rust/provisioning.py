"""Keeps Cargo's build output in a worktree."""

from collections.abc import Sequence
from pathlib import Path

from planproof.model.config import Project
from planproof.workspace.git.staging import pattern_for
from planproof.workspace.provisioning.provisioner import Provisioner
from planproof.workspace.provisioning.setup_state import keep


class RustProvisioner(Provisioner):
    def prepare(self, projects: Sequence[Project]) -> None:
        crates = (each.dir for each in projects if (self.worktree.path / each.dir / "Cargo.toml").exists())
        keep(self.worktree, "cargo", (pattern_for(f"{Path(crate, 'target')}/") for crate in crates))
