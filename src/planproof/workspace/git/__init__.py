"""Git commands, and the user's repository."""
