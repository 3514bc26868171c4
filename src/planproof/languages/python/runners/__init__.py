"""Python's test runners."""
