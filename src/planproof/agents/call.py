"""One call to an agent, from the prompt to the reply."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from planproof.agents.account import MOST_TRIES, Account
from planproof.agents.agent import Agent, Call
from planproof.agents.choose import confines
from planproof.agents.endings import NOT_FOUND, ending, stated_wait
from planproof.agents.table import AGENTS
from planproof.model.config import AgentChoice, Config
from planproof.model.steps import Reply, Sink
from planproof.model.suite_run import Completed
from planproof.model.usage import Conversation, Usage
from planproof.text.secrets import values_of
from planproof.workspace.processes import sandbox
from planproof.workspace.processes.processes import Processes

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
    place = hashlib.sha256(bytes(request.worktree)).hexdigest()[:12]
    writable = [request.worktree / os.path.expanduser(path) for path in config.sandbox_writable]  # noqa: PTH111
    virtualenv = Path(request.environment.get("VIRTUAL_ENV", ""))
    if virtualenv.parent == request.scratch.parent:  # the worktree's own, kept beside it, for `pip install`
        writable.append(virtualenv)
    fresh = Call(choice, request.worktree, request.scratch, request.environment, request.read_only, writable)
    if earlier and (earlier.agent, earlier.place) == (choice.name, place) and request.follow_up:
        account, completed = _run(
            replace(fresh, resume=earlier.id), request.follow_up, config, processes, sink
        )
        if not _has_forgotten(agent, account, completed):
            return _reply(account, completed, config, earlier)
        sink.record("prompt", "\n\n[The agent no longer had that conversation, so it was sent this.]\n\n")
    account, completed = _run(fresh, request.brief, config, processes, sink)
    return _reply(account, completed, config, Conversation(choice.name, "", place=place))


def _run(
    call: Call, prompt: str, config: Config, processes: Processes, sink: Sink
) -> tuple[Account, Completed]:
    agent, account = AGENTS[call.choice.name], Account(sink, call.worktree, values_of(call.environment))
    call.scratch.mkdir(parents=True, exist_ok=True)
    launch = agent.launch(call)
    command = launch.command
    if not agent.own_sandbox and confines(call.choice, config):
        command = sandbox.confine(command, cwd=call.worktree, writable=_writable(agent, call))
    sink.record("prompt", account.mask(prompt))
    try:
        completed = processes.run(
            command,
            cwd=call.worktree,
            env={**call.environment, **launch.environment},
            timeout=config.agent_timeout,
            idle_timeout=config.idle_timeout or (IDLE_SECONDS if agent.read else None),
            stdin=prompt,
            on_line=lambda line: _hear(agent, line, account),
            split=agent.retry_notice is None,
        )
        if agent.retry_notice and completed.exit_code != NOT_FOUND:
            completed = structs.replace(completed, output=str(account.stderr))
        if completed.output.strip():
            account.note(f"[stderr]\n{completed.output.strip()}")
    finally:
        account.close()
    return account, completed


def _writable(agent: Agent, call: Call) -> list[Path]:
    state = agent.state(call.environment)
    for path in state:
        if path.suffix != ".json":
            with suppress(OSError):  # it cannot make its own folders in a read-only home
                path.mkdir(parents=True, exist_ok=True)
    return [*(() if call.read_only else (call.worktree,)), call.scratch, *state, *call.also_writable]


def _hear(agent: Agent, line: str, account: Account) -> bool:
    if agent.read is None:
        account.printed(line)
    elif agent.retry_notice and not line.startswith('{"'):
        account.stderr.add(line)
        if fault := agent.retry_notice(line):
            account.retrying(fault)
            if len(account.setbacks) >= MOST_TRIES:
                account.abandoned = fault
    else:
        try:
            agent.read(json.loads(line), account)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            # A banner, or an event whose shape has changed, must not cost the work that is under way.
            account.got(line)
    return account.over or account.abandoned is not None


def _has_forgotten(agent: Agent, account: Account, completed: Completed) -> bool:
    complaint = account.fault.message if account.fault else "" if completed.ok else completed.output
    return bool(agent.forgotten and agent.forgotten in complaint and not account.answered)


def _reply(account: Account, completed: Completed, config: Config, before: Conversation) -> Reply:
    after = before
    if account.conversation not in (None, before.id):
        after = Conversation(before.agent, str(account.conversation), place=before.place)
    usage = account.usage
    if account.totals:
        usage += _growth(before.reported, account.totals)
        after = structs.replace(after, reported=account.totals)
    end, error = ending(before.agent, account, completed, config)
    # If the model never answered, the program may not have kept the brief.
    begun = before.id or (after.id and account.answered)
    return Reply(
        end,
        text=account.text,
        error=error,
        conversation=after if begun else None,
        usage=usage,
        model=account.model,
        denials=tuple(account.denials),
        reads=tuple(account.reads),
        retry_after=account.retry_after or stated_wait(error) if end == "limited" else None,
    )


def _growth(before: Usage, now: Usage) -> Usage:
    if now.input_tokens < before.input_tokens or now.output_tokens < before.output_tokens:
        return now  # it began to count anew
    cost = None if now.cost is None else max(now.cost - (before.cost or 0), 0)
    return Usage(now.input_tokens - before.input_tokens, now.output_tokens - before.output_tokens, cost)
