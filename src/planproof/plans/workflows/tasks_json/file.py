"""Where tasks.json is, and what it holds."""

from pathlib import Path

from msgspec import Struct

from planproof.workspace.git.repository import Repository

LOCK = ".tasks.lock"
TEXT_LOG, JSON_LOG = "claude-progress.txt", "claude-progress.jsonl"


class Verification(Struct):
    command: str | None = None
    expected: str | None = None


class Try(Struct):
    timestamp: str | None = None


class TaskEntry(Struct):
    """One task. Fields may be null, since the planner's own scripts write that against its schema."""

    id: str
    title: str
    scope: str
    status: str
    files: list[str] | None = None
    verification: Verification | None = None
    description: str | None = None
    depends_on: list[str] | None = None
    annotations: list[str] | None = None
    failure_reason: str | None = None
    attempt_count: int | None = None
    retry_history: list[Try] | None = None


class Tasks(Struct):
    tasks: list[TaskEntry]
    design: str | None = None


def shared_copy(root: Path, path: Path) -> Path:
    """The main checkout's file. Linked worktrees share it, so that two never take the same task."""
    linked = (root / ".git").is_file() and path.is_relative_to(root)
    repository = Repository.around(root) if linked else None
    if repository is None or repository.common_dir.name != ".git":
        return path
    shared = repository.common_dir.parent / path.relative_to(root)
    return shared if shared.is_file() else path
