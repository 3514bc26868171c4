"""Makes worktrees behave like the user's checkout where that can be done, and says where they differ."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from planproof.model.config import Config, Project
from planproof.model.scope import Scope
from planproof.workspace.git.repository import Repository

_INSTRUCTIONS = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")
_LOCAL_SETTINGS = re.compile(
    r"(?:^|/)(?:\.env(?:\.[\w.]+)?|\.envrc|\.npmrc|\.mcp\.json|\.(?:claude|codex|cursor|gemini|opencode|pi)"
    r"|(?:[\w.-]+[._-])?local(?:[._-][\w-]+)?\.\w+)$"
)
_SETTINGS_SUFFIXES = ("", ".cfg", ".ini", ".json", ".mod", ".toml", ".txt", ".work", ".yaml", ".yml")
_LARGEST_SETTINGS = 200_000
_UPWARDS = re.compile(r"(?<![\w./])(?:\.\./)+\w[\w.-]*")


def ignored_instructions(repository: Repository) -> tuple[str, ...]:
    """Return the ignored files that agents take their instructions from. These are copied unasked."""
    return tuple(entry for entry in repository.ignored if entry.rpartition("/")[2] in _INSTRUCTIONS)


def uncopied_settings(repository: Repository, config: Config) -> list[str]:
    """Return the ignored local settings, such as `.env`, that `copy` does not bring into a worktree."""
    copied = Scope(config.copy)
    return [
        entry for entry in repository.ignored if _LOCAL_SETTINGS.search(entry) and not copied.covers(entry)
    ]


def differences(repository: Repository, config: Config) -> Iterator[str]:
    """Yield a note for each way in which a worktree is not like the checkout."""
    if lacking := uncopied_settings(repository, config):
        names = ", ".join(lacking[:5]) + (", …" if lacking[5:] else "")
        yield f"Worktrees lack these ignored files unless planproof.toml lists them under `copy`: {names}"
    if repository.git.is_sparse():
        yield "Your checkout is sparse, but worktrees hold every file, so that all tests can run."


def link_siblings(root: Path, pool: Path, projects: Sequence[Project]) -> None:
    """Let `../NAME` lead from a worktree to the checkout's sibling, if the project names it."""
    for project in projects:
        for reference in _UPWARDS.findall(_settings_text(root, project)):
            target = Path(os.path.normpath(root / project.dir / reference))
            if target.parent == root.parent and target.exists() and target != root:
                pool.mkdir(parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    (pool / target.name).symlink_to(target)


def _settings_text(root: Path, project: Project) -> str:
    """Return the project's commands, and what the small settings files and the links in its folder say."""
    texts = [project.test or "", *project.checks, *project.setup, *(value for _, value in project.env)]
    for file in (root / project.dir).glob("*"):
        with suppress(OSError):
            if file.is_symlink():
                texts.append(str(file.readlink()))
            if (
                file.suffix in _SETTINGS_SUFFIXES
                and file.is_file()
                and file.stat().st_size < _LARGEST_SETTINGS
            ):
                texts.append(file.read_text(errors="replace"))
    return "\n".join(texts)
