"""Every agent, in the order in which they are looked for on PATH."""

from planproof.agents.agent import Agent
from planproof.agents.programs import acp, claude, codex, command, gemini, opencode, pi

AGENTS: dict[str, Agent] = {
    "claude": claude.AGENT,
    "codex": codex.AGENT,
    "gemini": gemini.AGENT,
    "opencode": opencode.AGENT,
    "pi": pi.AGENT,
    "acp": acp.AGENT,
    "command": command.AGENT,
}
