"""A real agent program, with a throwaway home and a dummy key, that can reach only the scripted model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import msgspec

from planproof.model.config import Config
from planproof.model.steps import Reply
from support.model_server import address
from support.programs import program
from support.shop import PLANPROOF, Ran

KEY = "dummy-key"
MODELS = {
    "claude": "sonnet",
    "codex": "scripted",
    "gemini": "gemini-2.5-flash",
    "opencode": "scripted/m1",
    "pi": "scripted/m1",
}
_PRICES = {"input": 3, "output": 15}


def _claude():
    return {}, {
        "ANTHROPIC_BASE_URL": address("claude"),
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def _codex():
    config = f"""
        model = "scripted"
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        [model_providers.scripted]
        name = "scripted"
        base_url = "{address("codex")}/v1"
        env_key = "CODEX_API_KEY"
        wire_api = "responses"
        request_max_retries = 0
        stream_max_retries = 1
    """
    return {".codex/config.toml": config}, {"CODEX_API_KEY": KEY}


def _gemini():
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    variables = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": address("gemini")}
    return {".gemini/settings.json": json.dumps(settings)}, variables


def _opencode():
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{address('opencode')}/v1", "apiKey": KEY},
        "models": {"m1": {"cost": _PRICES}},
    }
    config = {"autoupdate": False, "share": "disabled", "model": "scripted/m1"}
    files = {".config/opencode/opencode.json": json.dumps(config | {"provider": {"scripted": provider}})}
    return files, {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
    }


def _pi():
    model = {"id": "m1", "cost": _PRICES | {"cacheRead": 0, "cacheWrite": 0}}
    provider = {"baseUrl": f"{address('pi')}/v1", "api": "openai-completions", "apiKey": KEY}
    models = {"providers": {"scripted": provider | {"models": [model]}}}
    return {".pi/agent/models.json": json.dumps(models)}, {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}


_SET_UPS = {"claude": _claude, "codex": _codex, "gemini": _gemini, "opencode": _opencode, "pi": _pi}


class RealAgent:
    """`sealed` is the environment of the fixture by that name. This is the only agent on its PATH."""

    def __init__(self, name, folder, sealed):
        self.name, self.model, self.folder, self.home = name, MODELS[name], folder, Path(sealed["HOME"])
        (folder / "bin").mkdir(parents=True)
        for needed in (name, "node"):
            (folder / "bin" / needed).symlink_to(program(needed))
        files, variables = _SET_UPS[name]()
        for path, text in files.items():
            (self.home / path).parent.mkdir(parents=True, exist_ok=True)
            (self.home / path).write_text(text)
        self.env = sealed | variables | {"PATH": f"{folder / 'bin'}{os.pathsep}{sealed['PATH']}"}

    def _offline(self, command, moves):
        (self.folder / "script.json").write_text(json.dumps(moves))
        unshare = ["unshare", "--net"] + (["--map-root-user"] if os.getuid() else [])
        offline = [sys.executable, str(Path(__file__).with_name("offline.py")), str(self.folder)]
        return [*unshare, *offline, *command]

    def run(self, command, moves, *, cwd, stdin=""):
        options = {"cwd": cwd, "env": self.env, "capture_output": True, "text": True, "timeout": 900}
        return subprocess.run(self._offline(command, moves), input=stdin, **options)

    def start(self, shop, moves, *options):
        """`planproof run`, in the background."""
        command = [PLANPROOF, "run", "plan.md", "--yes", "--model", self.model, *options]
        return subprocess.Popen(
            self._offline(command, moves), cwd=shop.repo, env=self.env, stdin=subprocess.DEVNULL
        )

    def converse(self, choice, worktree, moves, brief="Do the task.", config=Config(), **request):  # noqa: B008
        """The reply, and what the sink was told."""
        request |= {"full_prompt": brief, "worktree": str(worktree), "scratch": str(self.folder / "scratch")}
        order = msgspec.json.encode([choice, config, request]).decode()
        caller = [sys.executable, str(Path(__file__).with_name("one_call.py"))]
        done = self.run(caller, moves, cwd=self.folder, stdin=order)
        assert done.returncode == 0, done.stderr
        reply, logs = msgspec.json.decode(done.stdout, type=tuple[Reply, dict[str, str]])
        print(reply, logs["transcript"], sep="\n")
        return reply, logs

    def carry_out(self, shop, moves, *options):
        """`planproof run`, left to find the agent on PATH."""
        command = [PLANPROOF, "run", "plan.md", "--yes", "--json", "--model", self.model, *options]
        return Ran(self.run(command, moves, cwd=shop.repo))

    @property
    def requests(self):
        """All that the model has been sent, as JSON texts."""
        log = self.folder / "requests.jsonl"
        return log.read_text().splitlines() if log.exists() else []
