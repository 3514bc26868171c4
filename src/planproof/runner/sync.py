"""Opens a sync, for the session to drive like any run, and moves the branch once it is green."""

import re

from msgspec.structs import replace

from planproof.engine.questions import plan_question
from planproof.engine.state import State
from planproof.model.display import counted
from planproof.model.errors import PlanproofError
from planproof.model.events import Base, BranchMoved, Decided, Event, InSync, SyncEnded, SyncOpened, SyncStep
from planproof.model.judgement import having
from planproof.model.options import Options
from planproof.model.plan import Plan, Task
from planproof.model.rules import Rules
from planproof.runner.base import base_of, stands_on
from planproof.runner.history import landings_since
from planproof.runner.moves import moves_onto, tasks_of
from planproof.runner.resolve_rules import resolve_rules
from planproof.runner.run import Record
from planproof.runner.session import Session
from planproof.runner.write_back import WriteBack
from planproof.steps.commit.land import Branch
from planproof.workspace.preflight import preflight


class _SyncRecord(Record):
    """The run's journal as its sync sees it: the state is the sync's, and so is each event appended."""

    def __init__(self, whole: Record, state: State) -> None:
        self._whole = whole
        super().__init__(whole.journal, whole.run)
        self.state = state

    @property
    def states(self) -> list[State]:
        return self._whole.states

    def catch_up(self) -> None:
        self._whole.catch_up()

    def append(self, event: Event) -> None:
        assert isinstance(event, SyncStep)
        self._whole.append(InSync(event))


