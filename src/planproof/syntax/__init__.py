"""Reads and rewrites code in any language that implements `interface.Syntax`.

The ways in are `tests.tests_in`, `formatting.same_code`, `blanking.blanked` and
`inline_tests.with_tests_of`. Each returns None for a file that it cannot read.
"""
