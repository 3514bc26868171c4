"""Runs suites and commands for the gates, in worktrees of their own, and caches the results."""

import hashlib
import math
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace as with_fields
from functools import cached_property, partial
from posixpath import relpath
from typing import TypeVar, cast

from msgspec.structs import replace

from planproof.gates.inputs import BASE, CANDIDATE, Side, Trial, label
from planproof.gates.shared.matching import failing
from planproof.gates.shared.reruns import MACHINE_MEND, confirmed_base, machine_change
from planproof.journal.evidence_cache import EvidenceCache
from planproof.languages.table import runners
from planproof.model.config import Project, in_repository
from planproof.model.display import trimmed
from planproof.model.errors import PlanproofError
from planproof.model.mutation import MutationRun, MutationTrial
from planproof.model.suite_run import CaseResult, Completed, SuiteRun
from planproof.mutation.request import time_limit
from planproof.steps.verify.mutant_trials import try_mutants
from planproof.steps.verify.suite_requests import run_counting_tests, suite_requests
from planproof.testing.scripts import calls
from planproof.testing.suite import run_suite
from planproof.text.secrets import mask
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.provision import SetupError
from planproof.workspace.workspace import Workspace

T = TypeVar("T", bound=SuiteRun | tuple[Completed, ...])

_NOT_AT_BASE = Completed(0)


class CandidateSetupError(SetupError):
    """Set-up failed on the candidate and not on its base, so the change is to blame."""


