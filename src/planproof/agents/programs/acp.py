"""Any agent that speaks the Agent Client Protocol, by way of `acp_bridge`."""

import json
import sys

from planproof.agents.account import Account, Fault
from planproof.agents.agent import Agent, Call, Event, Launch, text_of
from planproof.model.usage import Usage

FORGOTTEN = "The agent cannot continue that session."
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


def read(event: Event, account: Account) -> None:
    match event:
        case {"session": session}:
            account.conversation, account.model = session, event["model"]
        case {"update": update}:
            _read_update(update, account)
        case {"asked": title, "allowed": allowed}:
            account.used("asks to:", title)
            if not allowed:
                account.denied(title, "")
        case {"result": result}:
            account.over = True
            if result["stopReason"] != "end_turn":
                account.fault = Fault(f"It stopped early ({result['stopReason']}).")
            account.usage = _usage(result)
        case {"error": message, "code": code}:
            status = 401 if code == _AUTHENTICATION_REQUIRED else code if code in range(400, 600) else None
            account.over, account.fault = True, Fault(message, status)


def _read_update(update: Event, account: Account) -> None:
    match update:
        case {"sessionUpdate": "agent_message_chunk"}:
            account.saying(text_of([update["content"]]))
        case {"sessionUpdate": "tool_call" | "tool_call_update"}:
            if update["sessionUpdate"] == "tool_call":
                account.used(update.get("kind", "tool"), update["title"])
            account.got(
                text_of([part["content"] for part in update.get("content") or () if "content" in part])
            )
            for location in update.get("locations") or () if update.get("kind") == "read" else ():
                account.read(location["path"])
        case {"sessionUpdate": "usage_update", "cost": {"currency": "USD", "amount": amount}}:
            account.totals = Usage(cost=amount)


def _usage(result: Event) -> Usage:
    match result:
        case {"usage": {"totalTokens": total, "outputTokens": output}}:
            return Usage(total - output, output)
        case {"_meta": {"quota": {"token_count": counts}}}:  # Gemini CLI's own
            return Usage(counts["input_tokens"], counts["output_tokens"])
    return Usage()


AGENT = Agent(launch, read, login="Log in with the agent's own program", forgotten=FORGOTTEN)
