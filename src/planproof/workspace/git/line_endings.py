"""Keeps git's own conversions out of a change.

A file that was committed before its `text`, `eol` or `filter` attribute was set is converted whenever git
stages it again. It then looks changed, though nobody has done more than touch it.
"""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from planproof.workspace.git.command import Git
from planproof.workspace.git.repository import FileChange, Repository

_LARGEST_CONVERTED = 16 * 1024 * 1024


def write_tree(repository: Repository, git: Git, base: str, env: Mapping[str, str] | None = None) -> str:
    """Write the index to a tree, with `base`'s own version of each file that is as it was checked out."""
    tree = git.text("write-tree", env=env)
    changes = repository.changes(base, tree)
    if any(PurePosixPath(change.path).name == ".gitattributes" for change in changes):
        return tree  # the conversion is what the change asks for
    untouched = [change for change in changes if _is_as_checked_out(git, change)]
    if not untouched:
        return tree
    entries = "".join(f"{change.new_mode} {change.old_id}\t{change.path}\0" for change in untouched)
    git.raw("update-index", "-z", "--index-info", stdin=os.fsencode(entries), env=env)
    return git.text("write-tree", env=env)


def _is_as_checked_out(git: Git, change: FileChange) -> bool:
    file = git.cwd / change.path
    are_files = change.old_mode.startswith("100") and change.new_mode.startswith("100")
    if not (are_files and change.old_id and file.is_file()):
        return False
    unconverted = _blob_id(file, "sha1" if len(change.old_id) == 40 else "sha256")
    if unconverted in (change.old_id, change.new_id) or file.stat().st_size > _LARGEST_CONVERTED:
        return unconverted == change.old_id
    checked_out = git.attempt("cat-file", "--filters", f"--path={change.path}", change.old_id)
    return checked_out.returncode == 0 and checked_out.stdout == file.read_bytes()


def _blob_id(file: Path, algorithm: str) -> str:
    header = b"blob %d\0" % file.stat().st_size
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.new(algorithm, header)).hexdigest()
