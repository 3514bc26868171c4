"""Puts the old settings of test runners or checkers back into a changed pyproject.toml."""

import re


def with_old_test_settings(new: bytes, old: bytes | None) -> bytes:
    return _with_tables(new, old or b"", "pytest|tox|coverage")


def with_old_check_settings(new: bytes, old: bytes | None) -> bytes:
    return _with_tables(new, old or b"", "ruff|mypy|(?:based)?pyright|ty|black|isort|pylint|flake8")


def _with_tables(new: bytes, old: bytes, tools: str) -> bytes:
    """Only these tables go back, as the new code needs the new dependencies."""
    header = re.compile(rf"\[+\s*tool\.(?:{tools})[.\]]".encode())
    before, after = (re.split(rb"(?m)^(?=\[+[\w.\"' -]+\]+\s*(?:#.*)?$)", text) for text in (old, new))
    then, now = ([table.strip() for table in tables if header.match(table)] for tables in (before, after))
    return new if then == now else b"\n".join([*(table for table in after if not header.match(table)), *then])
