"""Runs git."""

import os
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from shutil import which

from planproof.model.errors import PlanproofError
from planproof.model.secrets import mask
from planproof.model.text import trimmed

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
# Hooks run where a commit is made, and nowhere else. The rest would hide files or start daemons.
_PLUMBING = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.ignoreStat=false",
    "core.splitIndex=false",
    "core.useReplaceRefs=false",
    "submodule.recurse=false",
    "gc.auto=0",
    "maintenance.auto=false",
)


class GitError(PlanproofError):
    pass


def inherited_environment() -> dict[str, str]:
    """Ours, without what ties a child to the repository that we were started in."""
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


@cache
def _program(search_path: str | None) -> str:
    found = which("git", path=search_path)
    if not found:
        raise PlanproofError("git is not on PATH.", "Install git 2.38 or later.")
    return found


class Git:
    """Git in one folder, with no hooks and no prompts."""

    def __init__(self, cwd: Path) -> None:
        self.cwd = cwd
        self._env = inherited_environment() | {
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_LITERAL_PATHSPECS": "1",
            "LC_ALL": "C",
        }

    def attempt(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        settings = [part for setting in _PLUMBING for part in ("-c", setting)]
        return subprocess.run(
            [_program(self._env.get("PATH")), "-C", str(self.cwd), *settings, *args],
            input=stdin,
            capture_output=True,
            env=self._env | dict(env) if env else self._env,
            timeout=timeout,
            start_new_session=True,  # a Ctrl-C must not stop git halfway through a write
            check=False,
        )

    def raw(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = self.attempt(*args, stdin=stdin, env=env)
        if done.returncode:
            said = mask(trimmed(done.stderr.decode(errors="replace").strip(), 2000))
            verb = next(arg for arg in args if not arg.startswith("-") and "=" not in arg)
            full = "No space left" in said or "Out of diskspace" in said
            mend = "Free some disk space" if full else "Mend that"
            raise GitError(
                f"git {verb} failed in {self.cwd}: {said}", f"{mend}, then run the same command again."
            )
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin, env=env)).removesuffix("\n")

    def fields(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """The output of a command that was given `-z`."""
        return [os.fsdecode(field) for field in self.raw(*args, env=env).split(b"\0")[:-1]]

    def maybe(self, *args: str) -> str | None:
        """The output, or None if git says no."""
        done = self.attempt(*args)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")