class EvidenceRunner:
    """Gathers the evidence on one candidate and its base. Thread-safe."""

    def __init__(
        self,
        workspace: Workspace,
        cache: EvidenceCache,
        on_activity: Callable[[str], None],
        commit: str,
        base: str | None = None,
        evidence_scope: str = "",
    ) -> None:
        """Cached results are shared only between runners with the same `evidence_scope`."""
        self.workspace, self.on_activity = workspace, on_activity
        self._cache, self._evidence_scope = cache, evidence_scope
        self._commits = {"candidate": commit, "base": base or commit}
        self._seen: dict[str, object] = {}
        self.runs: dict[Project, SuiteRun] = {}
        """The candidate's full suite runs, as far as they were asked for."""
        self.failed_at_base: Collection[str] | None = None
        """What failed when the base was last tested. No further failure there is an excuse."""
        self.expected_mutation: Callable[[Project], MutationTrial | None] = lambda project: None
        """What `mutate` will be asked for, so that the candidate's suite run can begin on it."""

    @property
    def commit(self) -> str:
        return self._commits["candidate"]

    @property
    def projects(self) -> tuple[Project, ...]:
        return self._whole

    @cached_property
    def _whole(self) -> tuple[Project, ...]:
        if configured := self.workspace.config.projects:
            return configured
        # The base's commands judge the change, wherever it has any.
        pinned = {project.dir: project for project in self._at_base if project.test}
        return tuple(({project.dir: project for project in self._detected("candidate")} | pinned).values())

    @property
    def most_mutants(self) -> int:
        return self.workspace.config.mutants

    def paths(self) -> list[str]:
        return self.workspace.repository.git.fields(
            "ls-tree", "-r", "-z", "--name-only", self._tree("candidate")
        )

    @property
    def base_is_checked_out(self) -> bool:
        """Whether the user's own checkout is at the base."""
        head = self.workspace.repository.resolve("HEAD")
        return head is not None and self.workspace.repository.tree_of(head) == self._tree("base")

    def read(self, paths: Sequence[str]) -> list[bytes | None]:
        return self.workspace.repository.read(f"{self._commits['candidate']}:{path}" for path in paths)

    def suite(self, project: Project, trial: Trial) -> SuiteRun:
        if trial.side == "base" and not self._is_at_base(project):
            return SuiteRun(_NOT_AT_BASE, cases=())
        key = self._key(project, "suite", trial)
        run = self._cached(key, trial, SuiteRun, lambda: self._run_in_time(project, trial))
        if trial == CANDIDATE:
            self.runs[project] = run
        return self._as_base(project, run) if trial == BASE else run

    def _as_base(self, project: Project, run: SuiteRun) -> SuiteRun:
        """Leave in the base's run only the failures that may excuse a change."""
        if not failing(project, run):
            return run
        if not (run.confirmed or run.completed.timed_out):
            key, run = self._key(project, "suite", BASE), confirmed_base(project, self, run)
            self._seen[repr(key)] = run
            if _ran_in_time(run):
                self._cache.put(key, run)
        if self.failed_at_base is not None and (cause := machine_change(project, self.failed_at_base, run)):
            raise PlanproofError(f"No change can be judged: {cause}", MACHINE_MEND)
        return run

    def mutate(self, project: Project, trial: MutationTrial, side: Side = "candidate") -> MutationRun:
        def gather() -> MutationRun:
            baseline = self.suite(project, Trial(side))
            with self._checkout(Trial(side)) as (workspace, worktree):
                self.on_activity("making mistakes for the tests to notice")
                return try_mutants(workspace, worktree, project, trial, baseline)

        key = self._key(project, trial, Trial(side))
        return self._cache.get(key, MutationRun, gather, lambda run: not run.unchecked)

    def amend(self, project: Project, run: SuiteRun) -> None:
        key = self._key(project, "suite", CANDIDATE)
        self._seen[repr(key)] = self.runs[project] = run
        self._cache.put(key, replace(run, flaky=()))  # the next task has no part in these flakes

    def commands(
        self, project: Project, commands: Sequence[str], trial: Trial, counted: tuple[str, ...] = ()
    ) -> tuple[Completed, ...]:
        if not commands or (trial.side == "base" and not self._is_at_base(project)):
            return (_NOT_AT_BASE,) * len(commands)
        gather = partial(self._run_commands, project, commands, trial, counted)
        key = self._key(project, (tuple(commands), counted), trial)
        return self._cached(key, trial, tuple[Completed, ...], gather)

    def _is_at_base(self, project: Project) -> bool:
        return project in self._at_base

    def commands_within(self, project: Project, command: str) -> list[str]:
        return [call.text for call in calls(command, self.workspace.repository.root / project.dir)]

    @cached_property
    def _at_base(self) -> tuple[Project, ...]:
        return self.workspace.config.projects or self._detected("base")

    def _detected(self, side: str) -> tuple[Project, ...]:
        """Detect the projects in one commit. A plan that starts from nothing makes them as it goes."""

        def detect() -> tuple[Project, ...]:
            from planproof.project.detect import detect_projects

            with self.workspace.gate_worktree(self._commits[side]) as worktree:
                return detect_projects(worktree.path)

        key = (self._evidence_scope, self._tree(side), "projects")
        return self._cache.get(key, tuple[Project, ...], detect, lambda _: True)

    def _tree(self, side: str) -> str:
        return self.workspace.repository.tree_of(self._commits[side])

    def _key(self, project: Project, what: object, trial: Trial) -> object:
        workspace = self.workspace
        overlay = sorted(
            (path, data is not None and hashlib.sha256(data).hexdigest())
            for path, data in trial.overlay.items()
        )
        environment = (os.environ.get("PATH"), workspace.config.copy, workspace.confined)
        return self._evidence_scope, self._tree(trial.side), overlay, project, what, trial.files, environment

    def _cached(self, key: object, trial: Trial, kind: type[T], gather: Callable[[], T]) -> T:
        if trial.again:
            return gather()
        name = repr(key)

        def gather_once() -> T:
            # `_seen` also holds what the cache refuses, so that one verification waits for a timeout once.
            if name not in self._seen:
                self._seen[name] = gather()
            return cast(T, self._seen[name])

        if name not in self._seen:
            self._seen[name] = self._cache.get(key, kind, gather_once, _ran_in_time)
        return cast(T, self._seen[name])

    @contextmanager
    def _checkout(self, trial: Trial) -> Iterator[tuple[Workspace, Worktree]]:
        workspace = self.workspace
        if not workspace.config.projects:
            projects = self._at_base if trial.side == "base" else self._whole
            workspace = with_fields(workspace, config=replace(workspace.config, projects=projects))
        try:
            with workspace.gate_worktree(self._commits[trial.side]) as worktree:
                if trial.overlay:  # removals first, as a file may take the place of a folder
                    worktree.overlay({path: None for path, data in trial.overlay.items() if data is None})
                    worktree.overlay({path: data for path, data in trial.overlay.items() if data is not None})
                with self._alone() if trial.alone else nullcontext():
                    yield workspace, worktree
        except SetupError as error:
            if self._commits[trial.side] == self._commits["base"]:
                raise
            raise CandidateSetupError(error.cause, error.mend) from error

    def _alone(self) -> AbstractContextManager[None]:
        processes = self.workspace.processes
        if processes.exclusion.is_busy:
            self.on_activity("waiting for the other agents and tests, to repeat a failure without them")
        return processes.exclusion.exclusive(processes.cancelled)

    def _run_commands(
        self, project: Project, commands: Sequence[str], trial: Trial, counted: tuple[str, ...]
    ) -> tuple[Completed, ...]:
        outcomes = []
        with self._checkout(trial) as (workspace, worktree):
            for command in commands:
                self.on_activity(mask(f"running {label(project, command)}"))
                if command in counted:
                    done = run_counting_tests(workspace, worktree, project, command)
                else:
                    done = workspace.execute(worktree, project, command)
                if trial == BASE and command in project.checks and not (done.ok or done.timed_out):
                    done = workspace.execute(worktree, project, command)  # one flake must excuse nothing
                outcomes.append(replace(done, output=mask(done.output.replace(f"{worktree.path}/", ""))))
        return tuple(outcomes)

    def _run_in_time(self, project: Project, trial: Trial) -> SuiteRun:
        """Run a trial. One that replaces files may hang, and so gets a limit derived from the baseline."""
        if not trial.overlay:
            return self._run_suite(project, trial)
        run = self._run_suite(project, trial, 2 * time_limit(self.suite(project, BASE).completed.seconds))
        if not run.completed.timed_out:
            return run
        # The new tests may just be slow, or the build cold. A run with nothing replaced tells.
        files = trial.files if trial.compared_to == "candidate" else ()
        usual = self._run_suite(project, Trial(trial.compared_to, files=files)).completed
        return run if usual.timed_out else self._run_suite(project, trial, time_limit(usual.seconds))

    def _run_suite(self, project: Project, trial: Trial, seconds: float = math.inf) -> SuiteRun:
        mutation = self.expected_mutation(project) if trial == CANDIDATE else None
        with self._checkout(trial) as (workspace, worktree):
            self.on_activity(_activity(trial))
            files = tuple(relpath(path, project.dir) for path in trial.files)
            with suite_requests(workspace, worktree, project) as requests:
                run = run_suite(with_fields(requests(files, seconds=seconds), mutation=mutation), runners())
        cases = run.cases and tuple(_relative_to_repository(project, case) for case in run.cases)
        output = trimmed(mask(run.completed.output), 12_000)
        return replace(run, completed=replace(run.completed, output=output), cases=cases)


def _relative_to_repository(project: Project, case: CaseResult) -> CaseResult:
    if case.message:
        case = replace(case, message=mask(case.message))
    if project.dir == ".":
        return case
    owner, separator, rest = case.id.partition("::")
    file = in_repository(project, case.file) if case.file else None
    return replace(case, id=in_repository(project, owner) + separator + rest, file=file)


def _ran_in_time(run: SuiteRun | tuple[Completed, ...]) -> bool:
    return not any(done.timed_out for done in ([run.completed] if isinstance(run, SuiteRun) else run))


def _activity(trial: Trial) -> str:
    if trial.again:
        return "running the failed tests again"
    if trial.overlay:
        return "putting the tests to the proof"
    return "running the suite on the base" if trial.side == "base" else "running the suite"
