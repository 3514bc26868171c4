"""Go's test runner."""
