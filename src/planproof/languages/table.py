"""The languages that Planproof knows. To add one, write its folder and add it to `LANGUAGES`."""

import re
from functools import cache
from posixpath import splitext
from typing import TYPE_CHECKING, Literal

from planproof.languages import go, java, node, others, python, rust
from planproof.workspace.tooling import Tooling, matches_path

if TYPE_CHECKING:
    from planproof.mutation.mutator import Mutator
    from planproof.syntax.interface import Syntax
    from planproof.testing.runner import Runner

LANGUAGES = (python.LANGUAGE, node.LANGUAGE, go.LANGUAGE, rust.LANGUAGE, java.LANGUAGE, others.LANGUAGE)

TOOLING = Tooling.merged([language.tooling for language in LANGUAGES])
SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.suffixes)
_TEST_FILES = tuple(pattern for language in LANGUAGES for pattern in language.test_files)
_TEST_DATA = (
    r"(goldens?|expected|test[_-](data|fixtures)|^fixtures|^snapshots)/.*",
    r"[^/]*\.(expected|approved)\b.*",
)
_VENDORED = (r"(_?vendor|vendored|third[_-]party|node_modules)/.*", r"[^/]*\.min\.(js|css)")
_MIGRATIONS = (r"(migrations?|migrate|alembic/versions|db/changelog)/(?!__init__\.py).*",)
_LOCK_NAME = re.compile(r".*[.-]lock(?:\.json|\.ya?ml|file)?")
_GENERATED_NAME = re.compile(r"\.(?:gen|generated)\.\w+$|_pb2(?:_grpc)?\.py$")
_GENERATED_NOTICE = re.compile(r"(?is)@generated|generated\b.{0,80}do not (?:edit|modify)")


def is_test_path(path: str) -> bool:
    """Whether a file holds tests or supports them, going by its path alone."""
    return matches_path(path, _TEST_FILES) or (not path.endswith(SUFFIXES) and matches_path(path, _TEST_DATA))


def is_hook(path: str) -> bool:
    """Whether a test runner loads this file unasked."""
    return any(matches_path(path, language.hooks) for language in LANGUAGES)


def is_vendored(path: str) -> bool:
    """Whether a file is a copy of another project's, going by its path alone."""
    return matches_path(path, _VENDORED)


def is_migration(path: str) -> bool:
    """Whether a file changes a database's schema or data, going by its path alone."""
    return matches_path(path, _MIGRATIONS) and not is_test_path(path)


def is_lock_file(path: str) -> bool:
    """Whether a package manager writes this file, going by its name alone."""
    name = path.rpartition("/")[2]
    return name in dict(TOOLING.locks) or bool(_LOCK_NAME.fullmatch(name))


def is_generated(path: str, start: str = "") -> bool:
    """Whether a code generator wrote this file, going by its name and the `start` of its text."""
    return bool(_GENERATED_NAME.search(path) or _GENERATED_NOTICE.search(start))


def bulk_kind(path: str, start: str = "") -> Literal["lock file", "vendored", "generated"] | None:
    """Return what kind of file this is, if it is one that nobody here writes by hand."""
    if is_lock_file(path):
        return "lock file"
    if is_vendored(path):
        return "vendored"
    return "generated" if is_generated(path, start) else None


def runners() -> list["Runner"]:
    """Import and return every language's test runners."""
    return [load() for language in LANGUAGES for load in language.runners]


def syntax_of(path: str) -> "Syntax | None":
    """Return the reader of this file's syntax, or None if no language has a grammar for it."""
    return _syntax(splitext(path)[1])


@cache
def _syntax(suffix: str) -> "Syntax | None":
    return next((each.syntax[suffix]()() for each in LANGUAGES if suffix in each.syntax), None)


def mutator_of(path: str) -> "Mutator | None":
    """Return what spells mistakes in this file, or None if its language has none."""
    suffix = splitext(path)[1]
    return next((each.mutator()() for each in LANGUAGES if each.mutator and suffix in each.syntax), None)
