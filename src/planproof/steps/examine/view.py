"""Decides what the examiner may see of a change: its interface, but neither its bodies nor its tests."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from planproof.changes.diff import as_text
from planproof.languages.table import TOOLING, is_test_path
from planproof.model.steps import Change
from planproof.syntax.stubs import interface_of
from planproof.workspace.git.repository import Repository

_LINK_MODES = ("120000", "160000")
_SHORTEST_TELLING_LINE = 8
"""A shorter line, such as `else:`, gives nothing away, and is found in much that is no quotation."""


@dataclass(frozen=True)
class View:
    tree: str
    """The base, with the interface of the change."""
    reduced: tuple[str, ...]
    """The source files that show their interface."""
    concealed: tuple[str, ...]
    """Files other than tests of which the change is not shown at all, as they have no grammar."""
    hidden_lines: frozenset[str]

    def censored(self, output: str, shown: Iterable[bytes] = ()) -> str:
        """Return the output without the lines that quote what is hidden, unless `shown` has it too."""
        hidden = self.hidden_lines - _lines(*shown)
        quotes = re.compile("|".join(map(re.escape, hidden)) or "(?!)").search
        return "\n".join("[hidden]" if quotes(line) else line for line in output.split("\n"))


def view_of(repository: Repository, change: Change) -> View:
    entries: dict[str, tuple[str, str] | None] = {}
    reduced, concealed = [], []
    hidden: set[str] = set()
    for file in repository.changes(change.base, change.tree):
        old, new = (repository.read([id])[0] if id else None for id in (file.old_id, file.new_id))
        is_test, shown = is_test_path(file.path), old
        if is_test:
            pass
        elif file.new_id is None:
            entries[file.path] = None
        elif new is None or file.new_mode in _LINK_MODES or TOOLING.affects_setup(file.path):
            entries[file.path], shown = (file.new_mode, file.new_id), new
        elif (interface := interface_of(file.path, old, new)) is not None:
            entries[file.path], shown = (file.new_mode, repository.store(interface)), interface
            reduced.append(file.path)
        else:
            concealed.append(file.path)
        hidden |= _lines(new) - _lines(shown)
    tree = repository.edited(repository.tree_of(change.base), entries)
    return View(tree, tuple(reduced), tuple(concealed), frozenset(hidden))


def _lines(*contents: bytes | None) -> set[str]:
    texts = (as_text(content) for content in contents if content and b"\0" not in content)
    lines = (line.strip() for text in texts for line in text.split("\n"))
    return {line for line in lines if len(line) >= _SHORTEST_TELLING_LINE}
