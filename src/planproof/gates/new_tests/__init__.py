"""The `new tests` gate."""
