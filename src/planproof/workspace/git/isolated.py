"""A repository that shares no object and no ref with the user's, for a worktree that must not see them."""

from pathlib import Path

from planproof.workspace.git.command import Git
from planproof.workspace.git.repository import Repository

_SETTINGS = {
    "user.name": "Planproof",
    "user.email": "planproof@example.invalid",
    "core.logAllRefUpdates": "false",
}


class IsolatedRepository(Repository):
    def __init__(self, source: Repository, folder: Path) -> None:
        super().__init__(folder, folder / ".git")
        self.root = source.root  # set-up still takes copies and submodules from the user's checkout
        self._source, self._folder = source, folder

    def create(self, worktree: Path) -> None:
        """Make the repository, with one empty worktree."""
        object_format = self._source.git.text("rev-parse", "--show-object-format")
        self._folder.mkdir(exist_ok=True)
        Git(self._folder).raw("init", "-q", "--template=", f"--object-format={object_format}")
        for key, value in (_SETTINGS | {"lfs.storage": str(self._source.common_dir / "lfs")}).items():
            self.git.raw("config", key, value)
        empty = self._commit(self.git.text("mktree"), "Nothing yet")
        self.git.raw("worktree", "add", "-qff", "--no-checkout", "--detach", str(worktree), empty)

    def history_of(self, *trees: tuple[str, str]) -> str:
        """Copy these trees of the source, and commit each with its subject on the one before it."""
        wanted = "".join(f"{tree}\n" for tree, _ in trees).encode()
        pack = self._source.git.raw("pack-objects", "-q", "--revs", "--window=0", "--stdout", stdin=wanted)
        self.git.raw("index-pack", "--stdin", stdin=pack)
        parents: tuple[str, ...] = ()
        for tree, subject in trees:
            parents = ("-p", self._commit(tree, subject, *parents))
        return parents[-1]

    def keep(self, name: str, commit: str) -> None:
        """Save the commit in the source, since this repository goes with its worktree."""
        pack = self.git.raw(
            "pack-objects", "-q", "--revs", "--window=0", "--stdout", stdin=f"{commit}\n".encode()
        )
        self._source.git.raw("unpack-objects", "-q", stdin=pack)
        self._source.keep(name, commit)

    def drop_earlier_trees(self) -> None:
        self.git.raw("repack", "-adq", "--window=0")

    def _commit(self, tree: str, subject: str, *options: str) -> str:
        return self.git.text("commit-tree", "--no-gpg-sign", "-m", subject, *options, tree)
