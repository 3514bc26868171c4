"""Stages a folder's files like `git add -A`, without those that git would fail on or record uselessly."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from planproof.workspace.git.command import Git
from planproof.workspace.tooling import Tooling

_RESERVED = re.compile(r"(?:^|/)(?:\.git|git~1)[. ]*(?:/|$)", re.IGNORECASE)
_CORE_DUMP_NAME = re.compile(r"core(?:[.-].*\d.*)?|.+\.core", re.DOTALL)
_PROGRAM_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe")
"""How ELF and Mach-O files begin. A core dump has the format of the program that it is from."""


def pattern_for(path: str) -> str:
    """Return the ignore pattern that matches this path alone."""
    return "/" + re.sub(r"([\\*?\[\]! #])", r"\\\1", path)


def _is_core_dump(file: Path) -> bool:
    with suppress(OSError):
        if _CORE_DUMP_NAME.fullmatch(file.name) and file.is_file() and not os.access(file, os.X_OK):
            with file.open("rb") as content:
                return content.read(4) in _PROGRAM_MAGIC
    return False


def stage_everything(
    git: Git, env: Mapping[str, str], excludes: Path, patterns: bytes, tooling: Tooling
) -> list[str]:
    """Stage all files into the index that `env` names, and return the core dumps that were left out.

    Overwrites `excludes`, starting with `patterns`.
    """
    ignoring = ("-c", f"core.excludesFile={excludes}")
    opened: set[str] = set()
    dumps: list[str] = []
    while True:
        excludes.write_bytes(patterns)
        new = git.fields(*ignoring, "ls-files", "-z", "--others", "--exclude-standard", env=env)
        # Git lists a repository inside this one as a folder, and would record none of its files.
        nested = {name for name in new if name.endswith("/") and not _is_submodule(git, name)} - opened
        foreign = {name for name in nested if not _was_started_here(git.cwd / name)}
        dumps += [name for name in new if _is_core_dump(git.cwd / name)]
        unwanted = [*foreign, *dumps, *_environments(git.cwd, new, tooling), *_unstorable(git.cwd, new)]
        patterns += os.fsencode("".join(f"\n{pattern_for(name)}" for name in unwanted))
        opened |= nested
        if nested == foreign:
            break
        _add_placeholders(git, env, nested - foreign)
    if unwanted:
        excludes.write_bytes(patterns)
    git.raw(*ignoring, "add", "-A", env=env)
    return dumps


def _is_submodule(git: Git, folder: str) -> bool:
    declared = git.maybe("config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$") or ""
    return f"\n{folder.removesuffix('/')}\0" in declared


def _was_started_here(folder: Path) -> bool:
    """Whether a nested repository was created in place, as by a scaffolding tool, and not cloned."""
    return (folder / ".git").is_dir() and not Git(folder).maybe("remote")


def _add_placeholders(git: Git, env: Mapping[str, str], folders: Iterable[str]) -> None:
    """Add an index entry in each nested repository, so that `add -A` treats it as an ordinary folder."""
    empty = git.text("hash-object", "-w", "--stdin", env=env)
    entries = "".join(f"100644 {empty}\t{folder}.planproof-entry\0" for folder in folders)
    git.raw("update-index", "-z", "--index-info", stdin=os.fsencode(entries), env=env)


def _environments(root: Path, new: list[str], tooling: Tooling) -> Iterator[str]:
    """Yield the installed environments among the new files, whatever they are called."""
    for marker, program in tooling.environment_markers:
        folders = (name.removesuffix(marker) for name in new if name.endswith(f"/{marker}"))
        yield from (folder for folder in folders if os.access(root / folder / program, os.X_OK))


def _unstorable(root: Path, new: Iterable[str]) -> list[str]:
    return [
        name
        for name in new
        if _RESERVED.search(name) or not (os.access(root / name, os.R_OK) or (root / name).is_symlink())
    ]
