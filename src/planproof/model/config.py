"""The user's settings, with whatever was detected filled in."""

from collections.abc import Iterable
from posixpath import normpath
from typing import Literal

from planproof.model.policy import Overrides
from planproof.model.value import Value


class Project(Value, frozen=True):
    """A folder with its own commands, which run there."""

    dir: str = "."
    test: str | None = None
    checks: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    junit: str | None = None
    """A glob, relative to `dir`, for the JUnit XML that `test` writes."""
    detected: tuple[str, ...] = ()
    """Which of `test`, `checks` and `setup` were detected rather than configured."""


def root_project(projects: Iterable[Project]) -> Project:
    """The project at the repository's root, or else an empty one, for commands that belong to no project."""
    return next((project for project in projects if project.dir == "."), Project())


def in_repository(project: Project, path: str) -> str:
    """Turn a path that is relative to the project into one relative to the repository."""
    return normpath(f"{project.dir}/{path}")


class Budget(Value, frozen=True):
    cost: float | None = None
    """US dollars."""
    tokens: int | None = None
    minutes: float | None = None


class AgentChoice(Value, frozen=True):
    name: str
    """A row of the agents table, such as `claude`, `acp` or `command`."""
    command: str | None = None
    """The program, for `command` and `acp`."""
    model: str | None = None


class Config(Value, frozen=True):
    projects: tuple[Project, ...] = ()
    copy: tuple[str, ...] = ()
    agent_timeout: float = 1800
    idle_timeout: float | None = None
    """Seconds of silence that end a turn. None: 900 for agents that stream events, else no limit."""
    check_timeout: float = 1800
    test_jobs: int = 1
    suite: Literal["all", "affected"] = "all"
    mutants: int = 40
    """The most that the `strength` gate tries for one task in one project. 0 turns the gate off."""
    agent: str | None = None
    agent_cmd: str | None = None
    model: str | None = None
    models: tuple[str, ...] = ()
    """The models to try in turn, cheapest first."""
    reviewer: str | None = None
    reviewer_model: str | None = None
    examiner: str | None = None
    examiner_model: str | None = None
    fallback_agent: str | None = None
    limit_patterns: tuple[str, ...] = ()
    """Further regular expressions that mark a failed call's error as a rate or usage limit."""
    sandbox: Literal["auto", "on", "off"] = "auto"
    """auto: confine the known agents, and their tests, where that is possible. on: confine everything."""
    sandbox_writable: tuple[str, ...] = ()
    run_budget: Budget = Budget()
    task_budget: Budget = Budget()
    notify_command: str | None = None
    notify_urls: tuple[str, ...] = ()
    rules: Overrides = Overrides()
