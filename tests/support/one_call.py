"""Makes one call to an agent: in this process, or as a program that takes its order on stdin."""

import os
import sys
from pathlib import Path

import msgspec

from planproof.agents.call import Request, converse
from planproof.model.config import AgentChoice, Config
from planproof.model.usage import Conversation
from planproof.workspace.processes.processes import Processes


class Logs(dict):
    def __init__(self):
        super().__init__(activity="", prompt="", transcript="")

    def activity(self, text):
        self["activity"] += f"{text}\n"

    def record(self, log, text):
        self[log] += text


def call(choice, config, *, worktree, scratch, sink=None, follow_up=None, **request):
    request = Request(
        worktree=Path(worktree), scratch=Path(scratch), follow_up=follow_up, environment=os.environ, **request
    )
    sink = Logs() if sink is None else sink
    return converse(choice, request, config, Processes("test", request.scratch / "ledger"), sink), sink


if __name__ == "__main__":
    choice, config, request = msgspec.json.decode(sys.stdin.read(), type=tuple[AgentChoice, Config, dict])
    request["conversation"] = msgspec.convert(request.get("conversation"), Conversation | None)
    reply, logs = call(choice, config, **request)
    sys.stdout.buffer.write(msgspec.json.encode([reply, dict(logs)]))
