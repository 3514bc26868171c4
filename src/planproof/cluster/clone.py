"""A worker's clone: performs orders in it as a local run would, and tidies up after their runs."""

import dataclasses
import hashlib
import platform
import shutil
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Literal

from msgspec.structs import replace

from planproof.agents.choose import choose_agent, confines, wants_sandbox
from planproof.cluster.messages import Order, RemoteStep, Report, commits_of
from planproof.cluster.remote import Remote, identity
from planproof.languages.table import TOOLING
from planproof.model import steps
from planproof.model.display import trimmed
from planproof.model.errors import CancelledError, PlanproofError
from planproof.model.rules import Rules
from planproof.steps.performer import LocalPerformer
from planproof.steps.turn import worktree
from planproof.text.secrets import mask
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.pool import Pool
from planproof.workspace.pool.worktree import WorktreeLostError
from planproof.workspace.processes import sandbox
from planproof.workspace.processes.processes import Processes
from planproof.workspace.provisioning.copies import sources
from planproof.workspace.workspace import Workspace

LOG_CHARACTERS = 200_000


class WorkerSink:
    """A sink that keeps the latest activity for heartbeats, and the logs for the report."""

    def __init__(self) -> None:
        self.line = "starting"
        self.logs = {"prompt": "", "transcript": ""}

    def activity(self, text: str) -> None:
        self.line = trimmed(text, 400)

    def record(self, log: Literal["prompt", "transcript"], text: str) -> None:
        self.logs[log] += text
        if len(self.logs[log]) > 2 * LOG_CHARACTERS:
            self.logs[log] = trimmed(self.logs[log], LOG_CHARACTERS)

    def hide(self, secrets: Sequence[str]) -> None:
        self.line = mask(self.line, secrets)
        self.logs["transcript"] = mask(self.logs["transcript"], secrets)


class Clone:
    """Performs a worker's orders. Its caller holds the clone's worker lock."""

    def __init__(self, repository: Repository, remote: str, slots: int, say: Callable[[str], None]) -> None:
        self.identity = identity(repository)
        self._repository, self._remote_name, self._slots = repository, remote, slots
        self._folder = repository.state_dir / "worker"
        self._stamp = hashlib.sha256(f"{platform.node()} {repository.key}".encode()).hexdigest()[:12]
        self._lock = threading.Lock()
        self._busy: Counter[str] = Counter()
        self._remotes: dict[str, Remote] = {}
        self._test_slots: dict[int, threading.Semaphore] = {}
        self._warn_once = cache(say)

    def processes(self, run: str) -> Processes:
        """The run's processes. Their owner survives a restart, and differs between clones of one machine."""
        return Processes(f"{self._repository.key}_{run}", self._folder / run / "processes")

    def open(self) -> None:
        """End what a killed worker left running here, and make sure that the remote answers."""
        for run in self._runs():
            self.processes(run).end_orphans()
        probe = Processes(f"{self._repository.key}_probe", self._repository.state_dir / "probe")
        Remote(self._repository, self._remote_name, "probe").listing(probe)

    def perform(self, order: Order, sink: WorkerSink, processes: Processes) -> Report:
        if order.repository != self.identity:
            raise PlanproofError(
                f"It serves the repository {self.identity}, and was sent a step of {order.repository}.",
                "Start a worker in a clone of that repository.",
            )
        step, rules = self._own_conversation(order.step), self._for_this_machine(order.rules)
        if isinstance(step, steps.Turn | steps.AskReviewer) and step.agent:
            choose_agent(step.agent.name, step.agent.command, step.agent.model)  # refuses one that is missing
        with self._working_for(order.run) as remote:
            sink.activity("fetching the code")
            remote.obtain(commits_of(step), processes)
            workspace = self._workspace(rules, processes)
            worktree.release(workspace.pool, processes.owner, order.units)
            performer = LocalPerformer(rules, workspace, self._folder / order.run)
            sink.activity("working")
            try:
                try:
                    outcome = performer.perform(step, sink, processes)
                except WorktreeLostError:  # the cache was cleared under it
                    outcome = performer.perform(step, sink, processes)
            except CancelledError:
                with suppress(PlanproofError):  # it is saved in this clone in any case
                    remote.hand_in(step.id, processes.scope())
                raise
            if isinstance(step, steps.Turn):
                remote.hand_in(step.id, processes.scope())
        logs = {name: trimmed(text, LOG_CHARACTERS) for name, text in sink.logs.items()}
        return Report(self._stamped(outcome), **logs)

    def tidy(self) -> None:
        """Let go of each run that has ended or paused, as its coordinator shows by clearing the remote."""
        for run in self._runs():
            processes, remote = self.processes(run), self._remote(run)
            if self._busy[run]:
                continue
            names = remote.listing(processes)
            with self._lock:
                if not (self._busy[run] or any(name.startswith("in/") for name in names)):
                    worktree.release(Pool(self._repository, TOOLING), processes.owner, ())
                    remote.leave(names, processes)
                    shutil.rmtree(self._folder / run, ignore_errors=True)
                    del self._remotes[run]

    def _runs(self) -> list[str]:
        return [folder.name for folder in self._folder.glob("*") if folder.is_dir()]

    def _remote(self, run: str) -> Remote:
        return self._remotes.setdefault(run, Remote(self._repository, self._remote_name, run))

    @contextmanager
    def _working_for(self, run: str) -> Iterator[Remote]:
        with self._lock:
            (self._folder / run).mkdir(parents=True, exist_ok=True)
            self._busy[run] += 1
        try:
            yield self._remote(run)
        finally:
            with self._lock:
                self._busy[run] -= 1

    def _for_this_machine(self, rules: Rules) -> Rules:
        """The rules, with whether this machine confines and how many suites it runs at once."""
        config = replace(rules.config, test_jobs=min(rules.config.test_jobs, self._slots))
        if obstacle := wants_sandbox(rules.agent, config) and sandbox.unavailable():
            if config.sandbox == "on":
                raise PlanproofError(
                    f'The config has sandbox = "on", but nothing can be confined there: {obstacle}',
                    'Install bubblewrap on that worker, or set sandbox = "auto".',
                )
            self._warn_once(f"Agents and their tests are not confined here: {obstacle.rstrip('.')}.")
        for entry in config.copy:
            if not any(sources(self._repository.root, entry)):
                self._warn_once(
                    f"`copy` names {entry}, which does not travel, and this clone has no such file."
                )
        return replace(rules, config=config, confined=confines(rules.agent, config))

    def _workspace(self, rules: Rules, processes: Processes) -> Workspace:
        workspace = Workspace.open(
            self._repository, rules.config, processes, TOOLING, confined=rules.confined
        )
        shared = self._test_slots.setdefault(rules.config.test_jobs, workspace.test_slots)
        return dataclasses.replace(workspace, test_slots=shared)

    def _stamped(self, outcome: steps.Outcome) -> steps.Outcome:
        """Mark a conversation as this clone's, since another machine may have the same paths."""
        if not (isinstance(outcome, steps.TurnEnded) and (held := outcome.reply.conversation)):
            return outcome
        stamped = replace(held, place=f"{self._stamp}:{held.place}")
        return replace(outcome, reply=replace(outcome.reply, conversation=stamped))

    def _own_conversation(self, step: RemoteStep) -> RemoteStep:
        if not (isinstance(step, steps.Turn) and step.conversation):
            return step
        stamp, _, place = step.conversation.place.partition(":")
        own = replace(step.conversation, place=place) if stamp == self._stamp else None
        return replace(step, conversation=own)
