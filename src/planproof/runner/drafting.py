"""Asks an agent for drafts of a plan until one passes its checks.

Each call's receipt is kept until the plan is written, so the same command after a kill pays for none again.
"""

import hashlib
import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from planproof.engine.scheduling.limits import available_agent, limited_until, note_reply, over_budget
from planproof.engine.state import State
from planproof.engine.units import Unit
from planproof.journal.evidence_cache import EvidenceCache
from planproof.journal.receipts import Receipts
from planproof.languages.table import TOOLING
from planproof.model.config import AgentChoice
from planproof.model.content import short_digest
from planproof.model.display import one_line
from planproof.model.errors import PlanproofError
from planproof.model.options import Options
from planproof.model.plan import Plan, Task
from planproof.model.planning import PlanningResult, PlanningState
from planproof.model.result import Observer
from planproof.plans.drafts import Faults
from planproof.plans.text.source import read_text, shown
from planproof.runner.driver import StepSink
from planproof.runner.resolve_rules import resolve_rules
from planproof.runner.session import Session
from planproof.steps.context import StepContext
from planproof.steps.draft import Draft, Drafted, write_draft
from planproof.steps.turn.worktree import release
from planproof.workspace.files import write_atomically
from planproof.workspace.preflight import preflight
from planproof.workspace.workspace import Workspace

ATTEMPTS = 3
_TASK = Task("plan", "Write the plan", review="none", examine=False)


class Accepted(NamedTuple):
    content: bytes
    report: str = ""


class Drafting:
    def __init__(
        self, session: Session, path: str, options: Options, observer: Observer, mended: Plan | None = None
    ) -> None:
        """With a plan to mend, what its run has spent counts against the budget too."""
        self._session, self._path, self._observer = session, path, observer
        self._folder = session.paths.folder / "planning"
        self.receipts = Receipts(self._folder / "receipts")
        self._unit, self._run = Unit((_TASK,), _TASK), session.state if mended else State()
        # Nothing has been approved, so none of the plan's own commands may be among the rules.
        plan = Plan(path, "native", "plan", "", (_TASK,), documents=mended.documents if mended else ())
        who = Options(agent=options.agent, agent_cmd=options.agent_cmd, model=options.model, land="branch")
        self.rules, notes = resolve_rules(
            session.repository, plan, who, self._run.pinned, hosted=False, ask_model=None
        )
        preflight(session.repository, self.rules.config)
        self._state = State(self.rules)
        self._say(*(f"Note: {note}" for note in notes))

    def draft(self, step: Draft, check: Callable[[str], Faults]) -> Accepted | PlanningResult:
        """Return a draft without faults, or else the last with only minor ones, or else why there is none."""
        try:
            return self._draft(step, check)
        finally:
            release(
                self._session.pool, self._session.processes.owner, [u.id for u in self._session.state.active]
            )

    def _draft(self, step: Draft, check: Callable[[str], Faults]) -> Accepted | PlanningResult:
        job, usable, original = short_digest(*step.brief, step.base, repr(step.start)), None, step.start
        for call in itertools.count(1):
            step = replace(step, id=f"plan-{job}-{call}")
            drafted = self.receipts.get(step.id, Drafted) or self._call(step)
            if isinstance(drafted, str):
                return self.result("paused", drafted)
            reply = drafted.reply
            self._unit.usage += reply.usage
            self._unit.seconds += drafted.seconds
            step = replace(step, start=drafted.content or step.start)
            if reply.end in ("limited", "unavailable", "refused"):
                continue
            faults = self._faults(drafted, check)
            usable = usable if faults.major else Accepted(drafted.content, reply.text)
            causes = (*faults.major, *faults.minor)
            if not causes or drafted.stopped or step.attempt == ATTEMPTS:
                break
            self._say(f"Draft {step.attempt} goes back: {one_line(' '.join(causes), 300)}")
            step = replace(step, attempt=step.attempt + 1, faults=causes, conversation=reply.conversation)
        if usable:
            return usable
        kept = f"\nThe last draft is kept in {self.keep(step.start)}" if step.start != original else ""
        self.receipts.keep_only(())
        why = "\n".join(f"  {cause}" for cause in faults.major[:20])
        return self.result("failed", f"No draft passed, so {self._path} was not written:\n{why}{kept}")

    def _faults(self, drafted: Drafted, check: Callable[[str], Faults]) -> Faults:
        if drafted.stopped:
            return Faults([f"The agent gave up: {drafted.stopped}"])
        if drafted.reply.end != "finished":
            return Faults([drafted.reply.error])
        if not drafted.content.strip():
            return Faults(["Nothing was written to the file that PLANPROOF_OUTPUT names."])
        try:
            return check(read_text(self._session.repository.root / self.keep(drafted.content), self._path))
        except PlanproofError as error:
            return Faults([f"{error.cause} {error.mend}"])

    def _call(self, step: Draft) -> Drafted | str:
        """Call the agent once its rate limit has lifted. Returns the reason instead if a budget is spent."""
        session, state, rules = self._session, self._state, self.rules
        assert rules.agent
        wanted = replace(rules.agent, model=rules.ladder[-1]) if rules.ladder else rules.agent
        state.usage_by_model = {"": self._run.usage + self._unit.usage}
        state.seconds, state.now = self._run.seconds + self._unit.seconds, time.time()
        if spent := over_budget(state, self._unit):
            return spent
        agent = self._await(wanted)
        self._say(f"Asking {agent.name} for draft {step.attempt} of {self._path}.")
        workspace = Workspace.open(
            session.repository, rules.config, session.processes, TOOLING, confined=rules.confined
        )
        sink = StepSink(step, session.paths.logs, self._observer)
        context = StepContext(rules, workspace, EvidenceCache(self._folder / "evidence"), self.receipts, sink)
        drafted = write_draft(step, agent, context)
        self._say(*(f"Note: {note}" for note in drafted.notes))
        state.now = time.time()
        note_reply(state, agent, drafted.reply)
        if state.halted:
            raise PlanproofError(state.halted.cause, state.halted.mend)
        return drafted

    def _await(self, wanted: AgentChoice) -> AgentChoice:
        while (agent := available_agent(self._state, wanted)) is None:
            until = limited_until(self._state) or self._state.now
            self._say(f"The agent is limited or cannot be reached. Waiting until {time.ctime(until)}.")
            time.sleep(until - self._state.now)
            self._state.now = until
        return agent

    def keep(self, content: bytes) -> str:
        """Store a version of the plan outside the checkout's files, and return its path."""
        file = self._folder / f"{hashlib.sha256(content).hexdigest()[:8]}-{Path(self._path).name}"
        write_atomically(file, content)
        return shown(self._session.repository.root, file)

    def result(self, state: PlanningState, reason: str) -> PlanningResult:
        return PlanningResult(self._path, state, reason, usage=self._unit.usage)

    def _say(self, *lines: str) -> None:
        for line in lines:
            self._observer.activity(_TASK.id, line)
