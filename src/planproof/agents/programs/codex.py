"""Codex, which confines its own commands. Its sandbox cannot start inside ours."""

import shutil
from pathlib import Path

from planproof.agents.agent import Agent, Call, Event, Launch
from planproof.agents.recorder import Failure, Recorder
from planproof.languages.table import TOOLING
from planproof.model.usage import Usage
from planproof.workspace.processes import sandbox


def launch(call: Call) -> Launch:
    command = ["codex", "exec", "--json", "-c", 'approval_policy="never"']
    command += ["-c", "allow_login_shell=false"]  # /etc/profile would take the worktree's tools off PATH
    if call.read_only:
        command += ["-s", "read-only", "-c", "project_doc_max_bytes=0"]
    else:
        command += ["-s", "workspace-write"]
        for folder in (call.scratch, *sandbox.tool_caches(TOOLING), *call.also_writable):
            command += ["--add-dir", str(folder)] if folder.is_dir() else []
        if any(path.is_relative_to(Path("/tmp").resolve()) for path in sandbox.guarded(call.worktree)):
            command += ["-c", "sandbox_workspace_write.exclude_slash_tmp=true"]
    # The sandbox opens the whole temp folder, and silently runs nothing if CODEX_HOME lies in it.
    temp = call.scratch / "tmp"
    shutil.rmtree(temp, ignore_errors=True)
    temp.mkdir(exist_ok=True)
    return Launch([*command, *call.options(model="-m", resume="resume"), "-"], {"TMPDIR": str(temp)})


def read(event: Event, recorder: Recorder) -> None:
    match event:
        case {"type": "thread.started"}:
            recorder.conversation = event["thread_id"]
        case {"type": "item.started", "item": {"type": "command_execution", "command": command}}:
            recorder.tool_call("shell", command)
        case {"type": "item.completed", "item": item}:
            _read_item(item, recorder)
        case {"type": "error", "message": message}:
            recorder.warning(message)
        case {"type": "turn.failed"}:
            recorder.finished, recorder.failure = True, Failure(event["error"]["message"])
        case {"type": "turn.completed"}:
            recorder.finished = True
            recorder.totals = Usage(event["usage"]["input_tokens"], event["usage"]["output_tokens"])


def _read_item(item: Event, recorder: Recorder) -> None:
    match item["type"]:
        case "agent_message":
            recorder.message(item["text"])
        case "command_execution":
            recorder.tool_output(item["aggregated_output"])
            if item["status"] == "declined":
                recorder.denied("shell", item["command"])
        case "file_change":
            for change in item["changes"]:
                recorder.tool_call(change["kind"], change["path"])
        case "error":
            recorder.transcribe(f"! {item['message']}")


AGENT = Agent(
    launch,
    read,
    package="@openai/codex",
    login="Log in with `codex login`, or set a valid CODEX_API_KEY",
    lost_conversation="no rollout found",
    own_sandbox=True,
    keys=("CODEX_API_KEY", "OPENAI_API_KEY"),
)
