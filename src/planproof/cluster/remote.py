"""The git remote that code travels through.

A run's refs are refs/planproof/cluster/RUN/in/COMMIT, for what its steps need, and .../out/NAME/COMMIT, for
each attempt. A name ends in the commit that it holds, so no ref is ever moved, however late a push comes.
"""

import os
import threading
from collections.abc import Collection, Iterable, Mapping

from planproof.model.display import one_line
from planproof.model.errors import PlanproofError
from planproof.text.secrets import mask
from planproof.workspace.git.command import inherited_environment
from planproof.workspace.git.remote import FETCH, PUSH
from planproof.workspace.git.repository import Repository
from planproof.workspace.processes.processes import Processes

ATTEMPTS = "refs/planproof/attempts/"

_SILENCE_SECONDS = 60
_TRANSFER_SECONDS = 3600
_PAUSES = (0.5, 2.0, None)
_REFS_AT_ONCE = 200
_PUSH, _FETCH = (*PUSH, "--progress", "--no-verify", "--no-signed"), (*FETCH, "--progress")


def identity(repository: Repository) -> str:
    """The first commit, which every clone shares whatever its path and its remote's address."""
    if repository.git.text("rev-parse", "--is-shallow-repository") == "true":
        raise PlanproofError(
            f"{repository.root} is a shallow clone, which cannot take part in a cluster.",
            "Complete it with `git fetch --unshallow`.",
        )
    return repository.git.text("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")[:16]


class Remote:
    """One run's refs on the remote."""

    def __init__(self, repository: Repository, name: str, run: str) -> None:
        self._repository, self._name, self.run = repository, name, run
        self._prefix = f"refs/planproof/cluster/{run}/"
        self._wanted: set[str] = set()
        self._offered: set[str] = set()
        self._lock = threading.Lock()

    def listing(self, processes: Processes) -> list[str]:
        """The run's refs there, from `in/` or `out/` on."""
        lines = self._git(processes, ("ls-remote",), [f"{self._prefix}*"])
        return [name for line in lines if (name := line.partition(f"\t{self._prefix}")[2])]

    def offer(self, commits: Collection[str], processes: Processes) -> None:
        """Coordinator: send what a step needs. One push serves all the steps that have waited for it."""
        self._wanted.update(commits)
        if self._offered.issuperset(commits):
            return
        with self._lock:
            new = [] if self._offered.issuperset(commits) else sorted(self._wanted.copy() - self._offered)
            self._git(processes, _PUSH, [f"{commit}:{self._prefix}in/{commit}" for commit in new])
            self._offered.update(new)

    def obtain(self, commits: Collection[str], processes: Processes) -> None:
        """Worker: get what a step needs. The refs are kept, so that the next fetch is a small one."""
        with self._lock:
            held = self._local(self._prefix).values()
            refs = [f"{self._prefix}in/{commit}" for commit in sorted(commits) if commit not in held]
            self._git(processes, _FETCH, [f"{ref}:{ref}" for ref in refs])

    def hand_in(self, step: str, processes: Processes) -> None:
        """Worker: send the step's attempt, and whatever was saved of it unfinished."""
        saved = self._local(f"{ATTEMPTS}{step}", f"{ATTEMPTS}{step}-partial-*")
        specs = [f"{id}:{self._prefix}out/{ref.removeprefix(ATTEMPTS)}/{id}" for ref, id in saved.items()]
        self._git(processes, _PUSH, specs)

    def take(self, step: str, commit: str, processes: Processes) -> bool:
        """Coordinator: get the attempt that an outcome names. False if the remote no longer has it."""
        name = f"out/{step}/{commit}"
        if self._repository.resolve(commit) is None:
            try:
                self._git(processes, _FETCH, [self._prefix + name])
            except PlanproofError:
                if name in self.listing(processes):
                    raise
                return False
        self._repository.keep(f"attempts/{step}", commit)
        return True

    def sweep(self, processes: Processes) -> None:
        """Coordinator: save the attempts that no outcome named, and only then remove the run's refs."""
        names, held = self.listing(processes), set(self._local(ATTEMPTS).values())
        attempts = (name.split("/")[1:] for name in names if name.startswith("out/"))
        specs = [
            f"{self._prefix}out/{step}/{commit}:{ATTEMPTS}{step}-{commit[:8]}"
            for step, commit in attempts
            if commit not in held
        ]
        self._git(processes, _FETCH, specs)
        self._remove(names, processes)

    def leave(self, names: Iterable[str], processes: Processes) -> None:
        """Worker, once the run is over: drop its refs here, and those that we sent after the sweep."""
        ours = set(self._local(ATTEMPTS).values())
        self._remove([name for name in names if name.rpartition("/")[2] in ours], processes)
        deletions = "".join(f"delete {ref}\n" for ref in self._local(self._prefix))
        self._repository.git.raw("update-ref", "--stdin", stdin=deletions.encode())

    def _remove(self, names: Iterable[str], processes: Processes) -> None:
        self._git(processes, _PUSH, [f":{self._prefix}{name}" for name in names])

    def _local(self, *patterns: str) -> Mapping[str, str]:
        listed = self._repository.git.text("for-each-ref", "--format=%(refname) %(objectname)", *patterns)
        return dict(line.split() for line in listed.splitlines())

    def _git(self, processes: Processes, verb: tuple[str, ...], refs: list[str]) -> list[str]:
        batches = (refs[start : start + _REFS_AT_ONCE] for start in range(0, len(refs), _REFS_AT_ONCE))
        return [line for batch in batches for line in self._git_with_retries(processes, verb, batch)]

    def _git_with_retries(self, processes: Processes, verb: tuple[str, ...], refs: list[str]) -> list[str]:
        """Run git, retrying on failure. `processes` lets a transfer be cancelled, and ends a silent ssh."""
        settings = ("-c", f"core.hooksPath={os.devnull}")
        for pause in _PAUSES:
            lines: list[str] = []
            done = processes.run(
                ["git", *settings, *verb, "--", self._name, *refs],
                cwd=self._repository.root,
                env=inherited_environment() | {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"},
                timeout=_TRANSFER_SECONDS,
                idle_timeout=_SILENCE_SECONDS,
                on_line=lines.append,
                split=True,
            )
            if done.ok:
                return lines
            if done.timed_out or pause is None:
                break
            processes.cancelled.wait(pause)
        said = "it gave no answer" if done.timed_out else _git_error(done.output)
        raise PlanproofError(
            mask(f"git {verb[0]} failed with the remote {self._name}: {said}"),
            "Nothing is lost. --remote must name one that every machine can fetch from and push to, "
            "with no prompt. Mend that, then run the same command again.",
        )


def _git_error(output: str) -> str:
    """What git said, without its progress."""
    noise = ("Enumerating", "Counting", "Delta ", "Compressing", "Writing", "Receiving", "Resolving", "Total")
    lines = (line for line in output.splitlines() if not line.removeprefix("remote: ").startswith(noise))
    return one_line(" ".join(lines), 600)
