"""Records git's commit settings when a run starts, because an agent could change them from a worktree."""

import os
from collections.abc import Iterator

from planproof.model.errors import PlanproofError
from planproof.model.rules import Committing
from planproof.steps.commit.message import commit_style
from planproof.text.secrets import mask
from planproof.workspace.git.repository import Repository

# Not post-commit: a candidate may yet be rejected, and such hooks push and notify.
HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg")
_IDENTITY = ("user.", "author.", "committer.", "gpg.")
_LFS = ("git-lfs smudge -- %f", "git-lfs filter-process")


def pin_committing(repository: Repository) -> Committing:
    # The value in scope `command` is our own, which switches hooks off.
    settings = (
        repository.git.maybe("config", "--show-scope", "--type=path", "--get-all", "core.hooksPath") or ""
    )
    named = [line.partition("\t")[2] for line in settings.splitlines() if not line.startswith("command")]
    folder = repository.root / named[-1] if named else repository.common_dir / "hooks"
    present = [name for name in HOOKS if (folder / name).is_file() and os.access(folder / name, os.X_OK)]
    return Committing(
        sign=repository.git.maybe("config", "--type=bool", "commit.gpgSign") == "true",
        hooks_dir=str(folder),
        hooks=tuple((name, repository.store((folder / name).read_bytes())) for name in present),
        identity=tuple(f"{k}={v}" for k, v in repository.settings.items() if k.startswith(_IDENTITY)),
        filters=_filters(repository),
        configured_hooks=tuple(_configured_hooks(repository)),
        style=commit_style(repository),
    )


def _configured_hooks(repository: Repository) -> Iterator[tuple[str, str]]:
    """Yield the hooks that the config defines. Only git 2.54 and later has them, or can list them."""
    settings = repository.settings
    if any(key.startswith("hook.") and key.endswith(".command") for key in settings):
        for event in HOOKS:
            for name in (repository.git.maybe("hook", "list", event) or "").splitlines():
                if command := settings.get(f"hook.{name}.command"):
                    yield event, command


def require_pinned_filters(repository: Repository, committing: Committing) -> None:
    """Raise if git has a new filter, which could make the tested files differ from those that land."""
    if new := [setting for setting in _filters(repository) if setting not in committing.filters]:
        section = new[0].partition("=")[0].rpartition(".")[0]
        raise PlanproofError(
            f"Git was given a filter during the run, which could alter the files that are tested: {new[0]}",
            f"If that was not you, remove the section {section} from git's config, and look at the task with "
            "`planproof log`. Then run the same command again.",
        )


def _filters(repository: Repository) -> tuple[str, ...]:
    """Return git's checkout filters, except those that Git LFS installs whenever it is used."""
    return tuple(
        mask(f"{key}={value}")
        for key, value in repository.settings.items()
        if key.startswith("filter.") and key.endswith((".smudge", ".process")) and value not in _LFS
    )
