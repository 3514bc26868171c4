"""Works out which packages a change can reach, and the commands that test and check only those."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from planproof.languages.listing import Folder, Listing
from planproof.languages.table import LANGUAGES, TOOLING, is_lock_file
from planproof.model.config import Project
from planproof.model.value import Value
from planproof.text.shell import fails_if_any_command_does, split_at_and


class Affected(Value, frozen=True):
    projects: tuple[Project, ...]
    """The same projects in the same order, with their commands narrowed."""
    left_out: tuple[str, ...] = ()
    """The folders of the packages that these commands pass over."""


class PackageGraph:
    """The packages of a checkout, by folder, and their declared dependencies. The root counts as one."""

    def __init__(self, root: Path) -> None:
        self._root = Folder(Listing.of(root), ".")
        readers = (language.workspaces() for language in LANGUAGES if language.workspaces)
        self._packages = {
            reader: [each for each in reader.packages(self._root) if not TOOLING.is_auxiliary(each.dir)]
            for reader in readers
        }
        self.folders = {".", *(package.dir for packages in self._packages.values() for package in packages)}
        self._users: defaultdict[str, set[str]] = defaultdict(set)
        for packages in self._packages.values():
            needing = defaultdict(set)
            for package in packages:
                for name in package.needs:
                    needing[name].add(package.dir)
            for package in packages:
                self._users[package.dir] |= needing[package.name]

    def reached_by(self, paths: Collection[str]) -> set[str]:
        """Return the packages whose tests may notice a change to these files."""
        if not paths or any(map(is_lock_file, paths)):
            return self.folders
        changed = {self._holding(path)[0] for path in paths}
        # A package's own files, such as its settings, are shared by the packages below it.
        reached = [folder for folder in self.folders if changed & {folder, *self._holding(folder)}]
        for folder in reached:
            reached += self._users[folder].difference(reached)
        # And its tests may cover those below it.
        return {*reached, *(above for folder in reached for above in self._holding(folder))}

    def _holding(self, path: str) -> list[str]:
        """Return the packages above a path, the nearest first."""
        return [folder for folder in map(str, PurePosixPath(path).parents) if folder in self.folders]

    def affected(self, projects: Iterable[Project], paths: Collection[str]) -> Affected:
        unreached = self.folders - self.reached_by(paths)
        narrowed, left_out = [], set()
        for project in projects:
            folder = self._root / project.dir
            narrowed.append(self._narrowed(project, folder, unreached))
            if narrowed[-1] != project:
                left_out |= {each for each in unreached if folder.relative(each)}
        return Affected(tuple(narrowed), tuple(sorted(left_out)))

    def _narrowed(self, project: Project, folder: Folder, unreached: set[str]) -> Project:
        if folder.path in unreached:
            return replace(project, test=None, checks=())
        commands = (project.test or "", *project.checks)
        test, *checks = (self._command(command, folder, unreached) for command in commands)
        return replace(project, test=test or None, checks=tuple(filter(None, checks)))

    def _command(self, command: str, folder: Folder, unreached: set[str]) -> str:
        parts = split_at_and(command)
        if not fails_if_any_command_does(command) or any(part.startswith("cd ") for part in parts):
            return command
        shorter = parts
        for reader, packages in self._packages.items():
            below = ((folder.relative(each.dir), each.name) for each in packages if each.dir in unreached)
            if left_out := {place: name for place, name in sorted(below, key=str) if place}:
                shorter = [reader.narrowed(part, folder, left_out) for part in shorter]
        return command if shorter == parts else " && ".join(filter(None, shorter))
