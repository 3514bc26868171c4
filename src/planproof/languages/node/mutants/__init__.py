"""Tries mutants under Node: all are built into the source at once, and switched on one at a time."""
