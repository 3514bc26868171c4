"""One pooled worktree: checks commits out into it, and takes snapshots of its files."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

import msgspec

from planproof.model.errors import CancelledError, PlanproofError
from planproof.workspace.files import copy_atomically, identity_of, regain_access, write_atomically
from planproof.workspace.git.case_renames import stage_case_renames
from planproof.workspace.git.command import Git, GitError
from planproof.workspace.git.line_endings import write_tree
from planproof.workspace.git.repository import Repository
from planproof.workspace.git.staging import pattern_for, stage_everything
from planproof.workspace.pool.slots import slot_of
from planproof.workspace.provisioning.provisioner import Provisioner
from planproof.workspace.tooling import Tooling

_OTHER_OWNER = (
    "That seems to belong to another user. Remove it with their rights, and if a container made it, "
    "start that with `--user`. Then run the same command again."
)


class WorktreeLostError(PlanproofError):
    """A worktree was deleted while a step used it, so whatever the step saw there proves nothing."""

    def __init__(self, path: Path) -> None:
        mend = "Stop whatever deletes it, or set XDG_CACHE_HOME to a safer place, and run again."
        super().__init__(f"The worktree {path} was deleted while it was in use.", mend)


class WorktreeState(msgspec.Struct, omit_defaults=True):
    """What is stored about a worktree between leases, in `memo.json`."""

    commit: str | None = None
    """The commit that was last checked out."""
    overlaid: list[str] = []
    claim: str | None = None
    """The run and unit that work here. Nobody else gets the worktree meanwhile."""
    unsaved: str | None = None
    """The step whose edits are in the files and under no ref yet."""
    base: str | None = None
    """The commit that those edits are built on."""
    holds: str | None = None
    """The saved work that the files still equal."""
    left_out: list[str] = []
    """Files that the last turn wrote but that were not saved with its work. They stay for the next turn."""
    kept: list[str] = []
    """Ignore patterns for set-up's output and `copy` files, which survive a reset and are never committed."""
    provisioned: dict[str, str] = {}
    """Digests of what set-up has already seen."""


