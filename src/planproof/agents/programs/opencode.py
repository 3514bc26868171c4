"""opencode."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from planproof.agents.agent import PROVIDER_KEYS, Agent, Call, Event, Launch, home, subject
from planproof.agents.recorder import Failure, Recorder
from planproof.model.errors import PlanproofError
from planproof.model.usage import Usage

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_REVIEWER = "planproof-reviewer"
_FOLDERS = {
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
}


def launch(call: Call) -> Launch:
    command = ["opencode", "run", "--pure", "--format", "json", "--title", "Planproof"]
    command += ["--print-logs", "--log-level", "ERROR", *call.options(model="-m", resume="-s")]
    config = _inherited_config(call.environment)
    config["snapshot"] = False
    # Otherwise a single refused tool call ends the turn.
    config.setdefault("experimental", {})["continue_loop_on_deny"] = True
    permission: dict[str, Any] = {"external_directory": {f"{call.scratch}/*": "allow"}}
    environment = {}
    if call.read_only:
        environment["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
        config = _project_models(call.worktree) | config
        # Its own `plan` agent may run commands. An agent's rules beat those of any config file.
        permission = {"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"} | permission
        config.setdefault("agent", {})[_REVIEWER] = {"mode": "primary", "permission": permission}
        command += ["--agent", _REVIEWER]
    else:
        config.setdefault("agent", {}).setdefault("build", {}).setdefault("permission", permission)
    return Launch(command, environment | {_CONFIG: json.dumps(config)})


def _inherited_config(environment: Mapping[str, str]) -> dict[str, Any]:
    try:
        return dict(json.loads(environment.get(_CONFIG) or "{}"))
    except (ValueError, TypeError) as error:
        raise PlanproofError(f"{_CONFIG} is not a JSON object: {error}", "Mend it, or unset it.") from error


def _project_models(worktree: Path) -> dict[str, Any]:
    """Return the model settings of the project's config, which may set up a local model."""
    try:
        config = json.loads((worktree / "opencode.json").read_bytes())
        return {key: config[key] for key in ("provider", "model") if key in config}
    except (OSError, ValueError, TypeError):
        return {}


def read(event: Event, recorder: Recorder) -> None:
    recorder.conversation = recorder.conversation or event.get("sessionID")
    match event:
        case {"type": "text", "part": {"text": text}}:
            recorder.message(text)
        case {"type": "tool_use", "part": {"tool": tool, "state": call}}:
            recorder.tool_call(tool, subject(call["input"]))
            recorder.tool_output(call.get("output") or call.get("error", ""))
            if re.match(r"The user (rejected permission|has specified a rule)", call.get("error", "")):
                recorder.denied(tool, subject(call["input"]))
            elif tool == "read":
                recorder.file_read(call["input"]["filePath"])
        case {"type": "step_finish", "part": {"tokens": tokens, "cost": cost}}:
            recorder.failure = None
            inputs = tokens["input"] + tokens["cache"]["read"] + tokens["cache"]["write"]
            recorder.usage += Usage(inputs, tokens["output"] + tokens["reasoning"], cost)
        case {"type": "error", "error": error}:
            recorder.failure = _failure(error, str(recorder.stderr))


def _failure(error: Event, log: str) -> Failure:
    details = error.get("data", {})
    # A mistake in its set-up is called an "unexpected server error", with a reference to the log.
    logged = "ref" in details and re.search(rf' ref={re.escape(details["ref"])} error="(.*?)" cause=', log)
    message = logged[1] if logged else details.get("message") or error["name"]
    return Failure(message, details.get("statusCode"), error["name"])


def retry_notice(line: str) -> Failure | None:
    notice = re.match(r'timestamp=.* message="stream error" .* small=false .*error\.error="(.*)"', line)
    return Failure(notice[1]) if notice else None


def state(environment: Mapping[str, str]) -> list[Path]:
    roots = (environment.get(name) or home(environment) / folder for name, folder in _FOLDERS.items())
    return [Path(root, "opencode") for root in roots]


AGENT = Agent(
    launch,
    read,
    package="opencode-ai",
    login="Log in with `opencode auth login`, or set your provider's key",
    lost_conversation="Session not found",
    retry_notice=retry_notice,
    state=state,
    keys=(*PROVIDER_KEYS, "OPENCODE_API_KEY"),
)
