"""What worktrees need to know about installers and build tools. `languages/` supplies the facts."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from planproof.workspace.provisioning.provisioner import Provisioner


def matches_path(path: str, patterns: tuple[str, ...]) -> bool:
    """Whether a regular expression matches the file's name, or the last few parts of its path."""
    return bool(patterns and re.search(rf"(?:^|/)(?:{'|'.join(patterns)})\Z", path))


@dataclass(frozen=True)
class Tooling:
    """The tools of one language or, once merged, of all. Patterns are read by `matches_path`."""

    manifests: tuple[str, ...] = ()
    """Patterns for the files that declare dependencies."""
    locks: tuple[tuple[str, str], ...] = ()
    """The name of each lock file, with the name of its manifest."""
    installer_settings: tuple[str, ...] = ()
    """Patterns for other files that decide what set-up installs."""
    auxiliary_folders: tuple[str, ...] = ()
    """Patterns for the names of folders in which a manifest marks no project of the user's."""
    build_caches: tuple[str, ...] = ()
    """Ignore patterns for what survives a checkout and is never committed."""
    bytecode_caches: tuple[str, ...] = ()
    """The same, but removed when it is not known which sources have changed."""
    litter: tuple[str, ...] = ()
    """Ignore patterns for generated files that are never committed, and that a checkout removes."""
    private_folders: tuple[str, ...] = ()
    """Folders beside a worktree that confined commands may write to."""
    download_caches: tuple[tuple[str, str], ...] = ()
    """A pattern for some programs, and the folders that they may write to when confined, parted by spaces.

    Each folder starts with `~`, or with the variable that moves it.
    """
    caches_in_cache_home: tuple[str, ...] = ()
    """The names of further such folders, in the user's cache folder."""
    dropped_variables: tuple[str, ...] = ()
    """Variables that would send an install or a build to a folder outside the worktree."""
    search_paths: tuple[str, ...] = ()
    """Variables like PATH, whose entries are redirected from the user's checkout to the worktree."""
    environment_markers: tuple[tuple[str, str], ...] = ()
    """A file that marks an installed environment, with its program. One is never redirected or committed."""
    setup_stamps: tuple[str, ...] = ()
    """Files in the git directory that installers insist on rewriting, and that decide nothing."""
    provisioners: tuple[Callable[[], "type[Provisioner]"], ...] = ()

    @classmethod
    def merged(cls, parts: list["Tooling"]) -> "Tooling":
        return cls(*(sum((getattr(part, field.name) for part in parts), ()) for field in fields(cls)))

    @property
    def generated(self) -> tuple[str, ...]:
        """Ignore patterns for all that is never committed, even where the project does not ignore it."""
        return (*self.caches, *self.litter)

    @property
    def caches(self) -> tuple[str, ...]:
        return (*self.bytecode_caches, *self.build_caches)

    def declares_dependencies(self, path: str) -> bool:
        """Whether a file is a manifest or a lock file."""
        return path.rpartition("/")[2] in dict(self.locks) or matches_path(path, self.manifests)

    def affects_setup(self, path: str) -> bool:
        """Whether set-up must run again when this file changes."""
        return self.declares_dependencies(path) or matches_path(path, self.installer_settings)

    def is_lock_of(self, path: str, manifest: str) -> bool:
        """Whether `path` is the lock file of this manifest, or of a workspace that holds it."""
        name = path.rpartition("/")[2]
        is_above = manifest.startswith(path.removesuffix(name))
        return is_above and (name, manifest.rpartition("/")[2]) in self.locks

    def is_auxiliary(self, folder: str) -> bool:
        """Whether a folder holds examples, fixtures, other people's code or build output."""
        return bool(re.search(rf"(?i)(?:^|/)(?:{'|'.join(self.auxiliary_folders)})(?=/|$)", folder))
