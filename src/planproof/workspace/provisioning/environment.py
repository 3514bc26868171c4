"""Builds the environment of a worktree's commands: the user's, without the paths into their checkout."""

import os
import re
from functools import lru_cache
from pathlib import Path

from planproof.model.config import Project
from planproof.workspace.git.command import inherited_environment
from planproof.workspace.pool import slots
from planproof.workspace.pool.worktree import Worktree

_REFERENCE = re.compile(rf"\$(\{{\w+\}}|{slots.VARIABLE}\b)")
_AGENT_KEY = re.compile(
    r"""(?x)
        (?:ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|GEMINI|GOOGLE_GENERATIVE_AI|OPENCODE|OPENROUTER|PI
          |DEEPSEEK|MISTRAL|GROQ|XAI|CEREBRAS|TOGETHER|FIREWORKS|MOONSHOT|KIMI|MINIMAX|ZAI|DASHSCOPE
          |AI_GATEWAY|CURSOR|COPILOT|AMP)
        _(?:\w+_)?(?:KEY|TOKEN|SECRET|HEADERS)
      | GOOGLE_API_KEY | AWS_BEARER_TOKEN_BEDROCK | OPENCODE_(?:CONFIG|AUTH)_CONTENT
    """
)


def is_agent_key(variable: str) -> bool:
    """Whether an environment variable holds an agent's credentials."""
    return bool(_AGENT_KEY.fullmatch(variable))


def command_environment(worktree: Worktree, project: Project) -> dict[str, str]:
    """Return the environment for tests, checks and set-up. It has no agent's key unless `env` names it."""
    inherited = _with_tools(worktree, (project,))
    given = {name: _expanded(value, inherited) for name, value in project.env}
    environment = {name: value for name, value in inherited.items() if not is_agent_key(name)} | given
    _add_import_paths(environment, worktree, (project,))
    return environment


def agent_environment(worktree: Worktree, projects: tuple[Project, ...]) -> dict[str, str]:
    """Return an agent's environment: its keys, and the worktree's tools in place of the user's."""
    environment = _with_tools(worktree, projects)
    for project in projects:
        for name, value in project.env:
            # A key or an address that is meant for the tests must not replace the agent's own.
            if not is_agent_key(name) and not is_agent_key(re.sub(r"_[A-Z_]*URL$", "_KEY", name)):
                environment[name] = _expanded(value, environment)
    _add_import_paths(environment, worktree, projects)
    return environment


def _expanded(value: str, environment: dict[str, str]) -> str:
    return _REFERENCE.sub(lambda reference: environment.get(reference[1].strip("{}"), ""), value)


def users_environment(worktree: Worktree) -> dict[str, str]:
    """Return the user's environment, with search paths redirected from their checkout to the worktree."""
    environment = {"PATH": os.defpath} | inherited_environment()
    for name in worktree.tooling.dropped_variables:
        environment.pop(name, None)
    for name in worktree.tooling.search_paths:
        if environment.get(name):
            entries = environment[name].split(os.pathsep)
            environment[name] = os.pathsep.join(
                moved for entry in entries for moved in _redirected(worktree, entry)
            )
    return environment


def _redirected(worktree: Worktree, entry: str) -> list[str]:
    root = worktree.repository.root
    if not entry.startswith("/"):
        return [entry]
    path = _within(root, entry)
    markers = worktree.tooling.environment_markers
    if path is None or any((path.parent / name).exists() for name, _ in markers):
        return [entry]
    twin = worktree.path / path.relative_to(root)
    return [str(twin)] if twin.exists() else [str(twin), entry]


@lru_cache(maxsize=256)  # asked of every entry of PATH, for every command
def _within(root: Path, entry: str) -> Path | None:
    path = Path(entry if entry.startswith(f"{root}/") else os.path.realpath(entry))
    return path if path.is_relative_to(root) else None


def _with_tools(worktree: Worktree, projects: tuple[Project, ...]) -> dict[str, str]:
    environment = users_environment(worktree) | {slots.VARIABLE: str(worktree.slot)}
    for provisioner in worktree.provisioners:
        provisioner.activate(environment, projects)
    return environment


def _add_import_paths(environment: dict[str, str], worktree: Worktree, projects: tuple[Project, ...]) -> None:
    for provisioner in worktree.provisioners:
        for name, folders in provisioner.import_paths(projects).items():
            prepend(environment, name, folders)


def prepend(environment: dict[str, str], name: str, folders: list[Path]) -> None:
    if folders:
        environment[name] = os.pathsep.join(filter(None, [*map(str, folders), environment.get(name)]))
