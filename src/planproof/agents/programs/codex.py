"""Codex, which confines its own commands. Its sandbox cannot start inside ours."""

import shutil
from pathlib import Path

from planproof.agents.account import Account, Fault
from planproof.agents.agent import Agent, Call, Event, Launch
from planproof.model.usage import Usage
from planproof.workspace.processes import sandbox


def launch(call: Call) -> Launch:
    command = ["codex", "exec", "--json", "-c", 'approval_policy="never"']
    command += ["-c", "allow_login_shell=false"]  # /etc/profile would take the worktree's tools off PATH
    if call.read_only:
        command += ["-s", "read-only", "-c", "project_doc_max_bytes=0"]
    else:
        command += ["-s", "workspace-write"]
        for folder in (call.scratch, *sandbox.tool_caches(), *call.also_writable):
            command += ["--add-dir", str(folder)] if folder.is_dir() else []
        if any(path.is_relative_to(Path("/tmp").resolve()) for path in sandbox.guarded(call.worktree)):
            command += ["-c", "sandbox_workspace_write.exclude_slash_tmp=true"]
    # The sandbox opens the whole temp folder, and silently runs nothing if CODEX_HOME lies in it.
    temp = call.scratch / "tmp"
    shutil.rmtree(temp, ignore_errors=True)
    temp.mkdir(exist_ok=True)
    return Launch([*command, *call.options(model="-m", resume="resume"), "-"], {"TMPDIR": str(temp)})


def read(event: Event, account: Account) -> None:
    match event:
        case {"type": "thread.started"}:
            account.conversation = event["thread_id"]
        case {"type": "item.started", "item": {"type": "command_execution", "command": command}}:
            account.used("shell", command)
        case {"type": "item.completed", "item": item}:
            _read_item(item, account)
        case {"type": "error", "message": message}:
            account.warned(message)
        case {"type": "turn.failed"}:
            account.over, account.fault = True, Fault(event["error"]["message"])
        case {"type": "turn.completed"}:
            account.over = True
            account.totals = Usage(event["usage"]["input_tokens"], event["usage"]["output_tokens"])


def _read_item(item: Event, account: Account) -> None:
    match item["type"]:
        case "agent_message":
            account.said(item["text"])
        case "command_execution":
            account.got(item["aggregated_output"])
            if item["status"] == "declined":
                account.denied("shell", item["command"])
        case "file_change":
            for change in item["changes"]:
                account.used(change["kind"], change["path"])
        case "error":
            account.note(f"! {item['message']}")


AGENT = Agent(
    launch,
    read,
    package="@openai/codex",
    login="Log in with `codex login`, or set a valid CODEX_API_KEY",
    forgotten="no rollout found",
    own_sandbox=True,
    keys=("CODEX_API_KEY", "OPENAI_API_KEY"),
)
