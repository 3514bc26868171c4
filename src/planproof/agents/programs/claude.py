"""Claude Code."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from planproof.agents.agent import Agent, Call, Event, Launch, home, subject, text_of
from planproof.agents.recorder import Failure, Recorder
from planproof.model.usage import Usage

# Skipping permissions altogether is refused to root, and would let the file tools leave the worktree.
_WRITE = (
    *("--permission-mode", "acceptEdits"),
    *("--tools", "Bash,Read,Edit,Write,Glob,Grep", "--allowedTools", "Bash"),
)
_READ = ("--permission-mode", "dontAsk", "--tools", "Read,Glob,Grep", "--setting-sources", "user")
_LOGIN_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "env")


def launch(call: Call) -> Launch:
    command = [
        *("claude", "-p", "--output-format", "stream-json", "--verbose", "--strict-mcp-config"),
        *((*_READ, *_reviewer_options(call)) if call.read_only else _WRITE),
        *("--add-dir", str(call.scratch)),
        *call.options(model="--model", resume="--resume"),
    ]
    milliseconds = str(int(call.config.agent_timeout * 1000))
    environment = {
        # It would move a long command to the background and print a result, as if its turn were over.
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "BASH_DEFAULT_TIMEOUT_MS": call.environment.get("BASH_DEFAULT_TIMEOUT_MS", milliseconds),
        "BASH_MAX_TIMEOUT_MS": call.environment.get("BASH_MAX_TIMEOUT_MS", milliseconds),
        "CLAUDE_CODE_MAX_RETRIES": call.environment.get("CLAUDE_CODE_MAX_RETRIES", "2"),
        # All worktrees share one memory, through which a task could influence its reviewer.
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    }
    return Launch(command, environment)


def _reviewer_options(call: Call) -> list[str]:
    """Give a reviewer the project's login and instructions, but not its hooks and permissions."""
    login: dict[str, object] = {}
    for name in ("settings.json", "settings.local.json"):
        with suppress(OSError, ValueError, AttributeError):
            settings = json.loads((call.worktree / ".claude" / name).read_bytes())
            login |= {key: value for key, value in settings.items() if key in _LOGIN_SETTINGS}
    file = call.scratch / "settings.json"
    file.write_text(json.dumps(login))
    instructions = call.worktree / "CLAUDE.md"
    appended = ["--append-system-prompt-file", str(instructions)] if instructions.is_file() else []
    return ["--settings", str(file), *appended]


def read(event: Event, recorder: Recorder) -> None:
    match event:
        case {"type": "system", "subtype": "init"}:
            recorder.conversation, recorder.model = event["session_id"], event.get("model")
        case {"type": "system", "subtype": "api_retry"}:
            recorder.retrying(Failure(str(event.get("error")), event.get("error_status")))
        case {
            "type": "rate_limit_event",
            "rate_limit_info": {"overageStatus": "allowed" | "allowed_warning"},
        }:
            recorder.retry_after = None
        case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": int(at)}}:
            recorder.retry_after = max(at - time.time(), 0)
            kind = str(event["rate_limit_info"].get("rateLimitType"))
            recorder.limited_model = next((tier for tier in AGENT.tiers if kind.endswith(tier)), None)
        case {"type": "assistant", "error": str(kind)}:
            recorder.failure = Failure(text_of(event["message"]["content"]), kind=kind)
        case {"type": "assistant", "message": message}:
            _read_answer(message, recorder)
        case {"type": "user", "message": {"content": [*blocks]}}:
            for block in blocks:
                recorder.tool_output(text_of(block.get("content")))
        case {"type": "result"}:
            _read_result(event, recorder)


def _read_answer(message: Event, recorder: Recorder) -> None:
    # On extra usage, it reports the plan's limit as reached and is answered all the same.
    recorder.failure = recorder.retry_after = None
    for block in message["content"]:
        if block["type"] == "text":
            recorder.message(block["text"])
        elif block["type"] == "tool_use":
            recorder.tool_call(block["name"], subject(block["input"]))
            if block["name"] == "Read":
                recorder.file_read(block["input"]["file_path"])
    # For a call that is ended before its result. Each block of a message repeats the message's usage.
    if message["id"] != recorder.last_counted_message:
        recorder.last_counted_message, usage = message["id"], message["usage"]
        kinds = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        recorder.usage += Usage(sum(usage.get(kind) or 0 for kind in kinds), usage["output_tokens"])


def _read_result(event: Event, recorder: Recorder) -> None:
    recorder.finished = True
    if event.get("is_error"):  # the subtype says "success" even then
        message = "\n".join(event.get("errors") or ()) or event.get("result") or event["subtype"]
        kind = recorder.failure.kind if recorder.failure else ""
        recorder.failure = Failure(message, event.get("api_error_status"), kind)
    else:
        recorder.failure = None
    for denial in event.get("permission_denials", ()):
        recorder.denied(denial["tool_name"], subject(denial["tool_input"]))
    if models := event["modelUsage"].values():
        kinds = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
        inputs = sum(model.get(kind, 0) for model in models for kind in kinds)
        recorder.totals = Usage(
            inputs, sum(model["outputTokens"] for model in models), event["total_cost_usd"]
        )
        recorder.usage = Usage()


def state(environment: Mapping[str, str]) -> list[Path]:
    if folder := environment.get("CLAUDE_CONFIG_DIR"):
        return [Path(folder)]
    return [home(environment) / ".claude", home(environment) / ".claude.json"]


AGENT = Agent(
    launch,
    read,
    package="@anthropic-ai/claude-code",
    login="Log in with `claude auth login`, or set a valid ANTHROPIC_API_KEY",
    lost_conversation="No conversation found",
    state=state,
    keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    tiers=("haiku", "sonnet", "opus"),
)
