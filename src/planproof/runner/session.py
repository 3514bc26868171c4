"""Holds a run's lock, starts or resumes the run, and drives it."""

import secrets
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress

from msgspec.structs import replace

from planproof.engine.questions import plan_question
from planproof.engine.scheduling.agenda import Agenda, agenda
from planproof.engine.state import State
from planproof.engine.transitions.landings import records_outlast_commits
from planproof.journal.receipts import Receipts
from planproof.journal.store import Journal
from planproof.languages.table import TOOLING
from planproof.model.errors import PlanproofError
from planproof.model.events import (
    BranchMoved,
    Decided,
    Forgotten,
    Halted,
    Opened,
    Pinned,
    Selection,
    SyncEnded,
)
from planproof.model.options import Options
from planproof.model.plan import Plan, Task
from planproof.model.result import Observer, RunResult
from planproof.model.rules import Rules
from planproof.plans.feedback import with_feedback
from planproof.plans.table import format_named
from planproof.runner import preconditions, workflow_actions
from planproof.runner.agent_roles import AskModel
from planproof.runner.base import base_at_start, base_now, noting_moved_base
from planproof.runner.cluster import coordinating
from planproof.runner.driver import Driver
from planproof.runner.history import landings_since
from planproof.runner.origin import Origin, successors
from planproof.runner.paths import RunPaths, current_repository, run_name
from planproof.runner.resolve_rules import resolve_rules
from planproof.runner.rewrites import with_lowerings
from planproof.runner.run import Record, present_tip
from planproof.runner.wakeup import Wakeup
from planproof.runner.write_back import WriteBack
from planproof.steps.commit.land import Branch
from planproof.steps.performer import LocalPerformer, Performer
from planproof.steps.turn.worktree import take_over_moved
from planproof.workspace.files import take_lock
from planproof.workspace.git import interrupted_writes
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.pool import Pool
from planproof.workspace.preflight import preflight
from planproof.workspace.workspace import Workspace

_MOST_MOVES = 3
"""How often a run that had ended goes on because its branch was moved meanwhile. Then it is unfinished."""


def recovered_repository() -> Repository:
    """Return the current repository, fit to read a plan from: a killed git may have left it half written."""
    repository = current_repository()
    interrupted_writes.recover(repository)
    return repository


