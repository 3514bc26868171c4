"""The `examiner` gate."""
