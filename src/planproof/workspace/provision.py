"""Makes a checkout ready to work in."""

from typing import TYPE_CHECKING

from planproof.model.errors import PlanproofError
from planproof.workspace.worktree import Worktree

if TYPE_CHECKING:
    from planproof.workspace.workspace import Workspace


class SetupError(PlanproofError):
    """Set-up failed on this tree. On a candidate that is the change's fault; on a base it stops the run."""


def provision(workspace: "Workspace", worktree: Worktree) -> None:
    for project in workspace.config.projects:
        for command in project.setup:
            done = workspace.execute(worktree, project, command)
            if not done.ok:
                raise SetupError(f"`{command}` failed:\n{done.output}")
