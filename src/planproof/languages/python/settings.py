"""Puts the old settings of test runners or checkers back into a changed pyproject.toml."""

import tomllib
from functools import partial

from planproof.languages.listing import table
from planproof.text.encoding import decode

_TEST_TOOLS = ("pytest", "tox", "coverage")
_CHECK_TOOLS = ("ruff", "mypy", "pyright", "basedpyright", "ty", "black", "isort", "pylint", "flake8")


def _with_old_tables(new: bytes, old: bytes | None, tools: tuple[str, ...]) -> bytes:
    """Restore these tools' tables and nothing else, as the new code needs the new dependencies."""
    try:
        now, then = tomllib.loads(decode(new)), tomllib.loads(decode(old or b""))
    except tomllib.TOMLDecodeError:
        return new
    merged = {name: value for name, value in table(now, "tool").items() if name not in tools}
    merged |= {name: value for name, value in table(then, "tool").items() if name in tools}
    if merged == table(now, "tool"):
        return new
    import tomlkit

    return tomlkit.dumps(now | {"tool": merged}).encode()


with_old_test_settings = partial(_with_old_tables, tools=_TEST_TOOLS)
with_old_check_settings = partial(_with_old_tables, tools=_CHECK_TOOLS)
