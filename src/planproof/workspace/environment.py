"""The environment in which a worktree's commands run."""

from planproof.model.config import Project
from planproof.workspace.git import inherited_environment
from planproof.workspace.worktree import Worktree


def command_environment(worktree: Worktree, project: Project) -> dict[str, str]:
    """For tests, checks and set-up. Holds no agent's key."""
    return inherited_environment() | dict(project.env)


def agent_environment(worktree: Worktree, projects: tuple[Project, ...]) -> dict[str, str]:
    """For an agent: its keys, and the worktree's tools in place of the user's."""
    return inherited_environment()
