"""Gemini CLI."""

import re
from collections.abc import Mapping
from pathlib import Path

from planproof.agents.agent import Agent, Call, Event, Launch, home, subject
from planproof.agents.recorder import Failure, Recorder
from planproof.model.usage import Usage

# No approval mode is read-only without a terminal: the model can leave plan mode by itself.
_READ_ONLY_POLICY = """\
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 950
"""
# It cuts an attached file short after 2,000 lines, and a line after 2,000 characters.
_READABLE_LINES, _READABLE_LINE = 1900, re.compile(r".{1,1900}")


def launch(call: Call) -> Launch:
    command = ["gemini", "-o", "stream-json", "--skip-trust", "--include-directories", str(call.scratch)]
    if call.read_only:
        policy = call.scratch / "read-only.toml"
        policy.write_text(_READ_ONLY_POLICY)
        command += ["--policy", str(policy)]
    else:
        command += ["--approval-mode", "yolo"]
    return Launch([*command, *call.options(model="-m", resume="--resume")], stdin=_attached(call))


def _attached(call: Call) -> str | None:
    """Send a prompt that has an `@` as attached files. On stdin, each `@word` would be taken for a file."""
    if "@" not in call.prompt:
        return None
    lines = [part for line in call.prompt.split("\n") for part in re.findall(_READABLE_LINE, line) or [""]]
    references: list[str] = []
    for start in range(0, len(lines), _READABLE_LINES):
        file = call.scratch / f"prompt-{len(references) + 1:03}.md"
        file.write_text("\n".join(lines[start : start + _READABLE_LINES]), encoding="utf-8", errors="replace")
        references.append("@" + re.sub(r"[^\w/.-]", r"\\\g<0>", str(file)))
    return f"Your instructions are in the attached text. Follow them.\n{' '.join(references)}\n"


def read(event: Event, recorder: Recorder) -> None:
    match event:
        case {"type": "init"}:
            recorder.conversation, recorder.model = event["session_id"], event.get("model")
        case {"type": "message", "role": "assistant"}:
            recorder.message_part(event["content"])
        case {"type": "tool_use", "tool_name": tool, "parameters": parameters}:
            recorder.tool_call(tool, subject(parameters))
            if tool == "read_file":
                recorder.file_read(parameters["file_path"])
        case {"type": "tool_result"}:
            recorder.tool_output(event.get("output") or "")
            if event.get("error", {}).get("type") in ("policy_violation", "tool_not_registered"):
                recorder.denied(event["error"]["message"], "")
        case {"type": "error"}:
            recorder.warning(event["message"])
        case {"type": "result"}:
            recorder.finished = True
            failed = event["status"] != "success"
            recorder.failure = (
                Failure(event.get("error", {}).get("message", "It failed.")) if failed else None
            )
            stats = event["stats"]
            # The total also holds thinking, which is billed as output.
            recorder.usage = Usage(stats["input_tokens"], stats["total_tokens"] - stats["input_tokens"])
            if models := stats.get("models"):  # at the start it may name only an alias
                recorder.model = max(models, key=lambda name: models[name]["output_tokens"])


def retry_notice(line: str) -> Failure | None:
    notice = re.match(r"Attempt \d+ failed(?: with (?:status )?(\d{3}))?", line)
    return Failure(line, int(notice[1]) if notice[1] else None) if notice else None


def state(environment: Mapping[str, str]) -> list[Path]:
    return [Path(environment.get("GEMINI_CLI_HOME") or home(environment)) / ".gemini"]


AGENT = Agent(
    launch,
    read,
    package="@google/gemini-cli",
    login="Start `gemini` and sign in, or set a valid GEMINI_API_KEY",
    lost_conversation="Error resuming session",
    retry_notice=retry_notice,
    # It exits with the HTTP status, of which one byte is left.
    statuses={41: 401} | {status % 256: status for status in range(400, 512)},
    state=state,
    keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    tiers=("flash-lite", "flash", "pro"),
)
