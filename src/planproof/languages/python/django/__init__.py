"""Django: how its tests start, and a test database for each worktree."""
