"""Which agent to use, and what follows from the choice."""

import difflib
import importlib.util
import shutil
from collections.abc import Mapping
from pathlib import PurePosixPath

from planproof.agents.table import AGENTS
from planproof.model.config import AgentChoice, Config
from planproof.model.errors import PlanproofError, install_extra
from planproof.workspace.processes import sandbox

# Lower case, since macOS opens `claude.md` for `CLAUDE.md`. Agents also load these from subfolders.
_SETTING_FOLDERS = {".claude", ".claude-plugin", ".codex", ".gemini", ".opencode", ".pi", ".agents"}
_SETTING_FILES = {
    *("claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md", "context.md"),
    *(".mcp.json", "opencode.json", "opencode.jsonc", ".env"),
    *(".geminiignore", ".ignore", ".rgignore"),  # these hide files from an agent's searches
}


def choose_agent(name: str | None, command: str | None, model: str | None) -> AgentChoice:
    name = name or ("command" if command else _first_on_path())
    agent = AGENTS.get(name)
    if agent is None:
        close = difflib.get_close_matches(name.lower(), AGENTS, n=1, cutoff=0.5)
        known = f"The agents are {', '.join(AGENTS)}; --agent-cmd runs any other program."
        raise PlanproofError(
            f"There is no agent called {name!r}.", f"Did you mean {close[0]}? {known}" if close else known
        )
    if agent.package:
        if not shutil.which(name):
            raise PlanproofError(
                f"The agent {name} is not on PATH.",
                f"Install it with `npm install -g {agent.package}`, or choose another with --agent.",
            )
        return AgentChoice(name, model=model)
    if not (command and command.strip()):
        raise PlanproofError(
            f"The agent {name} needs a program to start.",
            "Give it with --agent-cmd, or as agent_cmd in planproof.toml.",
        )
    if name == "acp" and not importlib.util.find_spec("acp"):
        raise PlanproofError(
            "The Agent Client Protocol is an extra that is not installed.", install_extra("acp")
        )
    return AgentChoice(name, command, model)


def _first_on_path() -> str:
    programs = [name for name, agent in AGENTS.items() if agent.package]
    for name in programs:
        if shutil.which(name):
            return name
    raise PlanproofError(
        f"No coding agent is on PATH (looked for {', '.join(programs)}).",
        "Install one, or give any program with --agent-cmd. `planproof demo` needs none.",
    )


def tiers(name: str) -> tuple[str, ...]:
    """Return the agent's own model aliases, cheapest first. Empty if unknown."""
    return AGENTS[name].tiers if name in AGENTS else ()


def billing_warnings(choice: AgentChoice, environment: Mapping[str, str]) -> list[str]:
    return [
        f"{key} is set, so {choice.name} may bill that API key rather than a subscription. "
        "Unset it, or cap the cost of the run in planproof.toml."
        for key in AGENTS[choice.name].keys
        if environment.get(key)
    ]


def wants_sandbox(choice: AgentChoice | None, config: Config) -> bool:
    known_program = choice is not None and AGENTS[choice.name].package is not None
    return config.sandbox == "on" or (config.sandbox == "auto" and known_program)


def confines(choice: AgentChoice | None, config: Config) -> bool:
    """Whether this agent's writes, and those of its tests, are confined. Codex has its own sandbox."""
    return wants_sandbox(choice, config) and sandbox.unavailable() is None


def is_agent_setting(path: str) -> bool:
    """Whether a file, given from the worktree's root, can steer an agent that starts there."""
    parts = PurePosixPath(path.lower()).parts
    # A folder's name counts as the last part too: it may be a link to somewhere else.
    return not _SETTING_FOLDERS.isdisjoint(parts) or not _SETTING_FILES.isdisjoint(parts[-1:])
