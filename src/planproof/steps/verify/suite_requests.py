"""Lets a test runner start commands in a worktree."""

import math
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from planproof.languages.table import runners
from planproof.model.config import Project
from planproof.model.suite_run import Completed
from planproof.mutation.request import SuiteRequests
from planproof.testing.runner import SuiteRequest
from planproof.testing.scripts import calls
from planproof.testing.suite import run_suite
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.environment import command_environment
from planproof.workspace.workspace import Workspace


@contextmanager
def suite_requests(workspace: Workspace, worktree: Worktree, project: Project) -> Iterator[SuiteRequests]:
    """Provide requests to run the project's tests. Their scratch folders last as long as the block."""
    with tempfile.TemporaryDirectory(
        prefix="report-", dir=worktree.private, ignore_cleanup_errors=True
    ) as name:
        directory, environment = worktree.path / project.dir, command_environment(worktree, project)

        def request(files: tuple[str, ...] = (), *, seconds: float) -> SuiteRequest:
            def execute(command: str, variables: Mapping[str, str]) -> Completed:
                return workspace.execute(
                    worktree,
                    project,
                    command,
                    env=variables,
                    writable=[Path(name)],
                    seconds=seconds,
                )

            assert project.test
            scratch, limit = Path(tempfile.mkdtemp(dir=name)), min(seconds, workspace.config.check_timeout)
            return SuiteRequest(project, project.test, directory, scratch, environment, execute, files, limit)

        yield request


def run_counting_tests(workspace: Workspace, worktree: Worktree, project: Project, command: str) -> Completed:
    """Run a command. If all that it does is to start a test runner, also tell whether a test passed."""
    reached = calls(command, worktree.path / project.dir)
    if sum(call.is_leaf for call in reached) != 1 or not any(each.claims(reached) for each in runners()):
        return workspace.execute(worktree, project, command)
    with suite_requests(workspace, worktree, replace(project, test=command, junit=None)) as requests:
        run = run_suite(requests((), seconds=math.inf), runners())
    return replace(run.completed, passed_no_test=run.passed_no_test)
