"""pi."""

from collections.abc import Mapping
from pathlib import Path

from planproof.agents.account import Account, Fault
from planproof.agents.agent import PROVIDER_KEYS, Agent, Call, Event, Launch, home, subject, text_of
from planproof.model.usage import Usage

_READ = ("--tools", "read,grep,find,ls", "--no-mcp", "--no-context-files", "--no-skills")


def launch(call: Call) -> Launch:
    command = ["pi", "-p", "--mode", "json", "--no-approve", *(_READ if call.read_only else ())]
    return Launch([*command, *call.options(model="--model", resume="--session")])


def read(event: Event, account: Account) -> None:
    match event:
        case {"type": "session"}:
            account.conversation = event["id"]
        case {"type": "tool_execution_start", "toolName": tool, "args": arguments}:
            account.used(tool, subject(arguments))
            if tool == "read":
                account.read(arguments["path"])
        case {"type": "tool_execution_end"}:
            account.got(text_of(event["result"]["content"]))
        case {"type": "message_end", "message": {"role": "assistant"} as message}:
            _read_answer(message, account)
        case {"type": "auto_retry_start"}:
            account.warned(f"Retrying: {event['errorMessage']}")
        case {"type": "agent_settled"}:
            account.over = True


def _read_answer(message: Event, account: Account) -> None:
    # It exits 0 whatever happens, so its last message is all that tells.
    failed = message["stopReason"] in ("error", "aborted")
    account.fault = Fault(message.get("errorMessage") or message["stopReason"]) if failed else None
    account.said(text_of(message["content"]))
    account.model, usage = message["model"], message["usage"]
    inputs = usage["input"] + usage["cacheRead"] + usage["cacheWrite"]
    account.usage += Usage(inputs, usage["output"], usage["cost"]["total"])


def state(environment: Mapping[str, str]) -> list[Path]:
    folder = environment.get("PI_CODING_AGENT_DIR") or home(environment) / ".pi" / "agent"
    return [Path(path) for path in (folder, environment.get("PI_CODING_AGENT_SESSION_DIR")) if path]


AGENT = Agent(
    launch,
    read,
    package="@earendil-works/pi-coding-agent",
    login="Start `pi` and use /login, or set your provider's key",
    forgotten="No session found",
    state=state,
    keys=PROVIDER_KEYS,
)
