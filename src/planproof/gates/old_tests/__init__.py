"""The `old-tests` gate."""
