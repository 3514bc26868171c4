"""Git, the worktree pool, environments and child processes."""
