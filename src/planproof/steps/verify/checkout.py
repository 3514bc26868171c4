"""Tries the base's failing tests in the user's own checkout, to tell them from faults of our worktree."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from posixpath import relpath

from planproof.languages.table import TOOLING, runners
from planproof.model.config import Project, in_repository
from planproof.model.suite_run import CaseResult, Completed, SuiteRun
from planproof.testing.runner import SuiteRequest
from planproof.testing.suite import run_suite
from planproof.workspace.git.command import inherited_environment
from planproof.workspace.processes import sandbox
from planproof.workspace.provisioning.environment import is_agent_key, prepend
from planproof.workspace.workspace import Workspace


def passing_in_checkout(
    workspace: Workspace, project: Project, failed: Sequence[CaseResult]
) -> list[CaseResult]:
    """Return those of the failed tests, and of the files that could not load, that do not fail there."""
    files = {case.file for case in failed}
    wanted = () if None in files else tuple(sorted(relpath(file, project.dir) for file in files if file))
    outcomes: dict[str, set[str]] = {}
    for case in _run(workspace, project, wanted).cases or ():
        owner, separator, rest = case.id.partition("::")
        owner = in_repository(project, owner)
        outcomes.setdefault(owner + separator + rest, set()).add(case.outcome)
        outcomes.setdefault(owner, set()).add(case.outcome)
    return [case for case in failed if "passed" in outcomes.get(case.id, ())]


def is_read_only(workspace: Workspace) -> bool:
    """Whether the tests can be kept from writing to the checkout."""
    return workspace.config.sandbox != "off" and sandbox.unavailable() is None


def _run(workspace: Workspace, project: Project, files: tuple[str, ...]) -> SuiteRun:
    directory = workspace.repository.root / project.dir
    environment = _environment(project, directory, workspace.repository.root)
    with tempfile.TemporaryDirectory(prefix="planproof-") as name:
        # Some runners cannot start without their build cache, which the user's own runs write to as well.
        writable = [Path(name), *(directory / cache for cache in TOOLING.build_caches)]

        def execute(command: str, variables: Mapping[str, str]) -> Completed:
            return workspace.processes.run(
                sandbox.confine(command, cwd=directory, writable=writable, tooling=TOOLING)
                if is_read_only(workspace)
                else command,
                cwd=directory,
                env=environment | dict(variables),
                timeout=workspace.config.check_timeout,
            )

        request = SuiteRequest(
            project, project.test or "", directory, Path(name), environment, execute, files
        )
        return run_suite(request, runners())


def _environment(project: Project, directory: Path, root: Path) -> dict[str, str]:
    """Return the user's environment without an agent's keys, as if they had activated the project's own."""
    inherited = {"PATH": os.defpath} | inherited_environment()
    environment = {name: value for name, value in inherited.items() if not is_agent_key(name)}
    environment |= {name: value for name, value in project.env if "${" not in value}
    for marker, program in TOOLING.environment_markers:
        installed = [
            path.parent for folder in (directory, root) for path in sorted(folder.glob(f"*/{marker}"))
        ]
        prepend(environment, "PATH", [(folder / program).parent for folder in installed[:1]])
    return environment
