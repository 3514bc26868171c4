"""One module a test runner: a command in, per-test outcomes out."""
