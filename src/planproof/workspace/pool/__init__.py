"""The worktrees that tasks and gates work in."""
