"""pi."""

from collections.abc import Mapping
from pathlib import Path

from planproof.agents.agent import PROVIDER_KEYS, Agent, Call, Event, Launch, home, subject, text_of
from planproof.agents.recorder import Failure, Recorder
from planproof.model.usage import Usage

_READ = ("--tools", "read,grep,find,ls", "--no-mcp", "--no-context-files", "--no-skills")


def launch(call: Call) -> Launch:
    command = ["pi", "-p", "--mode", "json", "--no-approve", *(_READ if call.read_only else ())]
    return Launch([*command, *call.options(model="--model", resume="--session")])


def read(event: Event, recorder: Recorder) -> None:
    match event:
        case {"type": "session"}:
            recorder.conversation = event["id"]
        case {"type": "tool_execution_start", "toolName": tool, "args": arguments}:
            recorder.tool_call(tool, subject(arguments))
            if tool == "read":
                recorder.file_read(arguments["path"])
        case {"type": "tool_execution_end"}:
            recorder.tool_output(text_of(event["result"]["content"]))
        case {"type": "message_end", "message": {"role": "assistant"} as message}:
            _read_answer(message, recorder)
        case {"type": "auto_retry_start"}:
            recorder.warning(f"Retrying: {event['errorMessage']}")
        case {"type": "agent_settled"}:
            recorder.finished = True


def _read_answer(message: Event, recorder: Recorder) -> None:
    # It exits 0 whatever happens, so only its last message shows a failure.
    failed = message["stopReason"] in ("error", "aborted")
    recorder.failure = Failure(message.get("errorMessage") or message["stopReason"]) if failed else None
    recorder.message(text_of(message["content"]))
    recorder.model, usage = message["model"], message["usage"]
    inputs = usage["input"] + usage["cacheRead"] + usage["cacheWrite"]
    recorder.usage += Usage(inputs, usage["output"], usage["cost"]["total"])


def state(environment: Mapping[str, str]) -> list[Path]:
    folder = environment.get("PI_CODING_AGENT_DIR") or home(environment) / ".pi" / "agent"
    return [Path(path) for path in (folder, environment.get("PI_CODING_AGENT_SESSION_DIR")) if path]


AGENT = Agent(
    launch,
    read,
    package="@earendil-works/pi-coding-agent",
    login="Start `pi` and use /login, or set your provider's key",
    lost_conversation="No session found",
    state=state,
    keys=PROVIDER_KEYS,
)
