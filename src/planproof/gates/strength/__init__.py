"""The `strength` gate."""
