"""Every agent, in the order in which they are looked for on PATH."""

from planproof.agents import command
from planproof.agents.agent import Agent

AGENTS: dict[str, Agent] = {
    "command": command.AGENT,
}
