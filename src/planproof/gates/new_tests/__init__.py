"""The `new-tests` gate."""
