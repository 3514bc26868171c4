"""Makes a worktree ready to run the project's commands."""
