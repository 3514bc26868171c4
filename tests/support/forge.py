"""The real `gh` or `glab`, with a throwaway home and a dummy token. It reaches only the scripted forge."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from support.forge_server import PROJECTS, TOKEN, USER
from support.programs import program
from support.shop import PLANPROOF, Ran

_PROGRAMS = {"github": "gh", "gitlab": "glab"}
_HOSTS = ("github.test", "gitlab.test", "code.test")
_QUIET = {
    "GH_TELEMETRY": "false",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GLAB_SEND_TELEMETRY": "false",
    "GLAB_CHECK_UPDATE": "false",
}


class ScriptedForge:
    """Gives the shop a remote `origin` there. Git reaches it through a stand-in for ssh."""

    def __init__(self, kind, shop, folder, host=None):
        self.kind, self.shop, self.folder, self.host = kind, shop, folder, host or f"{kind}.test"
        (folder / "bin").mkdir(parents=True, exist_ok=True)
        (folder / "bin" / _PROGRAMS[kind]).symlink_to(program(_PROGRAMS[kind]))
        (folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(_HOSTS)}\n")
        names = f"subjectAltName={','.join(f'DNS:{name}' for name in _HOSTS)}"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout forge.key"
        command = ["openssl", *request.split(), "-out", "forge.pem", "-subj", "/CN=forge", "-addext", names]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        state = {"kind": kind, "pulls": [], "threads": [], "checks": [], "requests": [], "limited": None}
        (folder / "forge.json").write_text(json.dumps(state))
        for project in PROJECTS:
            shop.git("clone", "-q", "--bare", ".", str(folder / f"{project}.git"))
        shop.git("remote", "add", "origin", f"git@{self.host}:acme/shop.git")
        shop.git("config", "ssh.variant", "simple")
        shop.git("config", "core.sshCommand", f"""cd {shlex.quote(str(folder))} && sh -c 'eval "$2"' ssh""")
        self.variables = _QUIET | {"SSL_CERT_FILE": str(folder / "forge.pem")}
        self.log_in()

    def log_in(self, token=TOKEN):
        """With no token, log out."""
        config = Path(self.shop.env["HOME"], ".config")
        logins = {
            "gh/hosts.yml": {self.host: {"user": USER, "oauth_token": token}} if token else {},
            "glab-cli/config.yml": {"hosts": {self.host: {"token": token}} if token else {}},
        }
        for name, settings in logins.items():
            (config / name).parent.mkdir(parents=True, exist_ok=True)
            (config / name).write_text(json.dumps(settings))
            (config / name).chmod(0o600)
        (config / "gh/config.yml").write_text('version: "1"\n')

    def environment(self, env):
        return env | self.variables | {"PATH": f"{self.folder / 'bin'}{os.pathsep}{env['PATH']}"}

    @property
    def offline(self):
        """What goes before a command, to run it beside the forge with nothing but loopback."""
        unshare = ["unshare", "--net", "--mount"] + (["--map-root-user"] if os.getuid() else [])
        with_names = ["sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', str(self.folder / "hosts")]
        return [
            *unshare,
            *with_names,
            sys.executable,
            str(Path(__file__).with_name("offline.py")),
            str(self.folder),
        ]

    def cli(self, *args):
        options = {"cwd": self.shop.repo, "env": self.environment(self.shop.env), "timeout": 600}
        command = [*self.offline, PLANPROOF, *args]
        return Ran(subprocess.run(command, input="", capture_output=True, text=True, **options))

    @property
    def state(self):
        return json.loads((self.folder / "forge.json").read_text())

    @contextmanager
    def editing(self):
        yield (state := self.state)
        (self.folder / "forge.json").write_text(json.dumps(state))

    def tip(self, branch="planproof/plan", project="acme/shop"):
        return self.shop.git(
            "-C", str(self.folder / f"{project}.git"), "branch", "-l", "--format=%(objectname)", branch
        )

    def comment(self, path, *texts, author="reviewer", resolved=False):
        with self.editing() as state:
            comments = [[author, text] for text in texts]
            state["threads"].append({"path": path, "resolved": resolved, "comments": comments})

    def check(self, name, log, *, failed=True, elsewhere=False):
        """`elsewhere`: a status from another CI system on GitHub, and a job of a child pipeline on GitLab."""
        with self.editing() as state:
            check = {"name": name, "log": log, "failed": failed, "elsewhere": elsewhere}
            state["checks"].append(check | {"commit": self.tip()})
