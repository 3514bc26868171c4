"""Finds secrets in text, and masks their values."""

import re

_KEY = re.compile(r"\bAKIA[A-Z2-7]{16}\b")


def mask(text: str) -> str:
    return _KEY.sub("[masked]", text)
