"""What Planproof needs to know about an agent program."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from planproof.agents.recorder import Failure, Recorder
from planproof.model.config import AgentChoice, Config

Event = dict[str, Any]

PROVIDER_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY")


@dataclass(frozen=True)
class Call:
    choice: AgentChoice
    worktree: Path
    scratch: Path
    environment: Mapping[str, str]
    read_only: bool
    also_writable: Sequence[Path]
    """Further paths that the user's config lets a confined agent write to."""
    config: Config
    prompt: str = ""
    resume: str | None = None
    """The id of the conversation to continue."""

    def options(self, *, model: str, resume: str) -> list[str]:
        """Return the arguments that pass the model and the conversation, given the program's flags."""
        pairs = ((model, self.choice.model), (resume, self.resume))
        return [word for option, value in pairs if value for word in (option, value)]


@dataclass(frozen=True)
class Launch:
    """How to start an agent program."""

    command: str | Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    """Added to the call's environment."""
    stdin: str | None = None
    """What to send in place of the prompt."""


@dataclass(frozen=True)
class Agent:
    launch: Callable[[Call], Launch]
    read: Callable[[Event, Recorder], None] | None
    """Records one JSON line of its output. None for a program that prints plain text."""
    package: str | None = None
    """Its npm package. None when the user gives the command."""
    login: str = "Log in to the agent"
    """What to tell a user whose login is refused."""
    lost_conversation: str | None = None
    """Text in its error for a conversation that it no longer has."""
    retry_notice: Callable[[str], Failure | None] | None = None
    """Reads a line of stderr, for a program whose long retries cannot be turned down."""
    statuses: Mapping[int, int] = field(default_factory=dict)
    """The HTTP status that an exit code stands for."""
    own_sandbox: Callable[[Config], None] | None = None
    """For a program that confines itself: raises PlanproofError if its sandbox cannot start here."""
    state: Callable[[Mapping[str, str]], Sequence[Path]] = lambda environment: ()
    """Where it keeps its logins and conversations."""
    keys: tuple[str, ...] = ()
    """Variables that make it bill an API account."""
    tiers: tuple[str, ...] = ()
    """Its own model aliases, cheapest first."""


def home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or Path.home())


def subject(arguments: Event) -> str:
    """Return the command, pattern or path that a tool call is about."""
    for name in ("command", "pattern", "file_path", "filePath", "path"):
        if name in arguments:
            return str(arguments[name])
    return json.dumps(arguments, ensure_ascii=False)


def text_of(content: str | list[Event] | None) -> str:
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if block.get("type") == "text")
    return content or ""
