"""Runs agent programs, builds their prompts and reads their answers."""
