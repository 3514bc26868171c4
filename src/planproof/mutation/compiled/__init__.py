"""Tries mutants in a compiled language: builds them all in at once, and switches on each in turn."""
