"""One call to an agent, from the prompt to the reply."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from planproof.agents.agent import Agent, Call
from planproof.agents.choose import confines
from planproof.agents.end_reason import NOT_FOUND, end_reason, stated_wait
from planproof.agents.recorder import MOST_TRIES, Recorder
from planproof.agents.table import AGENTS
from planproof.languages.table import TOOLING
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
    full_prompt: str
    """The prompt for a new conversation."""
    follow_up: str | None
    """The shorter prompt for an agent that still has `conversation`."""
    worktree: Path
    environment: Mapping[str, str]
    scratch: Path
    """A folder outside the worktree."""
    conversation: Conversation | None = None
    read_only: bool = False


def converse(
    choice: AgentChoice, request: Request, config: Config, processes: Processes, sink: Sink
) -> Reply:
    """Call an agent, with the follow-up if it still has the conversation, and else the full prompt."""
    agent, earlier = AGENTS[choice.name], request.conversation
    place = hashlib.sha256(bytes(request.worktree)).hexdigest()[:12]
    writable = [request.worktree / os.path.expanduser(path) for path in config.sandbox_writable]  # noqa: PTH111
    virtualenv = Path(request.environment.get("VIRTUAL_ENV", ""))
    if virtualenv.parent == request.scratch.parent:  # the worktree's own, kept beside it, for `pip install`
        writable.append(virtualenv)
    fresh = Call(
        choice, request.worktree, request.scratch, request.environment, request.read_only, writable, config
    )
    if earlier and (earlier.agent, earlier.place) == (choice.name, place) and request.follow_up:
        recorder, completed = _run(
            replace(fresh, resume=earlier.id), request.follow_up, config, processes, sink
        )
        if not _lost_conversation(agent, recorder, completed):
            return _reply(recorder, completed, config, earlier)
        sink.record("prompt", "\n\n[The agent no longer had that conversation, so it was sent this.]\n\n")
    recorder, completed = _run(fresh, request.full_prompt, config, processes, sink)
    return _reply(recorder, completed, config, Conversation(choice.name, "", place=place))


def _run(
    call: Call, prompt: str, config: Config, processes: Processes, sink: Sink
) -> tuple[Recorder, Completed]:
    agent, recorder = AGENTS[call.choice.name], Recorder(sink, call.worktree, values_of(call.environment))
    call.scratch.mkdir(parents=True, exist_ok=True)
    if agent.own_sandbox:
        agent.own_sandbox(config)
    launch = agent.launch(replace(call, prompt=prompt))
    command = launch.command
    if not agent.own_sandbox and confines(call.choice, config):
        command = sandbox.confine(
            command, cwd=call.worktree, writable=_writable(agent, call), tooling=TOOLING
        )
    sink.record("prompt", recorder.mask(prompt))
    try:
        completed = processes.run(
            command,
            cwd=call.worktree,
            env={**call.environment, **launch.environment},
            timeout=config.agent_timeout,
            idle_timeout=config.idle_timeout or (IDLE_SECONDS if agent.read else None),
            stdin=launch.stdin or prompt,
            on_line=lambda line: _read_line(agent, line, recorder),
            split=agent.retry_notice is None,
        )
        if agent.retry_notice and completed.exit_code != NOT_FOUND:
            completed = structs.replace(completed, output=str(recorder.stderr).strip())
        if completed.output.strip():
            recorder.transcribe(f"[stderr]\n{completed.output.strip()}")
    finally:
        recorder.close()
    return recorder, completed


def _writable(agent: Agent, call: Call) -> list[Path]:
    state = agent.state(call.environment)
    for path in state:
        if path.suffix != ".json":
            with suppress(OSError):  # it cannot make its own folders in a read-only home
                path.mkdir(parents=True, exist_ok=True)
    return [*(() if call.read_only else (call.worktree,)), call.scratch, *state, *call.also_writable]


def _read_line(agent: Agent, line: str, recorder: Recorder) -> bool:
    """Record one line of output. Returns True once the program should be ended."""
    if agent.read is None:
        recorder.plain_line(line)
    elif agent.retry_notice and not line.startswith('{"'):
        recorder.stderr.add(f"{line}\n")
        if failure := agent.retry_notice(line):
            recorder.retrying(failure)
            if len(recorder.failed_requests) >= MOST_TRIES:
                recorder.gave_up_on = failure
    else:
        try:
            agent.read(json.loads(line), recorder)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            # A banner, or an event whose shape has changed, must not cost the work that is under way.
            recorder.tool_output(line)
    return recorder.finished or recorder.gave_up_on is not None


def _lost_conversation(agent: Agent, recorder: Recorder, completed: Completed) -> bool:
    error_text = recorder.failure.message if recorder.failure else "" if completed.ok else completed.output
    return bool(agent.lost_conversation and agent.lost_conversation in error_text and not recorder.answered)


def _reply(recorder: Recorder, completed: Completed, config: Config, before: Conversation) -> Reply:
    after = before
    if recorder.conversation not in (None, before.id):
        after = Conversation(before.agent, str(recorder.conversation), place=before.place)
    usage = recorder.usage
    if recorder.totals:
        usage += _growth(before.reported, recorder.totals)
        after = structs.replace(after, reported=recorder.totals)
    end, error = end_reason(before.agent, recorder, completed, config)
    # If the model never answered, the program may not have kept the prompt.
    begun = before.id or (after.id and recorder.answered)
    # opencode logs a failed request without its status, so a limit can look like an outage.
    is_to_wait = end in ("limited", "unavailable")
    return Reply(
        end,
        text=recorder.text,
        error=error,
        conversation=after if begun else None,
        usage=usage,
        model=recorder.model,
        denials=tuple(recorder.denials),
        reads=tuple(recorder.reads),
        retry_after=recorder.retry_after or stated_wait(error) if is_to_wait else None,
        limited_model=recorder.limited_model if end == "limited" else None,
    )


def _growth(before: Usage, now: Usage) -> Usage:
    if now.input_tokens < before.input_tokens or now.output_tokens < before.output_tokens:
        return now  # it began to count anew
    cost = None if now.cost is None else max(now.cost - (before.cost or 0), 0)
    return Usage(now.input_tokens - before.input_tokens, now.output_tokens - before.output_tokens, cost)
