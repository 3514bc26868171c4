"""An agent's turn, in its task's worktree."""