class Syncing:
    """A sync of the run that a session holds: `open` it, drive the session, `move_branch` and `close`."""

    def __init__(self, session: Session) -> None:
        self._session, self._record, self._repository = session, session.record, session.repository
        self._state = session.state

    def open(self, onto: str | None, options: Options, *, yes: bool) -> str | None:
        """Turn the session to the sync. If there is nothing to move, say why instead."""
        state, repository, name = self._state, self._repository, self._state.rules.branch
        if state.rules.policy.land == "current":
            if onto is None:
                return f"The run's commits are on {name} itself, so there is nothing to move."
            raise PlanproofError(
                f"The run landed on {name}, which is your own branch, and Planproof never rewrites that.",
                f"Rebase it onto {onto} yourself, or merge. `planproof run` then proves the result.",
            )
        if unfinished := state.unfinished_sync:
            onto = onto or unfinished.base.name
        self._follow_branch()
        old = base_of(repository, state)
        base = self._base(onto, old)
        if stands_on(repository, state.tip, base.commit, old):
            return self._give_up(f"{name} is on top of {base.name} already.")
        only_old = (old.commit if old else base.commit, f"^{base.commit}", "--")
        left_behind = set(repository.git.text("rev-list", "--ignore-missing", *only_old).split())
        if not (moves := moves_onto(repository, state, base, left_behind)):
            return self._give_up(f"{name} has no commit that {base.name} lacks.")
        plan = self._plan(list(tasks_of(repository, state, base, moves, options)))
        rules, notes = self._rules(plan, base, options)
        if old and left_behind:
            count = counted(len(left_behind), "commit")
            notes.append(f"The sync leaves behind {count} that {old.name} had and {base.name} does not have.")
        self._record.append(SyncOpened(rules, base, tuple(moves), tuple(notes)))
        assert state.sync
        if (asked := plan_question(state.sync.state)) and yes and not plan.consents:
            self._record.append(Decided("approve", token=asked.token))
        self._session.record = _SyncRecord(self._record, state.sync.state)
        return None

    def _give_up(self, why: str) -> str:
        if self._state.sync:
            self._record.append(SyncEnded(moved=False))
        return why

    def _follow_branch(self) -> None:
        """Take in whatever others have committed to the branch, so that it moves too."""
        state = self._state
        if state.rules.hosted and state.running:
            raise PlanproofError("Work has been handed out.", "Finish it with `planproof submit`, then sync.")
        branch = Branch(self._session.pool, state.rules.branch)
        branch.undo_agent_commit(state.tip)
        if branch.tip is None and state.has_commits:
            raise PlanproofError(
                f"The branch {branch.name} is gone, so there is nothing to move.",
                f"If that was a mistake, bring it back with `git branch {branch.name} {state.tip[:12]}`.",
            )
        if branch.tip and branch.tip != state.tip:
            self._record.append(BranchMoved(branch.tip, landings_since(self._repository, state, branch.tip)))

    def _base(self, onto: str | None, old: Base | None) -> Base:
        repository, name = self._repository, onto or (old.name if old else None)
        if not (name and (commit := repository.resolve(name))):
            cause = f"There is no branch or commit {name}." if name else "The run's base branch is not known."
            raise PlanproofError(cause, "Name the one to move onto with `planproof sync --onto REF`.")
        ref = repository.git.maybe("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name)
        branch = re.fullmatch(r"refs/(?:heads|remotes)/(.+)", ref or "")
        return Base(branch[1] if branch else commit, commit)

    def _plan(self, tasks: list[Task]) -> Plan:
        """Return the run's plan with these tasks. Its acceptance commands hold only for a complete run."""
        state = self._state
        acceptance = state.rules.plan.acceptance if state.complete else ()
        if state.final and not having("fail", state.final.gates):
            # The final gate has no agent to turn to, so the last commit answers for them first.
            tasks[-1] = replace(tasks[-1], verify=(*tasks[-1].verify, *acceptance))
        return replace(state.rules.plan, tasks=tuple(tasks), acceptance=acceptance, unfinished=None)

    def _rules(self, plan: Plan, base: Base, options: Options) -> tuple[Rules, list[str]]:
        """Return the run's rules with these flags, less those that choose tasks or where they land."""
        run, unfinished = self._state.rules, self._state.unfinished_sync
        earlier = unfinished.state.rules if unfinished else run
        options = replace(options, land=None, only=(), start=None, dry_run=False, if_changed=None)
        asked = (self._repository, plan, replace(options, land="branch", examine=False), earlier)
        try:
            rules, notes = resolve_rules(*asked, hosted=False, ask_model=None)
        except PlanproofError:
            if earlier.agent or options.agent or options.agent_cmd:
                raise
            rules, notes = resolve_rules(*asked, hosted=True, ask_model=None)  # a clean move needs no agent
        switches = ("one_at_a_time", "ahead", "timing", "stop_resets", "keep_worktree")
        policy = replace(rules.policy, jobs=1, batch="task", **dict.fromkeys(switches, False))
        rules = replace(rules, plan=plan, policy=policy, options=options, hosted=False, onto=base.name)
        notes += preflight(self._repository, rules.config)
        config = replace(rules.config, suite="all")  # so that each failure is met where an agent can mend it
        return replace(rules, config=config, marks_in_commit=run.marks_in_commit), notes

    def move_branch(self) -> str:
        """Move the branch to the commits that the sync has proven, and say what was done."""
        sync, state = self._state.sync, self._state
        assert sync
        branch, kept = Branch(self._session.pool, state.rules.branch), f"synced/{sync.old_tip[:12]}"
        branch.undo_agent_commit(sync.old_tip)
        self._repository.keep(kept, sync.old_tip)
        if branch.require_present(sync.old_tip) == sync.old_tip:
            branch.advance(sync.state.tip, f"planproof: sync onto {sync.base.name}", rewrite=True)
        if branch.tip != sync.state.tip:
            raise PlanproofError(
                f"Somebody has moved {branch.name} during the sync, so it stays where they put it.",
                "Run the same command again: their commits then move too.",
            )
        self._record.append(SyncEnded(moved=True))
        commits = counted(sum(bool(unit.commit) for unit in sync.state.units), "commit")
        return f"{branch.name} is now {commits} on top of {sync.base.name}. It was refs/planproof/{kept}."

    def close(self) -> None:
        """Turn the session back to the run, and bring the plan's status files in line with that."""
        self._session.record = self._record
        WriteBack(self._repository, self._state.rules).update(self._record.result(live=False))
