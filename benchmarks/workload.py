"""A generated project and plan, carried out by Planproof or by a plain loop."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

PYTEST = f"{shlex.quote(sys.executable)} -m pytest -q"

_SETTINGS = "checks = []\nsetup = []\ntest_jobs = 2\n"
_AGENT = """
cat > /dev/null
if [ "$PLANPROOF_PHASE" = review ]; then
    {reviewer}
    echo '{{"verdict": "approve", "findings": []}}'; exit
fi
n=${{PLANPROOF_TASK#T}}
{work}
"""
_MODULE = """
printf 'def times(x):\\n    return x * %s\\n' $((n + 1)) > shop/m$n.py
printf 'from shop.m%s import times\\n\\n\\ndef test_times():\\n    assert times(3) == %s\\n' \\
    $n $((3 * n + 3)) > tests/test_m$n.py
"""
_NODE_MODULE = """
echo "exports.times = (x) => x * $((n + 1));" > p$((n % 10))/m$n.js
cat > p$((n % 10))/m$n.test.js <<END
const assert = require("node:assert");
const test = require("node:test");
const { times } = require("./m$n.js");

test("times", () => assert.equal(times(3), $((3 * n + 3))));
END
"""
_SLOW_NODE_TEST = 'require("node:test")("waits", () => require("node:timers/promises").setTimeout(2000));\n'
_TEST = """import os
import time

from shop.cart import count


def test_count():
    {extra}
    assert count("ab") == 2
"""


@dataclass(frozen=True)
class Workload:
    """Each task adds a module and its test."""

    tasks: int
    agent: str = ""
    """What else the agent does, in shell."""
    test: str = "pass"
    """What else the project's own test does, in Python."""
    files: int = 0
    """Further files in the repository."""
    reviewer: str = ""
    """What the reviewer does before it approves, in shell."""
    chain: bool = False
    """Whether each task depends on the one before it."""
    suite = PYTEST

    def checkout(self):
        tasks = (
            f"## Task T{n}: Add m{n}\n- Files: {self._scope(n)}\n- Tests: required\n"
            f"- Depends on: {f'T{n - 1}' if self.chain and n > 1 else 'none'}\n\n"
            for n in range(1, self.tasks + 1)
        )
        files = self._project() | {"plan.md": "# Plan: Modules\n\n" + "".join(tasks)}
        return Checkout(files, _AGENT.format(reviewer=self.reviewer, work=self._work() + self.agent))

    def _scope(self, n):
        return f"`shop/m{n}.py`, `tests/test_m{n}.py`"

    def _work(self):
        return _MODULE

    def _project(self):
        return {
            "planproof.toml": f"test = {json.dumps(PYTEST)}\n{_SETTINGS}",
            "pytest.ini": "[pytest]\ntestpaths = tests\naddopts = -s\n",
            "shop/__init__.py": "",
            "shop/cart.py": "def count(items):\n    return len(items)\n",
            "tests/test_cart.py": _TEST.format(extra=self.test),
        } | {f"more/part{n // 100}/file{n}.py": f"NUMBER = {n}\n" for n in range(self.files)}

    def plain_loop(self):
        """The seconds it takes to run the agent, run the suite once and commit, for each task."""
        with self.checkout() as project:
            began = time.monotonic()
            for n in range(1, self.tasks + 1):
                project.call(f"PLANPROOF_TASK=T{n} {project.agent}")
                project.call(self.suite)
                project.call(f"git add -A && git commit -qm 'Add m{n}'")
            return time.monotonic() - began

    def planproof(self, *flags):
        with self.checkout() as project:
            report, stopwatch = project.folder / "report.json", Path(__file__).with_name("stopwatch.py")
            command = [sys.executable, "-P", str(stopwatch), str(report), "run", "plan.md", "--yes", "--json"]
            began = time.monotonic()
            output = project.call(shlex.join([*command, "--agent-cmd", project.agent, *flags]))
            seconds = time.monotonic() - began
            for task in json.loads(output)["tasks"]:
                passed = {gate["name"] for gate in task["gates"] if gate["result"] == "pass"}
                if task["attempts"] != 1 or not passed >= {
                    "scope",
                    "suite",
                    "new tests",
                    "strength",
                    "review",
                }:
                    raise SystemExit(f"This is not the run that was to be measured: {task}")
            return Measured(seconds, **json.loads(report.read_text()))


class FixedSize(Workload):
    """The project has ten modules with a test each. Each task rewrites one, so only the plan grows."""

    def _scope(self, n):
        return super()._scope(n % 10)

    def _work(self):
        return _MODULE.replace("m$n", "m$((n % 10))").replace("    $n ", "    $((n % 10)) ")

    def _project(self):
        # As a task leaves them, so that the first ten tasks meet the same gates as the rest.
        test = "from shop.m{} import times\n\n\ndef test_times():\n    assert times(3) == 3000\n"
        modules = {f"shop/m{n}.py": "def times(x):\n    return x * 1000\n" for n in range(10)}
        return super()._project() | modules | {f"tests/test_m{n}.py": test.format(n) for n in range(10)}


class Packages(Workload):
    """An npm workspace of ten packages with a suite of 2 s each. Each odd one depends on an even one."""

    suite = "npm test --workspaces"

    def _scope(self, n):
        return f"`p{n % 10}/m{n}.js`, `p{n % 10}/m{n}.test.js`"

    def _work(self):
        return _NODE_MODULE

    def _project(self):
        root = {"private": True, "workspaces": ["p*"], "scripts": {"test": self.suite}}
        files = {"package.json": json.dumps(root), "planproof.toml": f'suite = "affected"\n{_SETTINGS}'}
        for n in range(10):
            needs = {f"p{n - 1}": "*"} if n % 2 else {}
            manifest = {"name": f"p{n}", "scripts": {"test": "node --test"}, "dependencies": needs}
            files |= {f"p{n}/package.json": json.dumps(manifest), f"p{n}/slow.test.js": _SLOW_NODE_TEST}
        return files


@dataclass(frozen=True)
class Measured:
    """The figures per task are for the time from the first landing to the last."""

    seconds: float
    children: list
    events: list
    megabytes: float

    @property
    def _landings(self):
        return [event for event in self.events if event["name"] == "Landed"]

    def _per_task(self, total):
        return total / (len(self._landings) - 1)

    def _spans(self, *, git):
        first, *_, last = (landing["at"] for landing in self._landings)
        spans = (span for span in self.children if bool(span["git"]) == git and span["ended"])
        return [span for span in spans if first <= span["began"] < last]

    @property
    def own(self):
        """Seconds in which neither an agent nor a test was running."""
        first, *_, last = (landing["at"] for landing in self._landings)
        theirs, covered = 0, first
        for span in sorted(self._spans(git=False), key=lambda span: span["began"]):
            theirs += max(min(span["ended"], last) - max(span["began"], covered), 0)
            covered = max(covered, span["ended"])
        return self._per_task(last - first - theirs)

    @property
    def cpu(self):
        """Seconds of the runner's own process, whether or not something else ran meanwhile."""
        return self._per_task(self._landings[-1]["cpu"] - self._landings[0]["cpu"])

    @property
    def git(self):
        """For each git command, how often it was started and the seconds that took."""
        calls, seconds = Counter(), Counter()
        for span in self._spans(git=True):
            calls[span["git"]] += 1
            seconds[span["git"]] += span["ended"] - span["began"]
        return {name: (self._per_task(calls[name]), self._per_task(s)) for name, s in seconds.most_common()}


def environment(home):
    """Built from nothing: no agent's key, no git config, and bytecode is cached as it is for users."""
    (home / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.invalid\n")
    programs = (Path(found).parent for found in map(shutil.which, ("git", "npm")) if found)
    folders = (Path(sys.executable).parent, *programs, os.defpath)
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join(map(str, folders)),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "npm_config_update_notifier": "false",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }


class Checkout:
    """A repository with these files, beside an agent in shell whose argument is the folder of both."""

    def __init__(self, files, agent):
        self.folder = Path(tempfile.mkdtemp(prefix="planproof-benchmark-"))
        self.root, self.env = self.folder / "shop", environment(self.folder)
        self.agent = shlex.join(["sh", str(self.folder / "agent.sh"), str(self.folder)])
        self.write(files | {".gitignore": "__pycache__/\nnode_modules/\n", "../agent.sh": agent})
        self.call("git init -q -b main && git add -A && git -c gc.auto=0 commit -qm Start && git gc -q")

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.folder)

    def call(self, command):
        options = {"cwd": self.root, "env": self.env, "input": "", "capture_output": True, "text": True}
        done = subprocess.run(command, shell=True, **options)
        if done.returncode:
            raise SystemExit(f"`{command}` failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout
