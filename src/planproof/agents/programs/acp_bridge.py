"""A program that runs one turn with an ACP agent: the prompt on stdin, JSON lines on stdout.

As a process of its own it is timed, confined and ended like any other agent.
"""

import asyncio
import json
import logging
import os
import sys
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema
from acp.client.connection import ClientSideConnection
from acp.connection import StreamDirection, StreamEvent

from planproof.agents.programs.acp import LOST_CONVERSATION

_HARMLESS = ("read", "search", "think")


def _emit(**event: object) -> None:
    sys.stdout.write(json.dumps(event) + "\n")
    sys.stdout.flush()


class _Client:
    def __init__(self, read_only: bool) -> None:
        self._read_only = read_only
        self._prompted = False

    def observe(self, event: StreamEvent) -> None:
        """Emit the updates that follow our prompt. `session_update` cannot tell those from a replay."""
        method = event.message.get("method")
        if event.direction is StreamDirection.OUTGOING:
            self._prompted = self._prompted or method == "session/prompt"
        elif self._prompted and method == "session/update":
            _emit(update=event.message["params"]["update"])

    async def session_update(self, **_: Any) -> None:
        pass

    async def request_permission(
        self, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        allowed = not self._read_only or tool_call.kind in _HARMLESS
        _emit(asked=tool_call.title or tool_call.kind or "use a tool", allowed=allowed)
        # "Always" would be saved in the user's own settings.
        for option in options:
            if option.kind == ("allow_once" if allowed else "reject_once"):
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))


async def _open_session(agent: ClientSideConnection, resume: str | None) -> tuple[str, list[Any]]:
    abilities = (await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)).agent_capabilities
    if resume is None:
        new = await agent.new_session(cwd=str(Path.cwd()), mcp_servers=[])
        return new.session_id, new.config_options or []
    if not (abilities and abilities.load_session):
        raise acp.RequestError(0, LOST_CONVERSATION)
    try:
        old = await agent.load_session(cwd=str(Path.cwd()), session_id=resume, mcp_servers=[])
    except acp.RequestError as error:
        raise acp.RequestError(0, LOST_CONVERSATION) from error
    return resume, (old and old.config_options) or []


async def _turn(agent: ClientSideConnection, prompt: str, model: str | None, resume: str | None) -> None:
    session, options = await _open_session(agent, resume)
    selector = next((option for option in options if option.category == "model"), None)
    if model and selector is None:
        raise acp.RequestError(0, "It offers no choice of model. Name the model in its command instead.")
    if model and selector:
        await agent.set_config_option(config_id=selector.id, session_id=session, value=model)
    _emit(session=session, model=model or (selector and selector.current_value))
    answer = await agent.prompt(
        session_id=session, prompt=[schema.TextContentBlock(type="text", text=prompt)]
    )
    _emit(result=answer.model_dump(mode="json", by_alias=True, exclude_none=True))


async def _bridge(prompt: str, command: str, model: str | None, resume: str | None, read_only: bool) -> None:
    client = _Client(read_only)
    async with acp.spawn_agent_process(
        cast("acp.Client", client),  # it offers no files and no terminal, so it needs no more methods
        *("/bin/sh", "-c", command),
        env=os.environ,
        transport_kwargs={"stderr": None},
        observers=[client.observe],
    ) as (agent, _):
        try:
            await _turn(agent, prompt, model, resume)
        except acp.RequestError as error:
            _emit(error=f"{error} {json.dumps(error.data)}" if error.data else str(error), code=error.code)


if __name__ == "__main__":
    logging.disable()  # the SDK logs a traceback for each line of an agent's banner
    try:
        asyncio.run(_bridge(sys.stdin.buffer.read().decode(), **json.loads(sys.argv[1])))
    except (ConnectionError, ValueError):
        sys.exit("The program does not answer in the Agent Client Protocol. Check --agent-cmd.")
