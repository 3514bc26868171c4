"""The user's repository: its objects and refs."""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import IO, NamedTuple

from planproof.model.errors import PlanproofError
from planproof.model.limits import CHANGE_SIZE, FILE_SIZE
from planproof.model.rules import Committing
from planproof.workspace.files import cache_home, identity_of, is_draft
from planproof.workspace.git.command import Batch, Git

_FULL_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_MOST_CACHED = 16
_DEFAULT_COMMITTING = Committing()


class FileChange(NamedTuple):
    """One path that differs between two trees. An id is None where the path is absent."""

    path: str
    old_id: str | None
    new_id: str | None
    old_mode: str
    new_mode: str


class Repository:
    def __init__(self, root: Path, common_dir: Path) -> None:
        self.root = root
        self.common_dir = common_dir
        self.git = Git(root)
        self._trees: dict[str, str] = {}
        self._changes: dict[tuple[str, str], list[FileChange]] = {}
        self._known_sizes: dict[str, int] = {}
        self._settings: tuple[object, dict[str, str]] = None, {}
        self._objects = Batch(self.git, "cat-file", "--batch", "-z")
        self._sizes = Batch(self.git, "cat-file", "--batch-check=%(objectsize)")
        self._refs = Batch(self.git, "update-ref", "--stdin", "-z")

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        found = Git(folder).maybe(
            "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"
        )
        if not found:
            return None
        root, common_dir = map(Path, found.splitlines())
        # A hosted agent calls us from its pooled worktree, and means the checkout that the run is for.
        with suppress(OSError):
            home = Path(root.with_name(f"{root.name}.private").joinpath("home").read_text())
            if home.is_dir():  # an examiner's worktree does not even share its git directory
                return cls.around(home)
        return cls(root, common_dir)

    @classmethod
    def require(cls, folder: Path) -> "Repository":
        repository = cls.around(folder)
        if repository is None:
            stderr = Git(folder).attempt("rev-parse", "--show-toplevel").stderr.decode(errors="replace")
            if "not a git repository" not in stderr:
                raise PlanproofError(f"git cannot work in {folder}: {stderr.strip()}")
            raise PlanproofError(
                f"{folder} is not in a git repository.",
                "Run this inside your project, or start one with `git init` and a first commit.",
            )
        return repository

    @property
    def state_dir(self) -> Path:
        return self.common_dir / "planproof"

    @property
    def pool_root(self) -> Path:
        """The folder of this checkout's pooled worktrees."""
        return cache_home().resolve() / "planproof" / f"{self.root.name}-{self.key}"

    @cached_property
    def checkout_name(self) -> str:
        """Git's name for this linked worktree, which survives a move. Empty for the main one."""
        with suppress(OSError):
            link = os.fsdecode((self.root / ".git").read_bytes()).removeprefix("gitdir: ").rstrip("\n")
            if (self.root / link / "commondir").exists():
                return Path(link).name
        return ""

    @cached_property
    def key(self) -> str:
        """A short hash that tells this repository from others on the machine."""
        return hashlib.sha256(os.fsencode(self.common_dir)).hexdigest()[:10]

    @cached_property
    def user_excludes(self) -> bytes:
        """The user's global ignore patterns."""
        named = self.git.maybe("config", "--type=path", "core.excludesFile")
        try:
            return (self.root / named if named else _config_home() / "ignore").read_bytes()
        except OSError:
            return b""

    @cached_property
    def ignored(self) -> list[str]:
        """The ignored files and folders in the checkout, without what is inside the folders."""
        entries = self.git.fields(
            "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        )
        return [entry.rstrip("/") for entry in entries]

    @property
    def settings(self) -> dict[str, str]:
        """Git's config. It is read again once a file that `git config` writes to has changed."""
        users = os.environ.get("GIT_CONFIG_GLOBAL") or Path.home() / ".gitconfig"
        state = list(map(identity_of, (self.common_dir / "config", Path(users), _config_home() / "config")))
        if state != self._settings[0]:
            entries = (entry.partition("\n") for entry in self.git.fields("config", "--list", "-z"))
            self._settings = state, {key: value if separator else "true" for key, separator, value in entries}
        return self._settings[1]

    def resolve(self, revision: str) -> str | None:
        return self.git.maybe("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def current_branch(self) -> str | None:
        ref = self.git.maybe("symbolic-ref", "-q", "HEAD")
        return ref.removeprefix("refs/heads/") if ref else None

    def branches(self, prefix: str) -> list[str]:
        """Return the local branches that are called `prefix` or lie under it."""
        listed = self.git.text("for-each-ref", "--format=%(refname:lstrip=2)", f"refs/heads/{prefix}")
        return listed.splitlines()

    def is_valid_branch_name(self, name: str) -> bool:
        return self.git.maybe("check-ref-format", f"refs/heads/{name}") is not None

    def ahead_and_behind(self, commit: str) -> tuple[int, int]:
        """Count the commits that only `commit` has, and those that only HEAD has."""
        ahead, behind = self.git.text("rev-list", "--left-right", "--count", f"{commit}...HEAD", "--").split()
        return int(ahead), int(behind)

    def is_committed(self, path: str) -> bool:
        """Whether HEAD has the file, and the checkout has not changed it."""
        tracked = self.git.maybe("cat-file", "-e", f"HEAD:{path}") is not None
        return tracked and self.git.maybe("diff", "--quiet", "HEAD", "--", path) is not None

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.git.maybe("merge-base", "--is-ancestor", ancestor, descendant) is not None

    def has_work_of(self, holder: str, commit: str) -> bool:
        """Whether merging `commit` would change nothing, as after a squash. `holder` is a full id."""
        return self.git.maybe("merge-tree", "--write-tree", holder, commit) == self.tree_of(holder)

    def dirty_paths(self, *, untracked: bool = True) -> list[str]:
        """Return the paths that differ from HEAD in the user's checkout."""
        mode = "all" if untracked else "no"
        entries = self.git.fields("status", "--porcelain", "-z", "--no-renames", f"--untracked-files={mode}")
        return [entry[3:] for entry in entries if not is_draft(entry[3:])]

    def tree_of(self, commit: str) -> str:
        """Return a commit's tree. `commit` must be a full id, since the answer is cached."""
        if commit not in self._trees:
            self._trees[commit] = self.git.text("rev-parse", f"{commit}^{{tree}}")
        return self._trees[commit]

    def changes(self, old: str, new: str) -> list[FileChange]:
        """Return the paths that differ between two commits or trees. A move is a removal and an addition."""
        if not (_FULL_ID.fullmatch(old) and _FULL_ID.fullmatch(new)):
            return self._compare(old, new)
        # Sealing, the gates, their worktrees and the reviewer all ask about the same two trees.
        trees = self._trees.get(old, old), self._trees.get(new, new)
        if (changes := self._changes.get(trees)) is None:
            changes = self._compare(*trees)
            self._changes = dict([*self._changes.items(), (trees, changes)][-_MOST_CACHED:])
        return list(changes)

    def _compare(self, old: str, new: str) -> list[FileChange]:
        fields = self.git.fields(
            "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old, new
        )
        changes = []
        for header, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = header[1:].split()
            ids = (None if not id.strip("0") else id for id in (old_id, new_id))
            changes.append(FileChange(path, next(ids), next(ids), old_mode, new_mode))
        return changes

    def patch(self, old: str, new: str, *options: str) -> str:
        """Return the textual diff, with no diff drivers. A file that is too large to read shows as binary."""
        plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--find-renames")
        threshold = f"core.bigFileThreshold={self.largest_read(old, new)}"
        settings = ("-c", "core.quotePath=false", "-c", threshold)
        diff = self.git.raw(*settings, "diff", *plain, *options, old, new, "--")
        return diff.decode(errors="replace")

    def size(self, id: str | None) -> int:
        """Return an object's bytes without reading it. 0 if it is missing, as a submodule's commit is."""
        if id is None:
            return 0
        if (size := self._known_sizes.get(id)) is None:
            size = self._known_sizes[id] = self._sizes.ask(f"{id}\n".encode(), _size)
        return size

    def largest_read(self, old: str, new: str) -> int:
        """Return the size above which a file of this change is not read. Small files come first."""
        ids = (id for change in self.changes(old, new) for id in (change.old_id, change.new_id))
        total = 0
        for size in sorted(map(self.size, ids)):
            total += size
            if total > CHANGE_SIZE.most:
                return min(size - 1, FILE_SIZE.most)
        return FILE_SIZE.most

    def read(self, names: Iterable[str]) -> list[bytes | None]:
        """Return the content of each blob, named by its id or as `revision:path`, or None if missing."""
        return [self._objects.ask(name + b"\0", partial(_blob, name)) for name in map(os.fsencode, names)]

    def edited(self, tree: str, files: Mapping[str, tuple[str, str] | None]) -> str:
        """Write a copy of `tree` with some paths set to a mode and an object id, or removed."""
        absent = "0" * len(tree)
        lines = (f"{' '.join(entry or ('0', absent))}\t{path}\0" for path, entry in files.items())
        with tempfile.TemporaryDirectory(prefix="planproof-") as scratch:
            env = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            self.git.raw("read-tree", tree, env=env)
            self.git.raw("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)), env=env)
            return self.git.text("write-tree", env=env)

    def store(self, data: bytes) -> str:
        return self.git.text("hash-object", "-w", "--stdin", stdin=data)

    def commit(
        self,
        tree: str,
        parent: str,
        message: str,
        how: Committing = _DEFAULT_COMMITTING,
        author: tuple[str, ...] = (),
    ) -> str:
        """Make a commit object, with no hooks. `author` is a name, an email address and a date."""
        env = dict(zip(("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"), author, strict=False))
        signing = "--gpg-sign" if how.sign else "--no-gpg-sign"
        identity = (word for setting in how.identity for word in ("-c", setting))
        text = message.encode(errors="replace")
        commit = self.git.text(*identity, "commit-tree", signing, "-p", parent, tree, stdin=text, env=env)
        self._trees[commit] = tree
        return commit

    def keep(self, name: str, commit: str) -> None:
        """Save a commit under refs/planproof/, so that git does not collect it as garbage."""
        ref = f"refs/planproof/{name}"
        with suppress(OSError):  # the name is one step's alone, so a lock on it is from a killed git
            (self.common_dir / f"{ref}.lock").unlink()
        self._refs.ask(os.fsencode(f"start\0update {ref}\0{commit}\0\0commit\0"), _committed)

    def unlock_kept(self, prefix: str = "") -> None:
        """Remove the locks that a killed git left on saved commits whose names begin so."""
        for lock in self.common_dir.glob(f"refs/planproof/*/{prefix}*.lock"):
            lock.unlink(missing_ok=True)

    def delete_kept(self) -> int:
        """Delete every ref under refs/planproof/, and return how many there were."""
        self.unlock_kept()
        commands = self.git.raw("for-each-ref", "--format=delete %(refname)", "refs/planproof/")
        self.git.raw("update-ref", "--stdin", stdin=commands)
        return commands.count(b"\n")


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git")


def _blob(name: bytes, answer: IO[bytes]) -> bytes | None:
    header, missing = answer.readline(), name + b" missing\n"
    if not header:
        raise EOFError
    if missing.startswith(header):
        answer.read(len(missing) - len(header))  # the name may hold a newline
        return None
    _, kind, *size = header.split()
    if not size:
        return None
    content = answer.read(int(size[0]))
    if not answer.read(1):
        raise EOFError
    return content if kind == b"blob" else None


def _size(answer: IO[bytes]) -> int:
    if not (line := answer.readline().strip()):
        raise EOFError
    return int(line) if line.isdigit() else 0


def _committed(answer: IO[bytes]) -> None:
    if answer.readline() + answer.readline() != b"start: ok\ncommit: ok\n":
        raise EOFError
