"""Reads where a run stands, and records a person's decisions on it."""

import threading
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from planproof.engine.fold import fold
from planproof.engine.results import Results
from planproof.engine.scheduling.agenda import Agenda, agenda
from planproof.engine.state import State
from planproof.engine.transitions.decisions import objection
from planproof.engine.transitions.syncs import state_to_decide
from planproof.journal.logs import Log
from planproof.journal.store import Journal
from planproof.model.display import printable
from planproof.model.errors import PlanproofError
from planproof.model.events import BranchMoved, Decided, Decision, Entry, Event
from planproof.model.limits import MESSAGE
from planproof.model.result import Question, RunResult
from planproof.model.rules import Rules
from planproof.model.steps import UnitStep
from planproof.runner.base import base_now, base_of, noting_moved_base
from planproof.runner.paths import RunPaths, plan_of_run, run_name, runs_here, within
from planproof.runner.wakeup import runner_listens
from planproof.runner.write_back import WriteBack
from planproof.text.secrets import mask
from planproof.workspace.files import take_lock
from planproof.workspace.git.repository import Repository


class Record:
    """One run's part of the journal, and the state that it folds to."""

    def __init__(self, journal: Journal, run: str) -> None:
        self.journal, self.run = journal, run
        self.state, self._results, self._sync_results = State(), Results(), Results()
        self.catch_up()

    @property
    def states(self) -> list[State]:
        """The run's state and its sync's, each of which may have work under way."""
        return [self.state, *([self.state.sync.state] if self.state.sync else [])]

    def catch_up(self) -> None:
        for entry in self.journal.entries(self.run, after=self.state.number):
            fold(self.state, entry)

    def append(self, event: Event) -> None:
        """State only ever comes from the journal, so others' decisions are folded in their true order."""
        self.journal.append(self.run, event)
        self.catch_up()

    def result(self, *, live: bool, due: Agenda | None = None) -> RunResult:
        """The run's result, with any secret in its flags masked."""
        result = _masked(self._results.of(self.state, due or agenda(self.state), live=live))
        if not (sync := self.state.unfinished_sync):
            return result
        return replace(result, sync=_masked(self._sync_results.of(sync.state, agenda(sync.state), live=live)))


def _masked(result: RunResult) -> RunResult:
    return replace(result, flags=tuple(map(mask, result.flags)))


def present_tip(repository: Repository, state: State) -> str:
    """Return where the run's commits should be now: on its branch or, once that is deleted, under HEAD."""
    if not state.rules.moves_branch or not (state.final or state.has_commits):
        return state.tip
    tip = repository.resolve(f"refs/heads/{state.rules.branch}")
    if tip is None or tip == state.tip:
        return tip or repository.resolve("HEAD") or state.tip
    # A run whose branch was merged goes on from HEAD, and moves the branch only when it has work to do.
    is_merged = repository.is_ancestor(tip, state.tip) and repository.is_ancestor(state.tip, "HEAD")
    return state.tip if is_merged else tip


class NoRunError(PlanproofError):
    pass


