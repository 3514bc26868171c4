"""The languages that Planproof knows. To add one, write its folder and add it to `LANGUAGES`."""

from functools import cache
from posixpath import splitext
from typing import TYPE_CHECKING

from planproof.languages import go, node, python, rust

if TYPE_CHECKING:
    from planproof.syntax.language import Language as Syntax

LANGUAGES = (python.LANGUAGE, node.LANGUAGE, go.LANGUAGE, rust.LANGUAGE)


def syntax_of(path: str) -> "Syntax | None":
    """Return the reader of this file's syntax, or None if no language has a grammar for it."""
    return _syntax(splitext(path)[1])


@cache
def _syntax(suffix: str) -> "Syntax | None":
    return next((each.syntax[suffix]()() for each in LANGUAGES if suffix in each.syntax), None)
