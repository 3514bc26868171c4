"""What a gate is given: the change that it judges, and the runs that it may ask for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from posixpath import normpath
from typing import Literal, Protocol

from planproof.changes.diff import ChangedFile
from planproof.changes.edits import Edits
from planproof.changes.renames import followed, renames
from planproof.languages.table import syntax_of
from planproof.model.config import Project
from planproof.model.exam import Exam
from planproof.model.mutation import MutationRun, MutationTrial
from planproof.model.plan import Plan, Task
from planproof.model.policy import Policy, TestsMode
from planproof.model.suite_run import Completed, SuiteRun


@dataclass(frozen=True)
class Subject:
    task: Task
    files: tuple[ChangedFile, ...]
    plan: Plan | None = None
    """None for `planproof verify`, which judges a change by itself."""
    policy: Policy = field(default_factory=Policy)
    stage: Literal["red", "green"] = "green"
    frozen: tuple[ChangedFile, ...] = ()
    """The work as it stood when its tests were frozen."""
    since_frozen: tuple[ChangedFile, ...] = ()
    """Those of its files that have changed since, with the frozen version as the old one."""
    red: tuple[str, ...] = ()
    """The tests that were proven red then."""
    strengthened: bool = False
    """The agent was asked to strengthen its tests, so it may have added to frozen ones."""
    named_tests: tuple[str, ...] = ()
    """The existing tests that, the agent says, cover the plan's feature."""
    also_in_scope: frozenset[str] = frozenset()
    """Files that it may change though the task does not list them, such as those of its earlier commits."""
    must_pass: tuple[str, ...] = ()
    """The tests and checks that the change is to mend."""
    related_tests: Callable[[], Iterable[tuple[str, bytes]]] = tuple
    """Reads the unchanged test files that may concern the changed source."""
    exam: Exam | None = None
    exam_files: Mapping[str, ChangedFile] = field(default_factory=dict)
    """The examiner's files as the candidate has them, by the names that it gave. They are not in `files`."""

    @property
    def tests_mode(self) -> TestsMode:
        if self.task.kind not in ("change", "red"):
            return "optional"
        return self.task.tests or self.policy.tests

    @cached_property
    def edits(self) -> Edits:
        return Edits(self.files)

    @cached_property
    def renames(self) -> dict[str, str]:
        return renames(self.files)

    @cached_property
    def after_renames(self) -> "Subject":
        """Return the change as if the base's tests already used the names and modules that it renames to."""
        files = followed(self.files, self.renames)
        return self if files == self.files else replace(self, files=files)

    def with_exam(self, exam: Exam, files: Mapping[str, ChangedFile]) -> "Subject":
        # Code that is fitted to the examiner's examples is as suspicious as if they were the implementer's.
        examples = [(file.path, file.new) for file in files.values() if file.new and syntax_of(file.path)]
        return replace(
            self, exam=exam, exam_files=files, related_tests=lambda: [*examples, *self.related_tests()]
        )

    def file(self, path: str | None) -> ChangedFile | None:
        return self._by_path.get(path)

    @cached_property
    def _by_path(self) -> dict[str | None, ChangedFile]:
        return {file.path: file for file in self.files}


Side = Literal["base", "candidate"]
Overlay = Mapping[str, bytes | None]
"""Files to write over a checkout. None removes one."""


@dataclass(frozen=True)
class Trial:
    """One test run to make: on which commit, with which files replaced, and of which tests."""

    side: Side = "candidate"
    overlay: Overlay = field(default_factory=dict)
    files: tuple[str, ...] = ()
    """Only the tests of these files are wanted; all when empty."""
    again: bool = False
    """Run it even if a result is cached."""
    alone: bool = False
    """Wait until no agent and no other command of this run is running, and start none beside it."""
    compared_to: Side = "candidate"
    """Whose run, with no file replaced, tells how long this one may take."""


BASE, CANDIDATE = Trial("base"), Trial()


class Evidence(Protocol):
    """Runs things on first request, then caches them. Paths and test ids are relative to the repository."""

    @property
    def projects(self) -> tuple[Project, ...]: ...

    @property
    def most_mutants(self) -> int: ...

    def paths(self) -> list[str]:
        """Return the paths of all files in the candidate."""

    def read(self, paths: Sequence[str]) -> list[bytes | None]:
        """Return the content of these files in the candidate."""

    def suite(self, project: Project, trial: Trial) -> SuiteRun: ...

    def mutate(self, project: Project, trial: MutationTrial, side: Side = "candidate") -> MutationRun:
        """Try mutants against the project's tests. The result's test ids are relative to the project."""

    def amend(self, project: Project, run: SuiteRun) -> None:
        """Replace the candidate's suite run with one in which flaky tests count as passed."""

    def commands(
        self, project: Project, commands: Sequence[str], trial: Trial, counted: tuple[str, ...] = ()
    ) -> tuple[Completed, ...]:
        """Run the commands one after another, in one checkout.

        Those that are `counted` and start a test runner are run as a suite is, which may alter their output.
        """

    def commands_within(self, project: Project, command: str) -> list[str]:
        """Return the simple commands that a command reaches, also through scripts and make targets."""


def within(project: Project, paths: Iterable[str]) -> tuple[str, ...]:
    """Return those of the paths that are in the project's folder, sorted."""
    folder = normpath(project.dir)
    return tuple(sorted(path for path in set(paths) if folder == "." or path.startswith(f"{folder}/")))


def label(project: Project, command: str) -> str:
    """Return the command as users see it, with its project's folder unless that is the root."""
    return command if project.dir == "." else f"{project.dir}: {command}"


def suite_label(project: Project) -> str:
    return label(project, project.test or "")