class Run(AbstractContextManager["Run"]):
    """A run in the journal. Safe to use from several threads, and beside a live runner."""

    def __init__(self, repository: Repository, journal: Journal, name: str, *, latest: bool = True) -> None:
        self.repository, self.latest = repository, latest
        self.paths = RunPaths(repository, name)
        self._record = Record(journal, name)
        self._lock = threading.RLock()
        self._seen: tuple[object, RunResult] | None = None

    @classmethod
    def find(cls, plan: str | None = None, *, cwd: Path | None = None) -> Self:
        """The latest run, or that of the plan: a file, a folder or a number."""
        cwd = cwd or Path.cwd()
        repository = Repository.require(cwd)
        journal = Journal(repository.state_dir)
        names = runs_here(repository, journal)
        path = _plan_path(repository, plan, within(repository.root, cwd), names) if plan else None
        name = next((name for name in names if path in (None, plan_of_run(name))), None)
        if name is None:
            place = "checkout" if journal.runs() else "repository"
            journal.close()
            cause = f"{path} has not been run yet." if path else f"Nothing has been run in this {place} yet."
            raise NoRunError(cause, f"Start with `planproof run {path or 'PLAN'}`.")
        return cls(repository, journal, name, latest=name == names[0])

    @classmethod
    def to_decide(cls, plan: str | None) -> Self:
        """As `find`, but a dry run that is over gives way to its plan's real run."""
        run = cls.find(plan)
        journal = run._record.journal
        if run.rules.dry_run and run.result().state in ("done", "failed"):
            real = run_name(run.repository, journal, run.rules.plan.path, dry_run=False)
            if real in journal.runs():
                return cls(run.repository, journal, real, latest=False)
        return run

    def __exit__(self, *_: object) -> None:
        self._record.journal.close()

    @property
    def rules(self) -> Rules:
        return self._record.state.rules

    @property
    def name(self) -> str:
        return self._record.run

    @property
    def nonce(self) -> str:
        """What tells this run from an earlier one of the same name."""
        return self._record.state.nonce

    @property
    def base(self) -> str | None:
        """The branch that the run's commits stand on."""
        base = base_of(self.repository, self._record.state)
        return base.name if base else None

    @property
    def live(self) -> bool:
        return runner_listens(self.paths.wakeup, wake=False)

    @property
    def stopped(self) -> bool:
        """Whether a person has stopped the run since it was last started."""
        return self._record.state.stopped

    def result(self) -> RunResult:
        """Where the run stands or, while a sync is at work, where that stands."""
        with self._lock:
            self._record.catch_up()
            state, live = self._record.state, self.live
            if live and (sync := state.unfinished_sync and self._record.result(live=True).sync):
                return sync
            # A run that is at work looks for itself, and may be just about to record a landing.
            tip = state.tip if live and state.running else present_tip(self.repository, state)
            base = None if live else base_now(self.repository, state)
            if self._seen is None or self._seen[0] != (state.number, live, tip, base):
                result = (
                    self._record.result(live=live) if tip == state.tip else self._result_at(tip, live=live)
                )
                result = noting_moved_base(self.repository, state, result, base)
                self._seen = (state.number, live, tip, base), result
            result = self._seen[1]
            if result.state == "running" and not result.limited_until:  # the clock runs between events too
                return replace(result, seconds=result.seconds + max(time.time() - state.now, 0))
            return result

    def _result_at(self, tip: str, *, live: bool) -> RunResult:
        """The result as it is now that somebody has moved the branch. Nothing is recorded."""
        from planproof.runner.history import landings_since

        record = Record(self._record.journal, self._record.run)
        state, recorded = record.state, record.result(live=live)
        moved = BranchMoved(tip, landings_since(self.repository, state, tip))
        fold(state, Entry(state.number + 1, state.now, moved))
        result = record.result(live=False)
        reason = (
            f"{result.branch} is no longer at {(recorded.tip or '')[:10]}, where the run left it. "
            f"Nothing has been proven of {tip[:10]}."
        )
        return replace(
            result,
            state="unfinished" if result.state == "done" else result.state,
            reason=f"{reason} {result.reason or ''}".strip(),
            notes=recorded.notes,
            branch_moved=True,
        )

    def log(self, step: str, log: Log) -> str:
        return self.paths.logs.read(step, log)

    def activity(self) -> dict[str, str]:
        with self._lock:
            states = self._record.states if self.live else []
            steps = [running.step for state in states for running in state.running.values()]
        doing = {s.unit: self.paths.logs.activity(s.id) for s in steps if isinstance(s, UnitStep)}
        return {task: text for task, text in doing.items() if text}

    def approve(self, task: str | None = None, token: str | None = None) -> str | None:
        """Approve the plan, or what the task is waiting for. Returns the task, which may be left out."""
        result = self.result()
        result = result.sync or result
        asking = {t.id: t.question for t in result.all_tasks if t.question}
        if result.question:
            if task:
                raise PlanproofError("The plan itself is waiting.", "Approve it first: `planproof approve`.")
            self.decide("approve", token=token or result.question.token)
            return None
        if task is None:
            task = _only_one_of(asking)
        asked = asking.get(task)
        self.decide("approve", task, token=token or (asked.token if asked else ""))
        return task

    def decide(
        self, decision: Decision, task: str | None = None, message: str = "", token: str = "", seen: str = ""
    ) -> None:
        """Record a decision, and wake the live runner or else write the new status back."""
        MESSAGE.check(len(message), "The message", "Put the details in a committed file, and name that.")
        event = Decided(decision, task, mask(printable(message)), token, reopens=True, seen=seen)
        with self._lock:
            self._record.catch_up()
            if error := objection(state_to_decide(self._record.state, event), event):
                raise error
            self._record.append(event)
            if not runner_listens(self.paths.wakeup, wake=True) and (lock := take_lock(self.paths.lock)):
                with lock:
                    WriteBack(self.repository, self.rules).update(self._record.result(live=False))

    def foresee(self, decision: Decision, task: str, seen: str = "") -> RunResult:
        """The result as it would be after a `retry` or a `skip`. Nothing is recorded."""
        event = Decided(decision, task, seen=seen)
        with self._lock:
            record = Record(self._record.journal, self._record.run)
        if error := objection(state_to_decide(record.state, event), event):
            raise error
        fold(record.state, Entry(record.state.number + 1, record.state.now, event))
        result = record.result(live=False)
        return result.sync if result.sync and self.live else result


def _only_one_of(asking: dict[str, Question]) -> str:
    if not asking:
        raise PlanproofError(
            "Nothing is waiting for approval.", "See where the run stands with `planproof status`."
        )
    if len(set(asking.values())) > 1:
        raise PlanproofError(
            f"Several tasks are waiting: {', '.join(asking)}.", "Name one: `planproof approve TASK`."
        )
    return next(iter(asking))


def _plan_path(repository: Repository, argument: str, cwd: Path, names: list[str]) -> str:
    """The path under which the plan's run is stored, even if the plan has since been moved or broken."""
    for base in (cwd, repository.root):
        with suppress(ValueError):
            if (path := (base / argument).resolve().relative_to(repository.root).as_posix()) in map(
                plan_of_run, names
            ):
                return path
    from planproof.plans.load import load_plan

    return load_plan(repository.root, argument, cwd=cwd).path
