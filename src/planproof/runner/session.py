"""Holds a run's lock, starts or resumes the run, and drives it."""

import secrets
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress

from msgspec.structs import replace

from planproof.engine.questions import plan_question
from planproof.engine.scheduling.agenda import Agenda, agenda
from planproof.engine.state import State
from planproof.engine.transitions.plan_changes import trailers_by_name
from planproof.journal.receipts import Receipts
from planproof.journal.store import Journal
from planproof.languages.table import TOOLING
from planproof.model.errors import PlanproofError
from planproof.model.events import Decided, Forgotten, Halted, Opened, Pinned, Selection, Trailer
from planproof.model.options import Options
from planproof.model.plan import Plan
from planproof.model.result import Observer, RunResult
from planproof.plans.table import format_named
from planproof.runner import preconditions, workflow_actions
from planproof.runner.agent_roles import AskModel
from planproof.runner.cluster import coordinating
from planproof.runner.driver import Driver
from planproof.runner.paths import DRY_RUN, RunPaths
from planproof.runner.resolve_rules import resolve_rules
from planproof.runner.run import Record
from planproof.runner.wakeup import Wakeup
from planproof.runner.write_back import WriteBack
from planproof.steps.commit.land import Branch
from planproof.steps.commit.trailers import landed_tasks, squashed_tasks
from planproof.steps.performer import LocalPerformer, Performer
from planproof.steps.turn.worktree import take_over_moved
from planproof.workspace.files import take_lock
from planproof.workspace.git import interrupted_writes
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.pool import Pool
from planproof.workspace.preflight import preflight
from planproof.workspace.workspace import Workspace


