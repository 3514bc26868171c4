"""The `old tests` gate."""
