"""The ignored files that the config's `copy` brings from the user's checkout into a worktree."""

import os
from collections.abc import Iterator
from pathlib import Path


def sources(root: Path, entry: str) -> Iterator[str]:
    """The files and links that a path, a folder or a glob names, relative to `root`."""
    if os.path.lexists(root / entry):
        found = [root / entry]
    else:
        found = sorted(root.glob(f"{entry}/*" if entry.endswith("**") else entry))
    for path in found:
        if ".git" in path.relative_to(root).parts:
            continue
        if not path.is_dir():
            yield from [path.relative_to(root).as_posix()] * path.exists()
            continue
        for folder, inner, names in os.walk(path):
            inner[:] = [name for name in inner if name != ".git"]
            links = [name for name in inner if Path(folder, name).is_symlink()]
            prefix = Path(folder).relative_to(root).as_posix()
            yield from (f"{prefix}/{name}" for name in (*names, *links) if name != ".git")