class Worktree:
    def __init__(self, repository: Repository, path: Path, tooling: Tooling) -> None:
        self.repository = repository
        self.tooling = tooling
        self.path = path
        self.private = path.with_name(f"{path.name}.private")
        """A folder beside the worktree, for what must not be in it."""
        try:
            self._saved_state = (self.private / "memo.json").read_bytes()
            self.state = msgspec.json.decode(self._saved_state, type=WorktreeState)
        except (OSError, msgspec.DecodeError):
            self.reset_state()
        self._held: dict[Path, os.stat_result] = {}
        self.core_dumps: list[str] = []
        """Those that the last snapshot left out."""
        self._link = b""
        self._index_as_left: object = None

    @property
    def home(self) -> Path:
        """The user's checkout that it was last used for."""
        with suppress(OSError):
            return Path(os.fsdecode((self.private / "home").read_bytes()))
        return self.repository.root

    @cached_property
    def slot(self) -> int:
        return slot_of(self.private)

    @cached_property
    def provisioners(self) -> list[Provisioner]:
        return [load()(self) for load in self.tooling.provisioners]

    @cached_property
    def git(self) -> Git:
        # Without its link to the repository, git would work on any other that it finds further up.
        variables = {"GIT_CEILING_DIRECTORIES": str(self.path.parent)}
        # The user's drive may have no executable bit, as under WSL, while the pool's has.
        has_modes = not os.access(self.private / "lock", os.X_OK)
        if has_modes and self.repository.settings.get("core.filemode") == "false":
            variables["GIT_CONFIG_PARAMETERS"] = "'core.fileMode=true'"
        return Git(self.path, **variables)

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Raises WorktreeLostError, whatever came of the block, if the worktree has gone meanwhile."""
        with ExitStack() as opened:
            if self.git_dir is None:
                raise WorktreeLostError(self.path)
            try:
                for folder in (self.path, self.private, self.git_dir):
                    handle = os.open(folder, os.O_RDONLY)  # while it is open, no new folder gets its number
                    opened.callback(os.close, handle)
                    self._held[folder] = os.fstat(handle)
                self._link = (self.path / ".git").read_bytes()
            except FileNotFoundError:
                raise WorktreeLostError(self.path) from None
            opened.callback(self._held.clear)
            try:
                yield
            except Exception as error:
                if not isinstance(error, CancelledError):
                    self.require_intact()
                raise
            self.save_state()

    def require_intact(self) -> None:
        with suppress(FileNotFoundError):
            same = all(os.path.samestat(folder.stat(), held) for folder, held in self._held.items())
            if same and not (self._held and self._is_half_deleted()):
                return
        raise WorktreeLostError(self.path)

    def _is_half_deleted(self) -> bool:
        """Whether files are gone though the folder is there, as when something writes during `rm -rf`."""
        if (self.path / ".git").exists():
            return False
        *_, git_dir = self._held
        return self.git.maybe(f"--git-dir={git_dir}", "ls-files", "--deleted") != ""

    def _restore_link(self) -> None:
        """Restore the `.git` file, which an agent may have removed or replaced with `git init`."""
        link = self.path / ".git"
        if self._held and not (link.is_file() and link.read_bytes() == self._link):
            shutil.rmtree(link, ignore_errors=True)
            link.unlink(missing_ok=True)
            link.write_bytes(self._link)

    def save_state(self) -> None:
        self.require_intact()
        if (data := msgspec.json.encode(self.state)) != self._saved_state:
            write_atomically(self.private / "memo.json", data)
            self._saved_state = data

    @cached_property
    def git_dir(self) -> Path | None:
        """The worktree's own git directory. None when the worktree is gone, or git no longer knows it."""
        try:
            link = (self.path / ".git").read_text().removeprefix("gitdir: ").rstrip("\n")
        except OSError:
            return None
        found = (self.path / link).resolve()
        return found if (found / "HEAD").exists() and (found / "commondir").exists() else None

    def reset_state(self) -> None:
        """Start from an empty state, after the files and the stored state have been removed."""
        self.state, self._saved_state = WorktreeState(), b""
        self.__dict__.pop("git_dir", None)

    def checkout(self, commit: str) -> None:
        """Make the files exactly this commit's, except for kept files and build caches."""
        before, stale = self.state.commit, list(self.state.overlaid)
        for name in stale:
            with suppress(OSError):
                (self.path / name).unlink()
        # Should we be killed below, the next checkout knows nothing of the files and drops all bytecode.
        self.state.commit, self.state.holds, self.state.overlaid = None, None, []
        self.save_state()
        caches = self.tooling.caches if before else self.tooling.build_caches
        spared = (*caches, *self.state.kept, *map(pattern_for, self.state.left_out))

        def reset() -> None:
            self.git.raw("checkout", "-qf", "--detach", commit, "--")
            self.git.raw("clean", "-ffdxq", *(f"--exclude={pattern}" for pattern in spared))

        self._retry_with_access(reset)
        if before and before != commit:
            stale += [change.path for change in self.repository.changes(before, commit)]
        self._files_changed(stale)
        self.state.commit = commit  # stored when the lease ends

    def _retry_with_access(self, action: Callable[[], None], *, again: bool = True) -> None:
        try:
            action()
        except GitError as error:
            if "Permission denied" not in error.cause:
                raise
            if not again:
                raise GitError(error.cause, _OTHER_OWNER) from None
            regain_access(self.path)
            self._retry_with_access(action, again=False)

    def overlay(self, files: Mapping[str, bytes | None]) -> None:
        """Write or remove files on top of the checkout, until the next one."""
        self.state.overlaid = sorted({*self.state.overlaid, *files})
        self.save_state()
        for name, data in files.items():
            path = self.path / name
            if path.is_symlink() or (data is None and path.is_file()):
                path.unlink()
            if data is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        self._files_changed(files)

    def _files_changed(self, paths: Collection[str]) -> None:
        for provisioner in self.provisioners:
            provisioner.files_changed(paths)

    def open_for_agent(self, base: str, work: str | None) -> None:
        """Check out `base`, with `work` as uncommitted changes on top."""
        git_dir = self.git_dir
        if git_dir is None:
            raise WorktreeLostError(self.path)
        if (self.private / "index").exists():  # the worktree's own index may carry flags that hide edits
            copy_atomically(self.private / "index", git_dir / "index")
        for unfinished in ("rebase-merge", "rebase-apply", "sequencer"):
            shutil.rmtree(git_dir / unfinished, ignore_errors=True)
        self.checkout(work or base)
        copy_atomically(git_dir / "index", self.private / "index")
        if work:
            self.git.raw("reset", "-q", base, "--")
        self.state.commit = None  # an agent's edits are unknown to the next checkout
        self.state.base = base
        self._index_as_left = identity_of(git_dir / "index")

    def snapshot(self) -> str:
        """Write the files as they are to a tree, whatever the agent did to HEAD or to its index."""
        self.require_intact()
        self._restore_link()
        env = {"GIT_INDEX_FILE": str(self.private / "index")}
        if self.git_dir is None:
            env |= {"GIT_DIR": str(self.repository.common_dir), "GIT_WORK_TREE": str(self.path)}
        patterns = self.repository.user_excludes + b"\n" + self._never_committed()

        def stage() -> None:
            self.core_dumps = stage_everything(
                self.git, env, self.private / "excludes", patterns, self.tooling
            )

        if self.repository.settings.get("core.ignorecase") == "true":
            stage_case_renames(self.git, env)
        self._retry_with_access(stage)
        if forced := self.force_added():
            names = os.fsencode("\0".join(forced))
            self.git.raw("update-index", "--add", "-z", "--stdin", stdin=names, env=env)
        tree = write_tree(self.repository, self.git, self.state.base or "HEAD", env)
        self.require_intact()
        return tree

    def left_out(self, among: Sequence[str] = ()) -> list[str]:
        """Return the files and folders that the last snapshot ignored, except those that it always does."""
        excludes, env = self.private / "excludes", {"GIT_INDEX_FILE": str(self.private / "index")}
        excludes.write_bytes(self._never_committed())
        which = ("--", *among) if among else ("--directory", "--no-empty-directory")
        return self.git.fields("ls-files", "-z", "--others", f"--exclude-from={excludes}", *which, env=env)

    def _never_committed(self) -> bytes:
        patterns = (*self.tooling.generated, *self.state.kept, *map(pattern_for, self.state.overlaid))
        return os.fsencode("\n".join(patterns))

    def force_added(self) -> list[str]:
        """Return the ignored files that the agent added by force, except ones that we copied or set up."""
        git_dir = self.git_dir
        if git_dir is None or identity_of(git_dir / "index") in (None, self._index_as_left):
            return []
        ignored = self.git.fields("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        if not ignored:
            return []
        from pathspec import GitIgnoreSpec

        ours = GitIgnoreSpec.from_lines((*self.tooling.caches, *self.state.kept))
        return [name for name in ignored if (self.path / name).is_file() and not ours.match_file(name)]
