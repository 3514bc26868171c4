"""What Planproof needs to know about an agent program."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from planproof.agents.account import Account
from planproof.model.config import AgentChoice

Event = dict[str, Any]


@dataclass(frozen=True)
class Call:
    choice: AgentChoice
    worktree: Path
    scratch: Path
    environment: Mapping[str, str]
    resume: str | None
    """The id of the conversation to continue."""
    read_only: bool


@dataclass(frozen=True)
class Launch:
    """The prompt goes to its stdin."""

    command: str | Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    """On top of the call's."""


@dataclass(frozen=True)
class Agent:
    launch: Callable[[Call], Launch]
    read: Callable[[Event, Account], None] | None
    """Enters one JSON line of its output. None: it prints plain text."""
    package: str | None = None
    """Its npm package. None when the user gives the command."""
    login: str = "Log in to the agent"
    """The mend for a bad login."""
    forgotten: str | None = None
    """A pattern for its complaint about a conversation that it no longer has."""
    cumulative: bool = False
    """Its usage adds up over the calls of a conversation."""
    own_sandbox: bool = False
    state: Callable[[Mapping[str, str]], Sequence[Path]] = lambda environment: ()
    """The folders in which it keeps its logins and conversations."""
    keys: tuple[str, ...] = ()
    """Variables that make it bill an API account."""
    tiers: tuple[str, ...] = ()
    """Its own model aliases, cheapest first."""


def home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or Path.home())
