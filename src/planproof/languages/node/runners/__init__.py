"""The test runners that run under Node."""
