"""Runs the real command line, with a fault struck at one of its writes. The product holds no hook for this.

It reads one order a line, forks for each so that the imports are paid for once, and prints the exit code.
"""

import errno
import fcntl
import gc
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import psutil

import planproof
from planproof.cli.main import main
from planproof.journal.receipts import Receipts
from planproof.journal.store import Journal
from planproof.workspace.git.command import Git
from planproof.workspace.git.repository import Repository
from planproof.workspace.processes.processes import Processes

_WRITING_GIT = {
    "add",
    "checkout",
    "commit-tree",
    "merge",
    "switch",
    "reset",
    "update-ref",
    "worktree",
    "write-tree",
}


class Saboteur:
    """A point is named `<moment> <write> <how often that has come up>`."""

    def __init__(self, order):
        self.order, self.seen = order, Counter()
        self.lock, self.local = threading.RLock(), threading.local()
        self.trace = os.open(order["trace"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def say(self, line):
        os.write(self.trace, f"{line}\n".encode())

    def reach(self, moment, write):
        with self.lock:
            self.seen[moment, write] += 1
            point = f"{moment} {write} {self.seen[moment, write]}"
            self.say(point)
            if point == self.order["point"] and self.order["delay"]:
                timer = threading.Timer(self.order["delay"], self.strike)
                timer.daemon = True
                timer.start()
            elif point == self.order["point"]:
                self.strike(write)

    def strike(self, write=""):
        self.say("struck")
        fault = self.order["fault"]
        if fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        elif fault == "stop":
            self._stop_container()
        elif fault == "refuse":
            if write.startswith("journal"):
                raise sqlite3.OperationalError("database or disk is full")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        elif fault == "fill":
            ballast = os.open(self.order["target"], os.O_WRONLY | os.O_CREAT)
            with suppress(OSError):
                while True:
                    os.write(ballast, bytes(1 << 20))
        else:
            for path in list(Path(os.environ["XDG_CACHE_HOME"]).glob(self.order["target"])):
                shutil.rmtree(path.rename(f"{path}.going"), ignore_errors=True)  # gone in one instant

    def _stop_container(self):
        """Kill us and all our descendants. A git that is about to start first gets partway."""
        if git := getattr(self.local, "git", None):
            _kill_on_creation(git, self.order["target"])
            self.local.proceed()
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
        os.kill(os.getpid(), signal.SIGKILL)

    @contextmanager
    def around(self, write):
        outer, self.local.write = getattr(self.local, "write", None), write
        try:
            self.reach("before", write)
            yield
            # The very next write after an agent's exit must be the one that saves paying for it again.
            if outer is None and (call := self.local.__dict__.pop("call", None)):
                self.say(f"paid {call}")
            self.reach("after", write)
        finally:
            self.local.write = outer

    def wrap(self, owner, name, naming):
        original = getattr(owner, name)

        def wrapped(*args, **options):
            if not (write := naming(*args, **options)):
                return original(*args, **options)
            with self.around(write):
                return original(*args, **options)

        setattr(owner, name, wrapped)

    def install(self):
        self.wrap(Receipts, "put", lambda _, step, value: f"receipt {type(value).__name__}")
        self.wrap(Git, "attempt", lambda git, *args, **_: _git_write(git, args))
        self.wrap(Repository, "keep", lambda _, name, commit: f"keep {name.partition('/')[0]}")
        self.wrap(Path, "replace", lambda draft, target: _file_write("replace", target))
        self._watch_journal()
        self._watch_files()
        self._watch_children()

    def _watch_journal(self):
        saboteur, connect = self, Journal._connect

        class Watched:
            def __init__(self, database):
                self.database, self.close = database, database.close

            def execute(self, query, row):
                if not query.startswith("INSERT"):
                    return self.database.execute(query, row)
                event = json.loads(row[3])
                inner = event.get("outcome") or event.get("step")
                with saboteur.around(f"journal {inner['type'] if isinstance(inner, dict) else row[2]}"):
                    return self.database.execute(query, row)

        Journal._connect = lambda journal: Watched(connect(journal))

    def _watch_files(self):
        """A file that has been opened for writing is empty, which is the worst that a kill can make of it."""

        def torn(original, index):
            def wrapped(*args, **options):
                if write := _file_write("write", args[index]):
                    self.reach("before", write)
                    os.close(os.open(args[index], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666))
                    self.reach("amid", write)
                return original(*args, **options)

            return wrapped

        Path.write_bytes, Path.write_text = torn(Path.write_bytes, 0), torn(Path.write_text, 0)
        shutil.copyfile = torn(shutil.copyfile, 1)

    def _watch_children(self):
        run, communicate = Processes.run, subprocess.Popen.communicate

        def watched(processes, command, *, env, on_line=None, **options):
            call = ":".join(env.get(f"PLANPROOF_{key}", "") for key in ("TASK", "PHASE", "ATTEMPT"))
            write = f"run {env.get('PLANPROOF_PHASE', 'command')}"

            def heard(line):
                if line == "halfway":
                    self.reach("amid", write)
                return on_line and on_line(line)

            self.reach("before", write)
            done = run(processes, command, env=env, on_line=heard, **options)
            if "PLANPROOF_PHASE" in env:
                self.local.call = call
            self.reach("after", write)
            return done

        def is_writing_git():
            return (getattr(self.local, "write", None) or "").startswith("git")

        def held_command(git, args):
            """For the fault `stop`, a writing git waits until it is watched."""
            is_held = self.order["fault"] == "stop" and is_writing_git()
            return ["/bin/sh", "-c", 'kill -STOP $$; exec "$@"', "sh"] * is_held + command_of(git, args)

        def started(child, *args, **options):
            def proceed():
                if child.args[0] == "/bin/sh":
                    os.waitid(os.P_PID, child.pid, os.WSTOPPED)
                    child.send_signal(signal.SIGCONT)
                return communicate(child, *args, **options)

            if not is_writing_git():
                return communicate(child, *args, **options)
            self.local.git, self.local.proceed = child, proceed
            self.reach("amid", self.local.write)
            self.local.git = None
            return proceed()

        command_of, Git._command = Git._command, held_command
        Processes.run, subprocess.Popen.communicate = watched, started


def _kill_on_creation(git, target):
    """Have the kernel kill the stopped git the moment that it creates a file of this kind."""
    shop, cache = Path.cwd(), Path(os.environ["XDG_CACHE_HOME"])
    folders = {
        "locks": [shop / ".git", *shop.glob(".git/worktrees/*"), *cache.glob("planproof/*/*.private")],
        "refs": [*shop.glob(".git/refs/heads/**/")],
        "files": [
            shop,
            *shop.glob("notes/**/"),
            *cache.glob("planproof/*/*-?"),
            *shop.glob(".git/worktrees"),
        ],
    }
    for folder in folders[target]:
        with suppress(FileNotFoundError):
            watch = os.open(folder, os.O_RDONLY)
            fcntl.fcntl(watch, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(watch, fcntl.F_SETOWN, -git.pid)
            fcntl.fcntl(watch, fcntl.F_NOTIFY, fcntl.DN_CREATE)


def _git_write(git, args):
    verb = next(arg for arg in args if not arg.startswith("-") and "=" not in arg)
    return verb in _WRITING_GIT and f"git {verb} in {_plain(git.cwd.name)}"


def _file_write(verb, path):
    path = Path(path)
    if {"logs", "processes", "guards", "layer"} & set(path.parts[-3:-1]):
        return None  # not durable: nothing is resumed from these
    name = "receipt" if path.parent.name == "receipts" else path.name
    role = f" of {path.parent.stem}" if path.parent.suffix == ".private" else ""
    return f"{verb} {_plain(name + role)}"


def _plain(name):
    return re.sub(r"[-.]\d[\d-]*", "", name)


def serve():
    for module in walk_packages(planproof.__path__, "planproof."):
        if re.match(r"planproof\.(cli\.commands\.run|gates|plans|project|languages\..*_runner)", module.name):
            import_module(module.name)
    gc.freeze()
    for line in sys.stdin:
        order = json.loads(line)
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
            continue
        os.chdir(order["cwd"])
        os.environ.clear()
        os.environ.update(order["env"])
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        output = os.open(order["output"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        os.dup2(output, 1)
        os.dup2(output, 2)
        Saboteur(order).install()
        sys.argv[1:] = order["arguments"]
        main()


if __name__ == "__main__":
    serve()