class Session(AbstractContextManager["Session"]):
    def __init__(
        self, repository: Repository, plan_path: str, *, dry_run: bool = False, queue: bool = False
    ) -> None:
        """With `queue`, wait for another runner to finish rather than be refused."""
        self.repository, self.pool = repository, Pool(repository, TOOLING)
        with ExitStack() as stack:
            journal = Journal(repository.state_dir)
            stack.callback(journal.close)
            self.paths = RunPaths(repository, run_name(repository, journal, plan_path, dry_run=dry_run))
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
            self.record = Record(journal, self.paths.run)
            self._recover()
            self._held = stack.pop_all()
        self._holds_plan = False

    def _recover(self) -> None:
        """Clear away what a killed git left, and pick up the work that a move of the repository stranded."""
        self.pool.recover()
        interrupted_writes.recover(self.repository)
        if self.state.nonce:
            self.repository.unlock_kept(f"{self.state.nonce}-")
        take_over_moved(self.pool, self.state.nonce, Receipts(self.paths.folder / "receipts"))
        proven = self.state.sync and self.state.sync.proven_tip
        if proven and proven == Branch(self.pool, self.state.rules.branch).tip:  # killed just after the move
            self.record.append(SyncEnded(moved=True))

    def __exit__(self, *_: object) -> None:
        self._held.close()

    @property
    def state(self) -> State:
        return self.record.state

    def result(self) -> RunResult:
        self.record.catch_up()
        result, now = self.record.result(live=False), base_now(self.repository, self.state)
        return noting_moved_base(self.repository, self.state, result, now)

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
        plan = with_lowerings(repository, plan)
        answer, options = options.if_changed, replace(options, if_changed=None)
        new_ids = successors(state, plan, answer) if state.nonce else None
        earlier = None if new_ids is None else state.rules
        if new_ids is not None:
            plan = self._with_feedback(plan, state.rules.plan.feedback)
            new_ids |= {task.id: task.id for task in plan.feedback}
        selection = preconditions.selection_of(plan, options)
        plan = self._without_stale_ticks(plan, new_ids) if new_ids else plan
        plan = self._with_reopened_tasks(plan, new_ids) if new_ids else plan
        rules, notes = resolve_rules(repository, plan, options, earlier, hosted=hosted, ask_model=ask_model)
        notes += preflight(repository, rules.config)
        if earlier and options.dry_run and self.result().state in ("done", "failed"):
            new_ids = None  # a dry run that is over starts afresh
        begun = bool(new_ids) and any(unit.touched and unit.status != "pending" for unit in state.units)
        written = replace(plan.as_written(), policy=rules.policy)
        format_named(plan.format).check(written, repository, resuming=begun)
        notes += preconditions.check_checkout(repository, rules)
        if (plan.path in plan.status_files or plan.path.startswith("/")) and not options.dry_run:
            self._lock_shared_plan(plan)
        origin = Origin(repository, self.record, plan, answer, state if state.nonce and not earlier else None)
        # Until the run is open, another could choose the same branch.
        with take_lock(repository.state_dir / "branches.lock", wait=True) or nullcontext():
            if rules.policy.land == "branch" and not (earlier and earlier.policy.land == "branch"):
                usual, rules = rules.branch, replace(rules, branch=origin.own_branch(rules))
                if rules.branch != usual:
                    notes.append(
                        f"{usual} belongs to another plan or checkout, so this run has {rules.branch}."
                    )
            preconditions.check_branch_name(repository, rules.branch)
            if new_ids is None:
                self._start(rules, origin, selection, tuple(notes))
            else:
                self._go_on(rules, new_ids, selection, tuple(notes))
        self._refuse_unmet_dependencies()
        asked = plan_question(state)
        if asked and ((yes and not plan.consents) or self._is_approved_in_other_run(plan)):
            self.record.append(Decided("approve", token=asked.token))

    def set_feedback(self, tasks: Sequence[Task]) -> None:
        """Make these the plan's follow-up tasks. It then needs approval again."""
        rules = self.state.rules
        plan = self._with_feedback(rules.plan, tasks)
        same = tuple((task.id, task.id) for task in plan.tasks if task.id in self.state.by_task)
        self.record.append(Pinned(replace(rules, plan=plan), same, self.repository.checkout_name))

    def _with_feedback(self, plan: Plan, tasks: Sequence[Task]) -> Plan:
        finished = [id for id, unit in self.state.by_task.items() if unit.status in ("done", "skipped")]
        return with_feedback(plan, tasks, finished)

    def _without_stale_ticks(self, plan: Plan, new_ids: dict[str, str]) -> Plan:
        """Return the plan without the ticks that we made for commits which have since left the branch."""
        state = self.state
        if records_outlast_commits(state.rules) or all(task.status != "done" for task in plan.tasks):
            return plan
        lost = landings_since(self.repository, state, present_tip(self.repository, state)).lost
        units = (unit for unit in state.units if unit.id in lost or (unit.has_stale_tick and not unit.commit))
        stale = {new_ids.get(member.id) for unit in units for member in unit.members}
        tasks = (replace(task, status="pending") if task.id in stale else task for task in plan.tasks)
        return replace(plan, tasks=tuple(tasks))

    def _with_reopened_tasks(self, plan: Plan, new_ids: dict[str, str]) -> Plan:
        """Return the plan without the ticks of tasks that owe a further commit, for they need an agent."""
        units = (unit for unit in self.state.units if unit.earlier and unit.status != "done")
        reopened = {new_ids.get(member.id) for unit in units for member in unit.members}
        tasks = (replace(task, status="running") if task.id in reopened else task for task in plan.tasks)
        return replace(plan, tasks=tuple(tasks))

    def _lock_shared_plan(self, plan: Plan) -> None:
        """Keep other checkouts' runs out of a plan whose one file records the progress of them all."""
        if self._holds_plan:
            return
        if not (lock := take_lock(RunPaths(self.repository, plan.path).folder / "shared")):
            raise PlanproofError(
                f"Another Planproof is already running {plan.path}, in another checkout.",
                "Wait for it to end.",
            )
        self._held.enter_context(lock)
        self._holds_plan = True

    def _start(self, rules: Rules, origin: Origin, selection: Selection, notes: tuple[str, ...]) -> None:
        """Begin a run that the journal knows nothing of, though git may have some of its commits."""
        tip = self._tip(rules)
        landings = origin.landings(tip)
        if not landings.found:
            notes += preconditions.check_old_branch(self.repository, rules, tip)
        if self.state.pinned:
            self.record.append(Forgotten())
        self.record.append(Pinned(rules, (), self.repository.checkout_name))
        base = base_at_start(self.repository, rules, tip)
        self.record.append(Opened(secrets.token_hex(3), tip, (), selection, notes, landings, base))

    def _go_on(
        self, rules: Rules, new_ids: dict[str, str], selection: Selection, notes: tuple[str, ...]
    ) -> None:
        state, is_unchanged = self.state, self.state.pinned == rules
        # A host asks for work again and again, which must not cost a new baseline each time.
        in_hand = rules.hosted and any(running.current for running in state.running.values())
        if not is_unchanged:
            self.record.append(Pinned(rules, tuple(new_ids.items()), self.repository.checkout_name))
        workflow_actions.retry_reset_tasks(self.record)
        if not (in_hand and is_unchanged) or state.halted or state.stopped:
            self.resume(selection, notes)

    def _is_approved_in_other_run(self, plan: Plan) -> bool:
        """Whether the plan's dry run, or its real one, has an approval. That holds for both."""
        rules, journal = self.state.rules, self.record.journal
        name = run_name(self.repository, journal, rules.plan.path, dry_run=not rules.dry_run)
        other = Record(journal, name).state
        return other.approved_digest == plan.digest and not plan.asks_for_more_than(other.rules.plan)

    def resume(self, selection: Selection, notes: tuple[str, ...] = ()) -> None:
        """Record the branch's tip, what became of the tasks' commits, and the tasks that are asked for."""
        state, rules = self.state, self.state.rules
        # A dry run may have built on commits that no branch holds.
        tip = state.tip if rules.dry_run and state.tip != state.origin else self._tip(rules, state.tip)
        landings = landings_since(self.repository, state, tip)
        if not (state.active or landings.found or state.has_commits):
            notes += tuple(set(preconditions.check_old_branch(self.repository, rules, tip)) - set(notes))
        base = None if state.has_commits else base_at_start(self.repository, rules, tip)
        self.record.append(Opened(state.nonce, tip, (), selection, notes, landings, base))

    def _tip(self, rules: Rules, known: str = "") -> str:
        """The commit to go on from. `known` is where the run left its branch."""
        branch = Branch(self.pool, rules.branch)
        if rules.policy.land == "current" and branch.tip:
            return branch.tip
        if known:
            branch.undo_agent_commit(known)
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

    def wait_for_approval(self) -> bool:
        """Block while the plan awaits approval from elsewhere. Returns False if the run is stopped."""
        while plan_question(self.state) and not self.state.stopped:
            self.wakeup.wait()
            self.record.catch_up()
        return not self.state.stopped

    def drive(self, observer: Observer | None = None, *, wait: bool = False) -> RunResult:
        """Go on until nothing is due. With `wait`, stay while a person's decision could change that."""
        state, observer = self.state, observer or Observer()
        self.record.catch_up()
        if plan_question(state):
            return self.result()
        write_back = WriteBack(self.repository, state.rules)

        def changed(due: Agenda) -> None:
            if state.tip != state.accounted_tip:  # a landing has found the branch elsewhere
                self._follow_branch(state.tip)
                due = agenda(state)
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
                for _ in range(_MOST_MOVES):
                    driver.drive(linger=linger)
                    self._end()
                    if (tip := present_tip(self.repository, state)) == state.tip:
                        break
                    Branch(self.pool, state.rules.branch).require_present(state.tip)
                    self._follow_branch(tip)
        except PlanproofError as error:
            with suppress(PlanproofError):
                self.record.append(Halted(error.cause, error.mend))  # for `status` to show
            raise
        if state.halted:
            raise PlanproofError(state.halted.cause, state.halted.mend)
        return self.result()

    def _follow_branch(self, tip: str) -> None:
        self.record.append(BranchMoved(tip, landings_since(self.repository, self.state, tip)))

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
        if rules.onto or not agenda(state).steps:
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
        if rules.policy.land == "branch" and rules.moves_branch:
            Branch(self.pool, rules.branch).undo_agent_commit(state.tip)
        workflow_actions.keep_worktree(self.record, self.pool)