class Session(AbstractContextManager["Session"]):
    def __init__(
        self, repository: Repository, plan_path: str, *, dry_run: bool = False, queue: bool = False
    ) -> None:
        """With `queue`, wait for another runner to finish rather than be refused."""
        self.repository, self.pool = repository, Pool(repository, TOOLING)
        self.paths = RunPaths(repository, plan_path + DRY_RUN * dry_run)
        with ExitStack() as stack:
            lock = take_lock(self.paths.lock, wait=queue)
            if lock is None:
                raise PlanproofError(
                    f"Another Planproof is already running {plan_path}.",
                    "Follow it with `planproof status`, or end it with `planproof stop`.",
                )
            stack.enter_context(lock)
            self.processes = self.paths.processes()
            self.processes.end_orphans()
            self.wakeup = Wakeup(self.paths.wakeup)
            stack.callback(self.wakeup.close)
            journal = Journal(repository.state_dir)
            stack.callback(journal.close)
            self.record = Record(journal, self.paths.run)
            self._recover()
            self._close = stack.pop_all().close

    def _recover(self) -> None:
        """Clear away what a killed git left, and pick up the work that a move of the repository stranded."""
        self.pool.recover()
        interrupted_writes.recover(self.repository)
        if self.state.nonce:
            self.repository.unlock_kept(f"{self.state.nonce}-")
        take_over_moved(self.pool, self.state.nonce, Receipts(self.paths.folder / "receipts"))

    def __exit__(self, *_: object) -> None:
        self._close()

    @property
    def state(self) -> State:
        return self.record.state

    def result(self) -> RunResult:
        self.record.catch_up()
        return self.record.result(live=False)

    def open(
        self,
        plan: Plan,
        options: Options,
        *,
        yes: bool,
        hosted: bool = False,
        ask_model: AskModel | None = None,
    ) -> None:
        """Check what must hold, pin the rules and choose the tasks. Runs nothing of the plan's."""
        state, repository = self.state, self.repository
        preconditions.refuse_faults(plan)
        selection = preconditions.selection_of(plan, options)
        earlier = state.pinned if state.nonce else None
        rules, notes = resolve_rules(repository, plan, options, earlier, hosted=hosted, ask_model=ask_model)
        notes += preflight(repository, rules.config)
        afresh = earlier and options.dry_run and self.result().state in ("done", "failed")
        begun = not afresh and any(unit.touched and unit.status != "pending" for unit in state.units)
        format_named(plan.format).check(replace(plan, policy=rules.policy), repository, resuming=begun)
        notes += preconditions.check_checkout(repository, rules)
        preconditions.check_branch_name(repository, rules.branch)
        if afresh:
            self.record.append(Forgotten())
        # A host asks for work again and again, which must not cost a new baseline each time.
        in_hand = any(running.current for running in state.running.values())
        goes_on = hosted and in_hand and earlier == rules and not (state.halted or state.stopped)
        if state.pinned != rules:
            self.record.append(Pinned(rules))
        workflow_actions.retry_reset_tasks(self.record)
        if not goes_on:
            self.resume(selection, tuple(notes))
        self._refuse_unmet_dependencies()
        asked = plan_question(state)
        if asked and ((yes and not plan.consents) or self._other_run().approved_digest == plan.digest):
            self.record.append(Decided("approve", token=asked.token))

    def _other_run(self) -> State:
        """The dry run of this plan, or its real one. An approval of the plan holds for both."""
        rules = self.state.rules
        return Record(self.record.journal, rules.plan.path + ("" if rules.dry_run else DRY_RUN)).state

    def resume(self, selection: Selection, notes: tuple[str, ...] = ()) -> None:
        """Record the branch's tip, what git says has landed, and the tasks that are asked for."""
        state, tip = self.state, self._tip()
        trailers = landed_tasks(self.repository, state.rules.plan, tip)
        named = trailers_by_name(state, trailers)
        lost = [
            Trailer(*unit.landed_as, unit.commit, unit.progress.proof.overridden)
            for unit in state.units
            if unit.commit and unit.landed_as and unit.landed_as not in named
        ]
        trailers += squashed_tasks(self.repository, lost, tip)
        if not state.active and not any(unit.commit for unit in state.units):
            notes += preconditions.check_old_branch(self.repository, state.rules, tip)
        self.record.append(Opened(state.nonce or secrets.token_hex(3), tip, trailers, selection, notes))

    def _tip(self) -> str:
        state, rules = self.state, self.state.rules
        if rules.dry_run and state.tip != state.origin:
            return state.tip  # it has built on commits that no branch holds
        branch = Branch(self.pool, rules.branch)
        if rules.policy.land == "current" and branch.tip:
            return branch.tip
        if state.tip:
            branch.undo_agent_commit(state.tip)
        head = self.repository.resolve("HEAD")
        assert head, "preflight refuses an empty repository"
        # A branch with nothing of its own, or one that was merged, goes on from HEAD.
        return branch.tip if branch.tip and not self.repository.is_ancestor(branch.tip, head) else head

    def _refuse_unmet_dependencies(self) -> None:
        state = self.state
        if state.rules.policy.implied_order or state.rules.policy.one_at_a_time:
            return
        for unit in state.units:
            wanted = unit.task.depends_on if state.is_selected(unit) and unit.task.listed else ()
            for other in (state.by_task[id] for id in wanted if unit.status == "pending"):
                if other.status in ("pending", "active") and not state.is_selected(other):
                    raise PlanproofError(
                        f"Task {unit.id} depends on {other.id}, which is not done and was not asked for.",
                        f"Run {other.id} first, or with it.",
                    )

    def _workspace(self) -> Workspace:
        rules = self.state.rules
        return Workspace.open(self.repository, rules.config, self.processes, TOOLING, confined=rules.confined)

    def local_performer(self) -> LocalPerformer:
        return LocalPerformer(self.state.rules, self._workspace(), self.paths.folder)

    def drive(self, observer: Observer | None = None, *, wait: bool = False) -> RunResult:
        """Go on until nothing is due. With `wait`, stay while a person's decision could change that."""
        state, observer = self.state, observer or Observer()
        self.record.catch_up()
        if plan_question(state):
            return self.result()
        write_back = WriteBack(self.repository, state.rules)

        def changed(due: Agenda) -> None:
            result = self.record.result(live=True, due=due)
            observer.changed(result)
            write_back.update(result)

        def linger(due: Agenda) -> bool:
            asking = any(map(state.is_selected, due.survey.questions))
            return wait and asking and not (state.stopped or state.halted)

        try:
            with self._performer() as performer:
                changed(agenda(state))
                self._begin()
                driver = Driver(
                    self.record, performer, self.processes, self.wakeup, self.paths.logs, observer, changed
                )
                driver.drive(linger=linger)
                self._end()
        except PlanproofError as error:
            with suppress(PlanproofError):
                self.record.append(Halted(error.cause, error.mend))  # for `status` to show
            raise
        if state.halted:
            raise PlanproofError(state.halted.cause, state.halted.mend)
        return self.result()

    def land_accepted(self, task: str, observer: Observer) -> None:
        """Resume the run for one task that a person has accepted, which needs no agent."""
        asked_for = self.state.selection
        self.resume(Selection(only=(task,), wrap_up=False))
        self.drive(observer)
        self.resume(Selection(only=asked_for.only))

    def _performer(self) -> AbstractContextManager[Performer]:
        if self.state.rules.options.cluster and not self.state.rules.hosted:
            return coordinating(self.state, self.paths, self.local_performer())
        return nullcontext(self.local_performer())

    def _begin(self) -> None:
        """Try the hooks and make the first changes to the repository, now that the plan is approved."""
        state, rules = self.state, self.state.rules
        if not agenda(state).steps:
            return
        if not state.running:
            found = preconditions.check_hooks(state, self._workspace(), self.paths.folder)
            if unsaid := [warning for warning in found if warning not in state.notes]:
                self.resume(state.selection, (*state.notes, *unsaid))
        if rules.dry_run:
            return
        if rules.policy.land == "current":
            if workflow_actions.commit_documents(self.repository, state, self.processes):
                self.resume(state.selection, tuple(state.notes))
            return
        branch = Branch(self.pool, rules.branch)
        if branch.tip != state.tip and (
            branch.tip is None or self.repository.is_ancestor(branch.tip, state.tip)
        ):
            branch.advance(state.tip, "planproof: start")

    def _end(self) -> None:
        state, rules = self.state, self.state.rules
        if rules.policy.land == "branch" and not rules.dry_run:
            Branch(self.pool, rules.branch).undo_agent_commit(state.tip)
        workflow_actions.keep_worktree(self.record, self.pool)
