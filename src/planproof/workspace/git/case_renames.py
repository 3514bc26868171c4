"""Finds renames that change only the case of a name, which git does not see under `core.ignoreCase`."""

import os
from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import PurePosixPath

from planproof.workspace.git.command import Git


def stage_case_renames(git: Git, env: Mapping[str, str]) -> None:
    """Spell each path in the index that `env` names as it is spelled on disk."""
    entries = [entry.split("\t", 1) for entry in git.fields("ls-files", "-z", "--stage", env=env)]
    paths = {str(each) for _, name in entries for each in (name, *PurePosixPath(name).parents)}
    # A repository may hold both `Docs/a` and `docs/b`, which such a drive can only keep in one folder.
    spellings = Counter(map(str.lower, paths))

    @cache
    def listed(folder: str) -> dict[str, str]:
        """Return each name in the folder, under itself and under its spelling in lower case."""
        names = [entry.name for entry in (git.cwd / folder).glob("*")]
        return {name.lower(): name for name in names} | {name: name for name in names}

    @cache
    def on_disk(path: str) -> str:
        parent, _, name = path.rpartition("/")
        folder = f"{on_disk(parent)}/" if parent else ""
        found = listed(folder).get(name) or listed(folder).get(name.lower())
        return folder + (found if found and spellings[path.lower()] == 1 else name)

    renamed = [(details, name) for details, name in entries if on_disk(name) != name]
    removals = [f"0 {details.split()[1]}\t{name}\0" for details, name in renamed]
    additions = [f"{details}\t{on_disk(name)}\0" for details, name in renamed]
    if renamed:
        changes = os.fsencode("".join([*removals, *additions]))
        git.raw("update-index", "-z", "--index-info", stdin=changes, env=env)
