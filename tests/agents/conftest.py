import json
import os
import shlex

import pytest
from support.one_call import call

from planproof.model.config import AgentChoice, Config


@pytest.fixture
def ask(tmp_path):
    """Calls a shell command as the agent, or whatever is on PATH under an agent's name."""
    (tmp_path / "worktree").mkdir()

    def ask(command=None, *, name="command", model=None, config=None, full_prompt="Do it.", **request):
        request = {"worktree": tmp_path / "worktree", "scratch": tmp_path / "scratch"} | request
        settings = Config(**{"sandbox": "off"} | (config or {}))
        return call(AgentChoice(name, command, model), settings, full_prompt=full_prompt, **request)

    return ask


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a program on PATH that prints events, and then runs a shell command."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def install(name, *events, then=""):
        lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
        printing = "".join(f"printf '%s\\n' {shlex.quote(line)}\n" for line in lines)
        (folder / name).write_text(f"#!/bin/sh\n{printing}{then}\n")
        (folder / name).chmod(0o755)

    return install
