"""Finds the files that may be plans."""

import re
from pathlib import Path

_ARCHIVES = {
    "completed",
    "complete",
    "archive",
    "archived",
    "archives",
    "_archive",
    ".archive",
    "done",
    "old",
}
_FOREIGN = {"node_modules", "vendor", ".git", ".venv", "checklists", "templates"}
_NOT_PLANS = re.compile(
    r"(?:readme|changelog|contributing|agents|claude|index)$"
    r"|(?:.*[-_.])?(?:template|design|spec|progress|overview|notes|research|checklist)$",
    re.I,
)


def matching(root: Path, *patterns: str) -> list[Path]:
    """The files that match, at the root or in a project one folder down."""
    found = (sorted(root.glob(f"{prefix}{pattern}")) for prefix in ("", "[!.]*/") for pattern in patterns)
    return [path for paths in found for path in paths if not _is_archived(root, path)]


def plans_in_folder(folder: Path) -> list[Path]:
    """The possible plans in a folder that is none of the usual places.

    If it has a task list such as `tasks.md`, the other files are only that list's documents.
    """
    lists = [folder / name for name in ("tasks.md", "tasks.json", "prd.json", "plan.json")]
    return [path for path in lists if path.is_file()] or sorted(
        [*folder.glob("*.md"), *folder.glob("*/tasks.md")]
    )


def _is_archived(root: Path, path: Path) -> bool:
    folders = path.relative_to(root).parts[:-1]
    return any(folder.lower() in _ARCHIVES or folder in _FOREIGN for folder in folders)


def may_be_plan(path: Path) -> bool:
    return not _NOT_PLANS.match(path.stem) and not path.name.startswith(".") and not path.is_dir()
