"""What Planproof knows about one programming language. Each language's `__init__.py` fills this in."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from planproof.workspace.tooling import Tooling

if TYPE_CHECKING:
    from planproof.languages.listing import Folder
    from planproof.model.config import Project
    from planproof.model.mutation import MutationRun
    from planproof.mutation.mutator import Mutator
    from planproof.mutation.request import MutationRequest
    from planproof.syntax.interface import Syntax
    from planproof.testing.runner import Runner


def lazy(module: str, attribute: str = "") -> Callable[[], Any]:
    """Return a function that imports a module of this package, or one name of it, to keep start-up fast."""
    return partial(resolve_name, f"planproof.languages.{module}:{attribute}")


class Detection(Protocol):
    """A module that finds a language's projects, and the commands for each."""

    def is_project(self, folder: "Folder") -> bool:
        """Whether the folder has a manifest."""

    def covers(self, folder: "Folder", nested: "Folder") -> bool:
        """Whether the commands for `folder` also serve a project below it, as in a workspace."""

    def detect(self, folder: "Folder", subprojects: list[str]) -> "Project":
        """Return the folder's commands. `subprojects` are the folders below it that have their own."""


class Package(NamedTuple):
    dir: str
    name: str
    """As other packages of its language refer to it."""
    needs: frozenset[str]
    """The names of the packages that it depends on."""


class Workspaces(Protocol):
    """A module that reads how a language's packages depend on each other, and can leave some untested."""

    def packages(self, root: "Folder") -> Iterable[Package]:
        """Return every package in the repository."""

    def narrowed(self, command: str, folder: "Folder", left_out: Mapping[str, str]) -> str:
        """Rewrite a simple command so that it passes over these packages, given by folder and name.

        A command that is not known stays as it is, and one that has nothing left to do becomes empty.
        """


@dataclass(frozen=True)
class Settings:
    """Where a kind of tool, such as the test runners, reads its settings."""

    files: tuple[str, ...] = ()
    """Patterns for the files that hold nothing else."""
    embedded: Mapping[str, Callable[[], Callable[[bytes, bytes | None], bytes]]] = field(default_factory=dict)
    """For each file that holds more, a function that returns its new content with the old settings."""


@dataclass(frozen=True)
class Commands:
    """How a language's tools are named in plans, AGENTS.md and scripts. Patterns are regular expressions."""

    programs: str = ""
    """The names of its programs, separated by spaces."""
    interpreters: tuple[str, ...] = ()
    """Patterns for the programs that take a script's path."""
    launchers: tuple[str, ...] = ()
    """Patterns for what may stand before a tool's name, such as `npx`."""
    task_runners: tuple[str, ...] = ()
    """Patterns for what runs a named task, such as `npm run`."""
    formatters: tuple[str, ...] = ()
    """Patterns for formatters that take `--check`."""
    linters: tuple[str, ...] = ()
    type_checkers: tuple[str, ...] = ()
    other_checks: tuple[str, ...] = ()
    """Patterns for tools that check something else, such as unused dependencies."""
    needs_implementation: tuple[str, ...] = ()
    """Patterns for linters, and their rules, that object to a test while the code it imports is missing."""
    test_runners: tuple[str, ...] = ()
    actions: tuple[tuple[str, str], ...] = ()
    """GitHub actions, with the command that each runs. `{args=check}` is its input `args`, or `check`."""
    as_check: tuple[tuple[str, str], ...] = ()
    """Substitutions that make a tool's command cover the whole project and write no files."""


@dataclass(frozen=True)
class TypeProbe:
    """A type error that can be added to the end of any file, to see whether a checker reads that file."""

    code: bytes
    complaint: str
    """A pattern for what a checker says about it."""


@dataclass(frozen=True)
class Language:
    """A language may leave out any part but its name. Patterns for files are read by `matches_path`."""

    name: str
    suffixes: tuple[str, ...] = ()
    """The suffixes of its source files."""
    project_files: tuple[str, ...] = ()
    """The manifests that mark a project's own folder."""
    test_files: tuple[str, ...] = ()
    """Patterns for files that hold tests or support them, even outside a folder of tests."""
    hooks: tuple[str, ...] = ()
    """Patterns for files that a test runner loads unasked."""
    folder_hooks: tuple[str, ...] = ()
    """Patterns for hooks that affect only the tests in and below their own folder."""
    hook_code: tuple[bytes, ...] = ()
    """Text that makes any test file a hook."""
    loaded_with_tests: tuple[str, ...] = ()
    """Patterns for files that are loaded whenever a test in their folder is."""
    index_stems: tuple[str, ...] = ()
    """Names, without a suffix, of the source files that are imported by their folder's name."""
    syntax_errors: tuple[str, ...] = ()
    """What a test runner says of a file that does not parse."""
    undefined_name: tuple[str, ...] = ()
    """Patterns for its error about a variable that does not exist, with the group `name`. None for a language
    in which that is how the code under test is found missing."""
    type_probe: TypeProbe | None = None
    type_settings: tuple[tuple[str, str], ...] = ()
    """The files that configure a type checker, each with a pattern for the text that does so."""
    test_settings: Settings = Settings()
    check_settings: Settings = Settings()
    commands: Commands = Commands()
    tooling: Tooling = field(default_factory=Tooling)
    detection: Callable[[], Detection] | None = None
    detect_without_manifest: Callable[[], Callable[["Folder"], "Project | None"]] | None = None
    """For a repository in which `detection` finds no project."""
    workspaces: Callable[[], Workspaces] | None = None
    runners: tuple[Callable[[], "Runner"], ...] = ()
    syntax: Mapping[str, Callable[[], "type[Syntax]"]] = field(default_factory=dict)
    """The class that reads the files with each suffix."""
    mutator: Callable[[], "type[Mutator]"] | None = None
    """The class that spells mistakes in the files that `syntax` reads."""
    mutant_runners: Mapping[str, Callable[[], "Callable[[MutationRequest], MutationRun]"]] = field(
        default_factory=dict
    )
    """A fast way to try mutants, by `SuiteRun.runner`. Other runners try them one by one."""
