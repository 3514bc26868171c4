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
from planproof.model.events import Spent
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
from planproof.text import secrets
from planproof.text.encoding import decode
from planproof.workspace.files import sweep_drafts, write_atomically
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
        """With a plan to mend, the calls share the budget of its run, if it has one."""
        self._session, self._path, self._observer = session, path, observer
        self._folder = session.paths.folder / "planning"
        self._receipts = Receipts(self._folder / "receipts")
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
            drafted = self._receipts.get(step.id, Drafted) or self._call(step)
            if isinstance(drafted, str):
                return self.result("paused", drafted)
            reply = drafted.reply
            self._unit.usage += reply.usage
            self._unit.seconds += drafted.seconds
            step = replace(step, start=drafted.content or step.start)
            if reply.end in ("limited", "unavailable", "refused"):
                continue
            faults = self._faults(drafted, original, check)
            usable = usable if faults.major else Accepted(drafted.content, reply.text)
            causes = (*faults.major, *faults.minor)
            if not causes or drafted.stopped or step.attempt == ATTEMPTS:
                break
            self._say(f"Draft {step.attempt} goes back: {one_line(' '.join(causes), 300)}")
            step = replace(step, attempt=step.attempt + 1, faults=causes, conversation=reply.conversation)
        if usable:
            return usable
        kept = f"\nThe last draft is kept in {self.keep(step.start)}" if step.start != original else ""
        self._receipts.keep_only(())
        why = "\n".join(f"  {cause}" for cause in faults.major[:20])
        return self.result("failed", f"No draft passed, so {self._path} was not written:\n{why}{kept}")

    def _faults(self, drafted: Drafted, original: bytes, check: Callable[[str], Faults]) -> Faults:
        if drafted.stopped:
            return Faults([f"The agent gave up: {drafted.stopped}"])
        if drafted.reply.end != "finished":
            return Faults([drafted.reply.error])
        if not drafted.content.strip():
            return Faults(["Nothing was written to the file that PLANPROOF_OUTPUT names."])
        try:
            # Read from a file, so that the limits on a plan's size and encoding apply.
            text = read_text(self._session.repository.root / self.keep(drafted.content), self._path)
            faults = check(text)
        except PlanproofError as error:
            return Faults([f"{error.cause} {error.mend}"])
        added = (s for s in secrets.find(text) if s.likely and text[s.start : s.end] not in decode(original))
        leaks = (
            f"It holds {secret.kind}. Say where that is kept, and leave out its value." for secret in added
        )
        return Faults([*faults.major, *leaks], faults.minor)

    def _call(self, step: Draft) -> Drafted | str:
        """Call the agent once its rate limit has lifted. Returns the reason instead if a budget is spent."""
        session, state, rules = self._session, self._state, self.rules
        assert rules.agent
        wanted = replace(rules.agent, model=rules.ladder[-1]) if rules.ladder else rules.agent
        so_far = self._run if self._run.pinned else self._unit
        state.usage_by_model, state.seconds, state.now = {"": so_far.usage}, so_far.seconds, time.time()
        if spent := over_budget(state, self._unit):
            return spent
        agent = self._await(wanted)
        self._say(f"The agent ({agent.name}) is writing draft {step.attempt} of {self._path}.")
        workspace = Workspace.open(
            session.repository, rules.config, session.processes, TOOLING, confined=rules.confined
        )
        sink = StepSink(step, session.paths.logs, self._observer)
        context = StepContext(
            rules, workspace, EvidenceCache(self._folder / "evidence"), self._receipts, sink
        )
        drafted = write_draft(step, agent, context)
        self._say(*(f"Note: {note}" for note in drafted.notes))
        if self._run.pinned:
            model = drafted.reply.model or agent.model or agent.name
            session.record.append(Spent(model, drafted.reply.usage, drafted.seconds))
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

    def write(self, content: bytes, expected: bytes | None) -> None:
        """Put the plan in the checkout, provided that its file is as expected. None: there is none."""
        path = self._session.repository.root / self._path
        if (path.read_bytes() if path.exists() else None) != expected:
            cause = f"{self._path} was changed while the agent worked, and is left as it is."
            raise PlanproofError(cause, f"The agent's version is kept in {self.keep(content)}")
        sweep_drafts(path.parent)
        write_atomically(path, content)
        self._receipts.keep_only(())

    def result(self, state: PlanningState, reason: str) -> PlanningResult:
        return PlanningResult(self._path, state, reason, usage=self._unit.usage)

    def _say(self, *lines: str) -> None:
        for line in lines:
            self._observer.activity(_TASK.id, line)
