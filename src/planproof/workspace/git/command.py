"""Runs git."""

import os
import subprocess
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from shutil import which
from typing import IO, TypeVar

from planproof.model.display import trimmed
from planproof.model.errors import PlanproofError
from planproof.text.secrets import mask
from planproof.workspace.files import MIN_FREE_BYTES, free_bytes

T = TypeVar("T")

# Set when we are started from a hook, and they would point every command at the wrong repository.
_REPOSITORY_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        "DIR",
        "WORK_TREE",
        "INDEX_FILE",
        "COMMON_DIR",
        "PREFIX",
        "NAMESPACE",
        "OBJECT_DIRECTORY",
        "ALTERNATE_OBJECT_DIRECTORIES",
        "CONFIG_PARAMETERS",
    )
)
_HOOKS_OF_PLUMBING = ("post-checkout", "post-index-change", "post-merge", "pre-push", "reference-transaction")
# Hooks run where a commit is made, and nowhere else. The rest would hide or refuse files, or start daemons.
_PLUMBING = (
    f"core.hooksPath={os.devnull}",
    *(f"hook.{event}.enabled=false" for event in _HOOKS_OF_PLUMBING),
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.ignoreStat=false",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.useReplaceRefs=false",
    "submodule.recurse=false",
    "gc.auto=0",
    "maintenance.auto=false",
)
STARTED_BY = "PLANPROOF_GIT_OF"
"""The variable that holds our process id. By it a resumed run finds git commands that are still writing."""


class GitError(PlanproofError):
    pass


def inherited_environment() -> dict[str, str]:
    """Return our environment without the variables that tie git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


@cache
def _program(search_path: str | None) -> str:
    found = which("git", path=search_path)
    if not found:
        raise PlanproofError("git is not on PATH.", "Install git 2.38 or later.")
    return found


class Git:
    """Runs git in one folder, with no hooks and no prompts."""

    def __init__(self, cwd: Path, **variables: str) -> None:
        self.cwd = cwd
        self._env = inherited_environment() | {
            **variables,
            STARTED_BY: str(os.getpid()),
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_LITERAL_PATHSPECS": "1",
            "LC_ALL": "C",
        }

    def _command(self, args: tuple[str, ...]) -> list[str]:
        settings = [part for setting in _PLUMBING for part in ("-c", setting)]
        return [_program(self._env.get("PATH")), "-C", str(self.cwd), *settings, *args]

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self._command(args),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=self._env,
            start_new_session=True,
        )

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        # A Ctrl-C must not stop git halfway through a write. So git has a session of its own, and is waited
        # for where `subprocess.run` would kill it.
        with subprocess.Popen(
            self._command(args),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=self._env | dict(env or {}),
            start_new_session=True,
        ) as child:
            stdout, stderr = child.communicate(stdin)
        return subprocess.CompletedProcess(child.args, child.returncode, stdout, stderr)

    def raw(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = self.attempt(*args, stdin=stdin, env=env)
        if done.returncode:
            stderr = mask(trimmed(done.stderr.decode(errors="replace").strip(), 2000))
            verb = next(arg for arg in args if not arg.startswith("-") and "=" not in arg)
            full = "No space left" in stderr or "Out of diskspace" in stderr
            mend = "Free some disk space" if full or free_bytes(self.cwd) < MIN_FREE_BYTES else "Mend that"
            raise GitError(
                f"git {verb} failed in {self.cwd}: {stderr}", f"{mend}, then run the same command again."
            )
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, env=env)).removesuffix("\n")

    def fields(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """Return the NUL-separated output of a command that was given `-z`."""
        return [os.fsdecode(field) for field in self.raw(*args, env=env).split(b"\0")[:-1]]

    def is_sparse(self) -> bool:
        """Whether the checkout is sparse. Our own commands switch that off, so the last value is ours."""
        values = self.text("config", "--type=bool", "--get-all", "core.sparseCheckout").split()
        return values[-2:-1] == ["true"]

    def maybe(self, *args: str) -> str | None:
        """Return the output, or None if the command fails."""
        done = self.attempt(*args)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


class Batch:
    """A long-lived git process that answers requests. It exits when its input closes, as when we die."""

    def __init__(self, git: Git, *args: str) -> None:
        self._git, self._args = git, args
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    def ask(self, request: bytes, read: Callable[[IO[bytes]], T]) -> T:
        """Send a request. `read` must consume exactly one answer, and raise EOFError if there is none."""
        with suppress(EOFError, BrokenPipeError), self._lock:
            if self._child is None:
                self._child = self._git.start(*self._args)
                self._shut_down = weakref.finalize(self, _shut_down, self._child)
            assert self._child.stdin and self._child.stdout
            try:
                self._child.stdin.write(request)
                self._child.stdin.flush()
                return read(self._child.stdout)
            except BaseException:
                self._child = None
                self._shut_down()
                raise
        # The process has died. A new one, given only this request, either answers or reports the error.
        return read(BytesIO(self._git.raw(*self._args, stdin=request)))


def _shut_down(child: subprocess.Popen[bytes]) -> None:
    for pipe in filter(None, (child.stdin, child.stdout)):
        with suppress(OSError):
            pipe.close()
    child.wait()
