"""Any agent that speaks the Agent Client Protocol, by way of `acp_bridge`."""

import json
import sys

from planproof.agents.agent import Agent, Call, Event, Launch, text_of
from planproof.agents.recorder import Failure, Recorder
from planproof.model.usage import Usage

LOST_CONVERSATION = "The agent cannot continue that session."
_AUTHENTICATION_REQUIRED = -32000


def launch(call: Call) -> Launch:
    options = {
        "command": call.choice.command,
        "model": call.choice.model,
        "resume": call.resume,
        "read_only": call.read_only,
    }
    # -E and -P keep the worktree's modules out of the bridge.
    return Launch(
        [sys.executable, "-E", "-P", "-m", "planproof.agents.programs.acp_bridge", json.dumps(options)]
    )


def read(event: Event, recorder: Recorder) -> None:
    match event:
        case {"session": session}:
            recorder.conversation, recorder.model = session, event["model"]
        case {"update": update}:
            _read_update(update, recorder)
        case {"asked": title, "allowed": allowed}:
            recorder.tool_call("asks to:", title)
            if not allowed:
                recorder.denied(title, "")
        case {"result": result}:
            recorder.finished = True
            if result["stopReason"] != "end_turn":
                recorder.failure = Failure(f"It stopped early ({result['stopReason']}).")
            recorder.usage = _usage(result)
        case {"error": message, "code": code}:
            status = 401 if code == _AUTHENTICATION_REQUIRED else code if code in range(400, 600) else None
            recorder.finished, recorder.failure = True, Failure(message, status)


def _read_update(update: Event, recorder: Recorder) -> None:
    match update:
        case {"sessionUpdate": "agent_message_chunk"}:
            recorder.message_part(text_of([update["content"]]))
        case {"sessionUpdate": "tool_call" | "tool_call_update"}:
            if update["sessionUpdate"] == "tool_call":
                recorder.tool_call(update.get("kind", "tool"), update["title"])
            recorder.tool_output(
                text_of([part["content"] for part in update.get("content") or () if "content" in part])
            )
            for location in update.get("locations") or () if update.get("kind") == "read" else ():
                recorder.file_read(location["path"])
        case {"sessionUpdate": "usage_update", "cost": {"currency": "USD", "amount": amount}}:
            recorder.totals = Usage(cost=amount)


def _usage(result: Event) -> Usage:
    match result:
        case {"usage": {"totalTokens": total, "outputTokens": output}}:
            return Usage(total - output, output)
        case {"_meta": {"quota": {"token_count": counts}}}:  # Gemini CLI's own
            return Usage(counts["input_tokens"], counts["output_tokens"])
    return Usage()


AGENT = Agent(launch, read, login="Log in with the agent's own program", lost_conversation=LOST_CONVERSATION)
