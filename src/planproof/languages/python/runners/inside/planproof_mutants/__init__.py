"""Tries mutants inside the project's own test process, with a fork for each.

It is copied out of Planproof, so it needs only the standard library and Python 3.8. `mutants.py` writes
`orders.json` beside it, and reads `reports.jsonl`.
"""
