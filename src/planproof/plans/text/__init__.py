"""Reads a plan's files, and locates the tasks in them."""
