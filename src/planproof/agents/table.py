"""Every agent, in the order in which they are looked for on PATH."""

from planproof.agents.agent import Agent, Call, Launch
from planproof.agents.programs import acp, claude, codex, gemini, opencode, pi


def _launch_command(call: Call) -> Launch:
    """Start any program: the prompt on stdin, its report on stdout."""
    model = call.choice.model
    return Launch(call.choice.command or "", {"PLANPROOF_MODEL": model} if model else {})


AGENTS: dict[str, Agent] = {
    "claude": claude.AGENT,
    "codex": codex.AGENT,
    "gemini": gemini.AGENT,
    "opencode": opencode.AGENT,
    "pi": pi.AGENT,
    "acp": acp.AGENT,
    "command": Agent(_launch_command, read=None),
}
