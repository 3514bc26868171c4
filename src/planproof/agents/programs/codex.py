"""Codex, which confines its own commands. Its sandbox cannot start inside ours."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from planproof.agents.agent import Agent, Call, Event, Launch
from planproof.agents.recorder import Failure, Recorder
from planproof.languages.table import TOOLING
from planproof.model.config import Config
from planproof.model.display import one_line
from planproof.model.errors import PlanproofError
from planproof.model.usage import Usage
from planproof.workspace.processes import sandbox


def launch(call: Call) -> Launch:
    command = ["codex", "exec", "--json", "-c", 'approval_policy="never"']
    command += ["-c", "allow_login_shell=false"]  # /etc/profile would take the worktree's tools off PATH
    command += ["-c", "features.shell_snapshot=false"]  # and so would a snapshot of ~/.bashrc
    command += ["-c", "project_doc_max_bytes=0"] if call.read_only else []
    if call.config.sandbox == "off" and (not call.read_only or _sandbox_failure()):
        command += ["-s", "danger-full-access"]
    elif call.read_only:
        command += ["-s", "read-only"]
    else:
        # With no network it also has no local sockets, which many test runners need.
        command += ["-s", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"]
        for folder in (call.scratch, *sandbox.tool_caches(TOOLING), *call.also_writable):
            command += ["--add-dir", str(folder)] if folder.is_dir() else []
        if any(path.is_relative_to(Path("/tmp").resolve()) for path in sandbox.guarded(call.worktree)):
            command += ["-c", "sandbox_workspace_write.exclude_slash_tmp=true"]
    # The sandbox opens the whole temp folder, and silently runs nothing if CODEX_HOME lies in it.
    temp = call.scratch / "tmp"
    shutil.rmtree(temp, ignore_errors=True)
    temp.mkdir(exist_ok=True)
    return Launch([*command, *call.options(model="-m", resume="resume"), "-"], {"TMPDIR": str(temp)})


def require_sandbox(config: Config) -> None:
    """Raise if its sandbox cannot start, since its commands would all fail with no sign in its result."""
    if config.sandbox != "off" and (failure := _sandbox_failure()):
        raise PlanproofError(
            f"Codex's sandbox cannot start here, so it could neither edit nor run anything: {failure}",
            "Let bubblewrap make user namespaces (on Ubuntu 24.04, with the AppArmor profile "
            'bwrap-userns-restrict), or set sandbox = "off" in planproof.toml.',
        )


@cache
def _sandbox_failure() -> str | None:
    """Return why its sandbox fails. On Linux that is bubblewrap, so it works wherever ours does."""
    if sys.platform != "linux" or not sandbox.unavailable() or not shutil.which("codex"):
        return None
    command = ["codex", "sandbox", "/bin/sh", "-c", ":"]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False
    )
    complaints = [line for line in done.stderr.splitlines() if "bwrap" in line]
    return one_line(complaints[-1]) if done.returncode and complaints else None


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
    own_sandbox=require_sandbox,
    keys=("CODEX_API_KEY", "OPENAI_API_KEY"),
)
