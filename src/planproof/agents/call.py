"""One call to an agent, from the prompt to the reply."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from planproof.agents.account import Account
from planproof.agents.agent import Agent, Call
from planproof.agents.choose import confines
from planproof.agents.endings import ending
from planproof.agents.table import AGENTS
from planproof.model.config import AgentChoice, Config
from planproof.model.evidence import Completed
from planproof.model.secrets import mask
from planproof.model.steps import Reply, Sink
from planproof.model.usage import Conversation, Usage
from planproof.workspace import sandbox
from planproof.workspace.processes import Processes

IDLE_SECONDS = 900


@dataclass(frozen=True)
class Request:
    brief: str
    """Everything that an agent with no memory needs."""
    follow_up: str | None
    """Enough for one that remembers `conversation`."""
    worktree: Path
    environment: Mapping[str, str]
    scratch: Path
    """A folder outside the worktree."""
    conversation: Conversation | None = None
    read_only: bool = False


def converse(
    choice: AgentChoice, request: Request, config: Config, processes: Processes, sink: Sink
) -> Reply:
    """Send the follow-up if the agent still has the conversation, and otherwise the whole brief."""
    agent, earlier = AGENTS[choice.name], request.conversation

    def send(prompt: str, conversation: Conversation | None) -> tuple[Account, Completed]:
        resume = conversation.id if conversation else None
        call = Call(choice, request.worktree, request.scratch, request.environment, resume, request.read_only)
        sink.record("prompt", mask(prompt))
        return _run(agent, call, prompt, config, processes, Account(sink, request.worktree))

    if earlier and earlier.agent == choice.name and request.follow_up:
        account, completed = send(request.follow_up, earlier)
        if not _has_forgotten(agent, account, completed):
            return _reply(choice, account, completed, config, earlier)
        sink.record(
            "prompt", "\n\n[The agent no longer had that conversation, and was sent this instead.]\n\n"
        )
    return _reply(choice, *send(request.brief, None), config, None)


def _run(
    agent: Agent, call: Call, prompt: str, config: Config, processes: Processes, account: Account
) -> tuple[Account, Completed]:
    call.scratch.mkdir(parents=True, exist_ok=True)
    launch = agent.launch(call)
    command = launch.command
    if not agent.own_sandbox and confines(call.choice, config):
        command = sandbox.confine(command, cwd=call.worktree, writable=_writable(agent, call, config))
    try:
        completed = processes.run(
            command,
            cwd=call.worktree,
            env={**call.environment, **launch.environment},
            timeout=config.agent_timeout,
            idle_timeout=config.idle_timeout or (IDLE_SECONDS if agent.read else None),
            stdin=prompt,
            on_line=lambda line: _hear(agent, line, account),
            split=True,
        )
        if completed.output.strip():
            account.note(f"[stderr]\n{completed.output.strip()}")
    finally:
        account.close()
    return account, completed


def _writable(agent: Agent, call: Call, config: Config) -> Sequence[Path]:
    state = agent.state(call.environment)
    for folder in state:
        with suppress(OSError):  # it cannot make them itself in a read-only home
            folder.mkdir(parents=True, exist_ok=True)
    worktree = () if call.read_only else (call.worktree,)
    return [*worktree, call.scratch, *state, *map(Path, config.sandbox_writable)]


def _hear(agent: Agent, line: str, account: Account) -> bool:
    if agent.read is None:
        account.printed(line)
        return False
    try:
        agent.read(json.loads(line), account)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        # A banner, or an event whose shape has changed, must not cost the work that is under way.
        account.got(line)
    return account.over


def _has_forgotten(agent: Agent, account: Account, completed: Completed) -> bool:
    if not agent.forgotten or (completed.ok and account.over and not account.fault):
        return False
    complaint = f"{account.fault.message if account.fault else ''}\n{completed.output}"
    return re.search(agent.forgotten, complaint) is not None


def _reply(
    choice: AgentChoice, account: Account, completed: Completed, config: Config, earlier: Conversation | None
) -> Reply:
    usage, conversation = account.usage, earlier
    if account.conversation:
        conversation = Conversation(choice.name, account.conversation)
    if AGENTS[choice.name].cumulative and conversation:
        before = earlier.reported if earlier and earlier.id == conversation.id else Usage()
        conversation = Conversation(choice.name, conversation.id, usage if usage.tokens else before)
        usage = _since(before, usage)
    end, error = ending(choice, account, completed, config)
    return Reply(
        end,
        text=account.text,
        error=error,
        conversation=conversation,
        usage=usage,
        model=account.model,
        denials=tuple(account.denials),
        reads=tuple(account.reads),
        retry_after=account.retry_after if end == "limited" else None,
    )


def _since(before: Usage, now: Usage) -> Usage:
    if now.input_tokens < before.input_tokens or now.output_tokens < before.output_tokens:
        return now  # it began to count anew
    cost = None if now.cost is None else max(now.cost - (before.cost or 0), 0)
    return Usage(now.input_tokens - before.input_tokens, now.output_tokens - before.output_tokens, cost)
