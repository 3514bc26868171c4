"""Lets a test runner start commands in a worktree."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from planproof.model.config import Project
from planproof.model.suite_run import Completed
from planproof.mutation.request import SuiteRequests
from planproof.testing.runner import SuiteRequest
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
