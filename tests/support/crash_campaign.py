"""Strikes a run with a fault, runs the same command again, and checks what is left."""

import fcntl
import json
import random
import re
import shutil
import subprocess
import sys
import traceback
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from support.crash_scenarios import AGENT, SCENARIOS, SUITE
from support.shop import Shop

_MOMENTS = {
    "kill": (
        r"\w+ (journal|receipt|keep|run|git (merge|switch|update-ref))",
        "amid",
        "after replace (?!receipt)",
    ),
    "stop": ("amid (git|run)",),
    "random": ("after journal",),
    "refuse": ("before journal", "amid write"),
    "fill": ("before (journal|git|keep)", "amid run"),
    "worktrees": ("before (git|run)", "after run"),
    "cache": ("after (journal|run)",),
    "journal": ("before journal", "after run"),
}
"""Where each fault is struck. A file is written as a draft, so `amid write` is before it is in place."""
_SPARE_POINTS = 5


class Campaign:
    """One scenario. The repository and its worktrees are under `disk`, and what we observe is not."""

    scenarios = SCENARIOS
    launcher = ()
    """What goes before the saboteur's command."""

    def __init__(self, name, folder, env, disk=None):
        self.scenario, self.folder, self.notes = self.scenarios[name], folder, folder / "notes"
        self.disk = (disk or folder) / "trial"
        self.disk.mkdir()
        self.stale_locks = 0
        """How many trials of the fault `stop` have left a lock of git's behind."""
        self.cache = self.disk / "cache"
        self.env = env | {"XDG_CACHE_HOME": str(self.cache), "TRIAL": str(self.notes)}
        self.shop = Shop(self.disk, self.env)
        self.shop.commit({"planproof.toml": SUITE})
        self._prepare()
        self.base = self.shop.git("rev-parse", "main")
        self.head = self.shop.git("rev-parse", "HEAD")
        shutil.copytree(self.disk, folder / "pristine", ignore=shutil.ignore_patterns("*.sample"))
        (folder / "agent.sh").write_text(AGENT)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        script = Path(__file__).with_name("saboteur.py")
        self._saboteur = subprocess.Popen([*self.launcher, sys.executable, "-P", script], env=env, **pipes)

    def _prepare(self):
        self.scenario.prepare(self.shop)

    def _arguments(self, command):
        return [command, *self.scenario.arguments, "--yes", "--agent-cmd", f"sh {self.folder / 'agent.sh'}"]

    def __enter__(self):
        """An undisturbed run gives the points to strike at, and the calls that the plan costs."""
        self.reset()
        assert self.run() == self.scenario.exit_code, self.output
        self._points, self._calls = self._lines("trace"), set(self._lines("calls"))
        self.check(paid=self._calls)
        return self

    def __exit__(self, *_):
        self._saboteur.communicate()
        self._end_survivors()

    def points(self, fault):
        points = [point for point in self._points if re.match("|".join(_MOMENTS[fault]), point)]
        if fault == "stop":
            return [f"{point} at {target}" for point in points for target in _stop_targets(point)]
        return points

    def reset(self):
        self._end_survivors()
        for folder in (self.disk, self.notes):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.folder / "pristine", self.disk)
        self.notes.mkdir()

    def run(self, fault=None, point=None, *, delay=None, target=None, command=None):
        order = {"arguments": self._arguments(command or self.scenario.command), "cwd": self.shop.repo}
        order |= {"env": self.env, "trace": self.notes / "trace", "output": self.notes / "output"}
        order |= {"fault": fault, "point": point, "delay": delay, "target": target}
        print(json.dumps(order, default=str), file=self._saboteur.stdin, flush=True)
        code = int(self._saboteur.stdout.readline())
        self.output = (self.notes / "output").read_text()
        assert "Traceback" not in self.output and "bug of its own" not in self.output, self.output
        return code

    def _lines(self, name):
        path = self.notes / name
        return path.read_text().splitlines() if path.exists() else []

    def _paid(self):
        return {line.removeprefix("paid ") for line in self._lines("trace") if line.startswith("paid ")}

    def _landed(self):
        """Each task and commit on the branch, oldest first, once that stands on the base."""
        if not self.shop.git("branch", "--list", "--contains", self.base, self.scenario.branch):
            return []
        log = self.shop.git(
            "log", "--reverse", "--format=commit %H%n%B", f"{self.base}..{self.scenario.branch}"
        )
        commits = (entry.split("\n", 1) for entry in re.split(r"(?m)^commit ", log)[1:])
        return [(" ".join(re.findall(r"(?m)^Planproof-Task: .*#(\S+)", body)), id) for id, body in commits]

    def strike(self, fault, point):
        """One trial. False if the run took another course, and never came to that point."""
        self.reset()
        getattr(self, f"_{fault}")(point)
        return "struck" in self._lines("trace")

    def _kill(self, point):
        self.run("kill", point)
        self.resume(paid=self._paid())

    def _stop(self, point):
        """Git is killed too, as when a container stops."""
        point, _, target = point.rpartition(" at ")
        self.run("stop", point, target=target)
        locks = (*(self.shop.repo / ".git").rglob("*.lock"), *self.cache.rglob("index.lock"))
        self.stale_locks += any(not _is_ours_and_free(lock) for lock in locks)
        self.resume(paid=self._paid())

    def _random(self, point):
        """A little later than the point, so that on any machine it is within the run."""
        self.run("kill", point, delay=random.Random(point).uniform(0, 0.05))
        self.resume(paid=self._paid())

    def _refuse(self, point):
        self._out_of_room(self.run("refuse", point))

    def _fill(self, point):
        code = self.run("fill", point, target=self.disk / "ballast")
        (self.disk / "ballast").unlink(missing_ok=True)
        self._out_of_room(code)

    def _out_of_room(self, code):
        told = code == 2 and re.search("(?i)space|has room", self.output)
        assert told or code == self.scenario.exit_code, self.output
        assert not (left := self._survivors()), left
        self.resume(paid=self._paid())

    def _worktrees(self, point):
        """Work that was in nothing but the deleted files is done again, and the run goes on by itself."""
        assert self.run("delete", point, target="planproof/*/*-?") == self.scenario.exit_code, self.output
        self.check(paid=set(), whole=False)

    def _cache(self, point):
        """The locks go too. If that meets the taking of one, the run may stop, and is resumed."""
        if self.run("delete", point, target="planproof") != self.scenario.exit_code:
            assert "run the same command again" in self.output, self.output
        self.resume(paid=set(), whole=False)

    def _journal(self, point):
        self.run("kill", point)
        for path in self.shop.repo.glob(".git/planproof/journal.db"):
            path.unlink()
        landed = {task for task, _ in self._landed()}
        if self.scenario.command != "run":  # only `run` recovers a run from its commits
            assert self.run(command="run") == 0, self.output
        self.resume(paid={call for call in self._calls if call.partition(":")[0] in landed}, whole=False)
        kept = self.shop.git("log", "--format=", "--name-only", "--glob=refs/planproof/*").splitlines()
        assert set(self._lines("written")) <= set(kept), "work was lost"

    def resume(self, **expected):
        if self.scenario.command == "sync":  # the branch moves once or not at all
            is_unmoved = self.shop.git("rev-parse", self.scenario.branch) == self.head
            assert is_unmoved or len(self._landed()) == len(self.scenario.tasks)
        assert self.run() == self.scenario.exit_code, self.output
        self.check(**expected)

    def check(self, *, paid, whole=True):
        """No call in `paid` was made twice. If `whole`, all that any call wrote has landed."""
        self._check_nothing_is_left()
        shop, landed, calls = self.shop, self._landed(), Counter(self._lines("calls"))
        assert sorted(task for task, _ in landed) == list(self.scenario.tasks), landed
        assert set(calls) == self._calls and all(calls[call] == 1 for call in paid), (calls, paid)
        files = set(shop.git("ls-tree", "-r", "--name-only", self.scenario.branch).splitlines())
        assert not {"notes/broken", "by-set-up"} & files and {"shop/cart.py", "README.md"} <= files, files
        assert not whole or set(self._lines("written")) <= files, "work was lost"
        if whole:
            self.scenario.recorded(shop, [commit for _, commit in landed])

    def _check_nothing_is_left(self):
        shop = self.shop
        assert not (left := self._survivors()), left
        status = {line.split()[-1] for line in shop.git("status", "--porcelain", "-uall").splitlines()}
        assert status <= self.scenario.dirty, status
        shop.git("fsck", "--no-dangling", "--strict")
        assert not [*shop.repo.rglob(".*.planproof")], "a draft was left"
        assert not [path for path in (shop.repo / ".git").rglob("*.lock") if not _is_ours_and_free(path)]

    def _survivors(self):
        """Whatever this trial's runs started: nothing else has its folder in the environment."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get("TRIAL") == str(self.notes):
                    found.append(process)
        return found

    def _end_survivors(self):
        for process in self._survivors():
            with suppress(psutil.Error):
                process.kill()

    def wage(self, fault, sample=None, shard=(1, 1)):
        """Strike at every point, or at a sample. Returns how many were struck, and what went wrong.

        A fault that never struck has tested nothing, which is a failure too. The shards `(1, n)` to `(n, n)`
        share the points out.
        """
        part, parts = shard
        points = [point for point in self.points(fault) if zlib.crc32(point.encode()) % parts == part - 1]
        if not points and self.points(fault):
            return 0, []
        if sample:  # a run may never come to a point, and then the next one takes its place
            points = random.Random(0).sample(sorted(points), min(sample + _SPARE_POINTS, len(points)))
        struck, failures = 0, []
        for point in points:
            if sample and struck + len(failures) == sample:
                break
            try:
                struck += self.strike(fault, point)
            except AssertionError as error:
                line = traceback.extract_tb(error.__traceback__)[-1].line
                failures.append(f"{fault} at {point}: {line}\n{error}")
        if not (struck or failures):
            failures.append(f"{fault} never struck, at any of these points: {points}")
        return struck, failures


def _stop_targets(point):
    """What git has just created when it is killed: its first lock, a branch's lock, or its first file."""
    verb = point.split()[2]
    more = {"merge": ["files", "refs"], "update-ref": ["refs"], "checkout": ["files"], "worktree": ["files"]}
    more["switch"] = more["merge"]
    return ["locks", *more.get(verb, ())]


def _is_ours_and_free(lock):
    """Git's locks are held by being there, and ours only by a live process."""
    if "planproof" not in lock.parts[-3:-1] or "refs" in lock.parts:
        return False
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    return True
