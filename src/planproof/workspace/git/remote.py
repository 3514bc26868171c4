"""Reads a git remote's branches, and pushes one branch there without losing anybody's commit."""

from dataclasses import dataclass

from planproof.model.display import printable, trimmed
from planproof.model.errors import PlanproofError
from planproof.text.secrets import mask
from planproof.workspace.git.command import inherited_environment
from planproof.workspace.git.repository import Repository
from planproof.workspace.processes.processes import Processes

_SECONDS = 3600
"""A pre-push hook may run a whole suite."""
# Whatever the user's settings say, nothing but the refs that we name is sent or written.
PUSH = ("push", "--no-follow-tags", "--recurse-submodules=no")
FETCH = (
    *("fetch", "--refmap=", "--no-tags", "--no-prune", "--no-write-fetch-head"),
    *("--no-recurse-submodules", "--no-auto-maintenance"),
)


@dataclass(frozen=True)
class Remote:
    repository: Repository
    name: str
    processes: Processes
    is_pushed_to: bool = True
    """If not, its address for pushing is not used. In a fork's clone that is often one that leads nowhere."""

    @property
    def url(self) -> str:
        return self.repository.git.text("remote", "get-url", *["--push"] * self.is_pushed_to, "--", self.name)

    def default_branch(self) -> str | None:
        targets = (line.split()[1] for line in self._list("--symref", "HEAD") if line.startswith("ref: "))
        return next((target.removeprefix("refs/heads/") for target in targets), None)

    def fetch(self, branch: str) -> str | None:
        """Return a branch's tip there, if it has that branch. Its commits are fetched, and no ref moves."""
        ref = f"refs/heads/{branch}"
        tip = next((line.split()[0] for line in self._list("--heads", ref) if line.split()[1] == ref), None)
        if tip and not self.repository.resolve(tip):
            self._git(*FETCH, "--", self.url, ref)
        return tip

    def push(self, commit: str, branch: str, expected: str | None) -> None:
        """Move a branch there to the commit, provided that it still is at `expected`. Hooks run as usual."""
        ref = f"refs/heads/{branch}"
        self._git(*PUSH, f"--force-with-lease={ref}:{expected or ''}", "--", self.name, f"{commit}:{ref}")

    def _list(self, option: str, pattern: str) -> list[str]:
        return self._git("ls-remote", option, "--", self.url, pattern)

    def _git(self, verb: str, *args: str) -> list[str]:
        lines: list[str] = []
        done = self.processes.run(
            ["git", "-c", f"remote.{self.name}.mirror=false", verb, *args],
            cwd=self.repository.root,
            env=inherited_environment() | {"GIT_TERMINAL_PROMPT": "0"},
            timeout=_SECONDS,
            on_line=lines.append,
            split=True,
        )
        if not done.ok:
            said = trimmed(printable("\n".join([*lines, done.output])).strip(), 3000) or "It gave no answer."
            raise PlanproofError(
                mask(f"git {verb} failed with {self.name}:\n{said}"),
                "Mend that, then run the same command again. Git cannot ask for a password here.",
            )
        return lines
