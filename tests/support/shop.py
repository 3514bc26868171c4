"""A small Python project under git, and ways to run Planproof on it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q"
CONFIG = f"test = {json.dumps(PYTEST)}\nchecks = []\nsetup = []\nmutants = 0\n"
NO_SUITE = 'test = "true"\nchecks = []\nsetup = []\nmutants = 0\n'
"""Much quicker, for tests that are not about the suite."""
PLANPROOF = str(Path(sys.executable).with_name("planproof"))
UNATTENDED = ("--yes", "--review", "none")

CART = "def count(items):\n    return len(items)\n"
TEST_CART = (
    "from shop.cart import count\n\n\n"
    "def test_two():\n    assert count(['a', 'b']) == 2\n\n\n"
    "def test_none():\n    assert count([]) == 0\n"
)
TAX = "def taxed(amount, rate):\n    return amount + amount * rate // 100\n"
WRONG_TAX = "def taxed(amount, rate):\n    return amount\n"
TEST_TAX = "from shop.tax import taxed\n\n\ndef test_taxed():\n    assert taxed(250, 20) == 300\n"
GOOD = {"shop/tax.py": TAX, "tests/test_tax.py": TEST_TAX}
WRONG = GOOD | {"shop/tax.py": WRONG_TAX}

_AGENTS = ("claude", "codex", "gemini", "opencode", "pi")
_PATH = [
    folder
    for folder in (str(Path(sys.executable).parent), "/usr/bin", "/bin", "/usr/sbin", "/sbin")
    if not any(shutil.which(agent, path=folder) for agent in _AGENTS)
]
_GIT = shutil.which("git")


def sealed_environment(root):
    """Built from nothing, with a PATH on which auto-detection finds no agent."""
    home, tools = root / "home", root / "bin"
    home.mkdir()
    tools.mkdir()
    (tools / "git").symlink_to(_GIT)
    if "/usr/bin" not in _PATH:  # an agent is installed there, so take all else by name
        for entry in Path("/usr/bin").iterdir():
            if entry.name not in (*_AGENTS, "git"):
                (tools / entry.name).symlink_to(entry)
    identity = "[user]\nname = Tester\nemail = tester@example.invalid\n"
    (home / ".gitconfig").write_text(f"{identity}[init]\ndefaultBranch = main\n")
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join([*_PATH[:1], str(tools), *_PATH[1:]]),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }


def module(n):
    """The files of an honest task that touches nothing shared."""
    test = f"from shop.m{n} import times\n\n\ndef test_times_{n}():\n    assert times(3) == {3 * (n + 1)}\n"
    return {f"shop/m{n}.py": f"def times(x):\n    return x * {n + 1}\n", f"tests/test_m{n}.py": test}


def task(id, *fields, text="", title=None):
    lines = [f"## Task {id}: {title or f'Build {id}'}", *(f"- {field}" for field in fields), "", text, ""]
    return "\n".join(lines) + "\n"


def verdict(word, text="The rate is applied twice."):
    findings = [] if word == "approve" else [{"file": "shop/tax.py", "line": 2, "text": text}]
    return {"say": json.dumps({"verdict": word, "findings": findings})}


def alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


class Ran:
    def __init__(self, done):
        self.code, self.out, self.err = done.returncode, done.stdout, done.stderr
        self.text = self.out + self.err
        assert "Traceback (most recent call last)" not in self.err, self.err

    def __repr__(self):
        return f"<exit {self.code}\n{self.out[-2500:]}\n{self.err[-2500:]}>"

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def statuses(self):
        return [entry["status"] for entry in self.json["tasks"]]

    def gate(self, name, task=0):
        return next(gate for gate in self.json["tasks"][task]["gates"] if gate["name"] == name)


class Shop:
    def __init__(self, root, env):
        self.root, self.repo, self.env = root, root / "the shop", dict(env)
        self.repo.mkdir()
        self.git("init", "-q")
        self.script({})
        files = {"shop/__init__.py": "", "shop/cart.py": CART, "tests/test_cart.py": TEST_CART}
        self.commit(files | {"README.md": "# Shop\n", ".gitignore": "local/\n", "planproof.toml": CONFIG})

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.repo, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """None removes a file."""
        for name, content in files.items():
            path = self.repo / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.repo / name).read_text()

    def commit(self, files, message="Prepare"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", message, "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def plan(self, *tasks, config=None):
        settings = {"planproof.toml": config} if config else {}
        self.commit({"plan.md": "# Plan: Shop\n\n" + "".join(tasks)} | settings)

    def script(self, turns):
        """`TASK:phase` or `TASK:review:lens` to a list of turns, one an attempt, of which the last repeats.

        A turn may `write` files, run `sh` and `say` something.
        """
        (self.root / "script.json").write_text(json.dumps(turns))

    def calls(self, phase=None):
        log = self.root / "calls.jsonl"
        calls = map(json.loads, log.read_text().split("\n")[:-1]) if log.exists() else ()
        return [call for call in calls if phase in (None, call["phase"])]

    @property
    def agent(self):
        return shlex.join(
            [sys.executable, "-S", str(Path(__file__).with_name("stand_in.py")), str(self.root)]
        )

    def cli(self, *args, stdin=""):
        options = {"cwd": self.repo, "env": self.env, "capture_output": True, "text": True, "timeout": 300}
        return Ran(subprocess.run([PLANPROOF, *args], input=stdin, **options))

    def run(self, *args, plan="plan.md"):
        return self.cli("run", plan, "--json", "--agent-cmd", self.agent, *args)

    def start(self, *args, plan="plan.md"):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        command = [PLANPROOF, "run", plan, "--agent-cmd", self.agent, *args]
        return subprocess.Popen(command, cwd=self.repo, env=self.env, **quiet)

    def landed(self, branch="planproof/plan", base="main"):
        """The subjects of the commits on the branch, oldest first."""
        if not self.git("branch", "--list", branch):
            return []
        return self.git("log", "--reverse", "--format=%s", f"{base}..{branch}").splitlines()


def note(name, text="done\n"):
    """A turn that makes a change which needs no test."""
    return {"write": {f"notes/{name}.txt": text}}
