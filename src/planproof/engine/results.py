"""Turns a run's state into the result that callers, views and formats see."""

from collections import Counter

from msgspec.structs import replace

from planproof.engine.lifecycle import UnitStage
from planproof.engine.progress import flag_key
from planproof.engine.questions import lenses, lenses_to_ask, missing_lenses, plan_question, work_token
from planproof.engine.scheduling.agenda import Agenda
from planproof.engine.scheduling.limits import limit_reason, limited_until
from planproof.engine.scheduling.readiness import given_up
from planproof.engine.state import State
from planproof.engine.survey import ChangeReader
from planproof.engine.units import Unit
from planproof.model.display import counted
from planproof.model.judgement import GateResult, Proof, having, summarised
from planproof.model.plan import Status, Task
from planproof.model.result import (
    CriterionResult,
    ModelCost,
    Question,
    RunResult,
    RunState,
    Stage,
    TaskResult,
)
from planproof.model.usage import Usage


class Results:
    """Builds results, and caches each unit's part so that a long plan stays fast."""

    def __init__(self) -> None:
        self._reader = ChangeReader()
        self._units: list[Unit] = []
        self._keys: dict[Unit, object] = {}
        self._places: dict[str, int] = {}
        self._tasks: list[TaskResult] = []
        self._listed = 0
        self._selected: tuple[str, ...] = ()
        self._landed_by: dict[Unit, str | None] = {}

    def _refresh(self, state: State, questions: dict[Unit, Question], blocked: dict[Unit, str]) -> None:
        changed = self._reader.news(state.changed)
        if self._units is not state.units:  # a new plan or grouping makes a new list
            tasks = sorted(state.rules.plan.tasks, key=lambda task: not task.listed)  # a workflow's own last
            self._units, self._keys, self._landed_by = state.units, {}, {}
            self._places = {task.id: place for place, task in enumerate(tasks)}
            self._tasks = [TaskResult(task.id, task.title, "pending") for task in tasks]
            self._listed = sum(task.listed for task in tasks)
        if changed is None:
            self._selected = tuple(task.id for task in state.rules.plan.tasks if task.id in state.selected)
        for unit in state.units if changed is None else changed & self._keys.keys():
            key = unit.version, unit.status, questions.get(unit), blocked.get(unit)
            if key != self._keys.get(unit):
                self._keys[unit] = key
                last = unit.history[-1] if unit.status == "done" and unit.history else None
                self._landed_by[unit] = (last.model or last.agent) if last else None
                for member in unit.members:
                    result = _task_result(unit, member, questions.get(unit), blocked.get(unit))
                    self._tasks[self._places[member.id]] = result

    def of(self, state: State, due: Agenda, *, live: bool) -> RunResult:
        rules, asked = state.rules, plan_question(state)
        self._refresh(state, {} if asked else due.survey.questions, due.survey.blocked)
        run_state, reason = _run_state(state, due, live=live)
        landed = Counter(self._landed_by.values() if state.usage_by_model else ())
        return RunResult(
            plan=rules.plan.path,
            format=rules.plan.format,
            title=rules.plan.title,
            branch=rules.branch,
            state=run_state,
            tasks=tuple(self._tasks[: self._listed]),
            own_tasks=tuple(self._tasks[self._listed :]),
            selected=self._selected,
            reason=reason,
            question=asked,
            base=state.origin,
            tip=state.tip,
            on_current_branch=rules.policy.land == "current",
            dry_run=rules.dry_run,
            baseline=state.baseline,
            final_gates=state.final.gates if state.final else (),
            timing=state.timed.timing if state.timed else None,
            notes=(*state.notes, *([state.timed.note] if state.timed and state.timed.note else [])),
            usage=state.usage,
            costs=tuple(ModelCost(name, usage, landed[name]) for name, usage in state.usage_by_model.items()),
            seconds=state.seconds,
            limited_until=limited_until(state) if due.limited and live else None,
            limit_reason=limit_reason(state) if (due.limited and live) or due.over_budget else None,
            worktree=state.worktree,
            flags=rules.options.as_flags(),
            hosted=rules.hosted,
            onto=rules.onto,
        )


def _run_state(state: State, due: Agenda, *, live: bool) -> tuple[RunState, str | None]:
    if asked := plan_question(state):
        return "paused", asked.text
    if live and due.steps:
        return "running", None
    if state.halted:
        return "unfinished", f"{state.halted.cause} {state.halted.mend}".strip()
    if due.steps:
        return "unfinished", None
    selected = [unit for unit in state.units if state.is_selected(unit)]
    pause = _pause_reason(state, due, selected)
    if failed := having("fail", state.final.gates if state.final else ()):
        return "failed", f"The final gate failed. {summarised(failed)}"
    if failures := [unit.id for unit in selected if unit.status == "failed"]:
        halt = " No further task was started." if given_up(state) and due.survey.ready else ""
        return "failed", f"{counted(len(failures), 'task')} failed.{halt} {pause or ''}".strip()
    if pause:
        return "paused", pause
    if not selected and any(unit.status == "pending" for unit in state.units):
        return "done", "No task is ready: each that is left depends on one that is not done."
    return "done", None if selected else "There is no task left to do."


def _pause_reason(state: State, due: Agenda, selected: list[Unit]) -> str | None:
    unfinished = [unit for unit in selected if unit.status in ("pending", "active")]
    if due.cut_short or (state.stopped and unfinished):
        return "A person stopped the run."
    if due.over_budget:
        return due.over_budget
    if waiting := [unit.id for unit in unfinished if unit in due.survey.questions]:
        return f"Waiting for a person: {', '.join(waiting[:10])}."
    if unfinished and not any(unit.status == "failed" for unit in selected):
        return f"{counted(len(unfinished), 'task')} cannot start, for want of a task that is not done."
    return state.rules.plan.unfinished if state.complete and state.selection.wrap_up else None


def _task_result(unit: Unit, member: Task, question: Question | None, blocker: str | None) -> TaskResult:
    work, proof, review = unit.progress.work, unit.progress.proof, unit.progress.review
    leads = member is unit.members[0]
    proofs = [*(each.progress.proof for each in unit.earlier if unit.status == "done"), proof]
    status: Status = "running" if unit.status == "active" else unit.status
    reason = unit.reason
    if question:
        status, reason = "waiting", question.text
    elif blocker:
        status, reason = "blocked", f"it depends on {blocker}, which is not done"
    base, shown = unit.progress.shown
    turns = {phase: count for (id, phase), count in work.turns.items() if id == member.id}
    return TaskResult(
        id=member.id,
        title=member.title,
        status=status,
        commit=unit.commit,
        commits=unit.commits,
        attempts=turns.get("implement") or turns.get("tests") or turns.get("setup", 0),
        reason=reason,
        gates=(*_gates(unit), *_earlier_doubts(unit)),
        depends_on=member.depends_on,
        lands_with=tuple(other.id for other in unit.members if other is not member),
        stage=_stage(unit) if status == "running" else None,
        question=question,
        base=base,
        candidate=shown or unit.commit,
        red_to_green=tuple(dict.fromkeys(id for each in proofs for id in each.latest.red_to_green)),
        flaky=proof.latest.flaky,
        reviews=tuple(review.reviews.values()),
        follow_ups=tuple(review.follow_ups) if leads else (),
        selfcheck=tuple(work.selfcheck),
        notes=tuple(unit.notes) if leads else (),
        overridden=next((each.overridden for each in reversed(proofs) if each.overridden is not None), None),
        history=tuple(unit.history) if leads else (),
        usage=unit.usage if leads else Usage(),
        started_at=unit.started_at,
        finished_at=unit.finished_at,
        criteria=_criteria(member, proof.current or Proof()),
        examinations=tuple(unit.examinations) if leads else (),
        text=member.text,
        is_feedback=bool(member.feedback),
        token=question.token if question else work_token(unit),
        revision=unit.progress.revision,
        wasted_turns=unit.wasted_turns if leads else 0,
    )


def _criteria(task: Task, proof: Proof) -> tuple[CriterionResult, ...]:
    proven = ((criterion.text, proof.tests_of(criterion)) for criterion in task.listed_criteria)
    return tuple(CriterionResult(text, "pass" if tests else "unchecked", tests) for text, tests in proven)


def _stage(unit: Unit) -> Stage:
    """The stage as it is shown."""
    progress = unit.progress
    if progress.work.next_turn:
        return progress.work.next_turn.phase
    if progress.stage is UnitStage.EXAMINING:
        return "examine"
    if progress.stage is UnitStage.PROVEN:
        return "review" if lenses_to_ask(unit) else "landing"
    return "red" if progress.stage is UnitStage.CHECKING_RED else "gates"


def _gates(unit: Unit) -> tuple[GateResult, ...]:
    progress, proof = unit.progress, unit.progress.proof
    gates = tuple(
        replace(gate, detail=f"{gate.detail} (judged, and let pass)")
        if gate.result == "flag" and flag_key(gate) in progress.review.passed_flags
        else gate
        for gate in progress.gates
    )
    review = _review_gate(unit) if proof.current and progress.work.change and not proof.failed else None
    return (*gates, review) if review else gates


def _earlier_doubts(unit: Unit) -> tuple[GateResult, ...]:
    """What was flagged or overridden in a finished unit's earlier commits, which are still there."""
    return tuple(
        replace(gate, detail=f"{gate.detail} (let pass in {each.commit[:7]})")
        for each in unit.earlier
        for gate in each.progress.gates
        if each.commit and unit.status == "done" and gate.result in ("flag", "fail")
    )


def _review_gate(unit: Unit) -> GateResult | None:
    reviews = list(unit.progress.review.reviews.values())
    if "review" in unit.progress.review.approvals:
        return GateResult("review", "flag", "no reviewer approved it, and a person let it pass.")
    if not lenses(unit):
        return GateResult("review", "unchecked", "nobody reviewed it.")
    if missing_lenses(unit):
        return None
    verdicts = ", ".join(f"{review.lens}: {review.verdict}" for review in reviews)
    if not all(review.independent for review in reviews):
        return GateResult(
            "review", "unchecked", f"reviewed only by the agent that hosted the run ({verdicts})."
        )
    if all(review.verdict == "approve" for review in reviews):
        approved, seen = f"approved by {counted(len(reviews), 'reviewer')}", reviews[0]
        if seen.cut:
            return GateResult("review", "unchecked", f"{approved}, on a diff cut short in {seen.cut}.")
        but = f", on a diff that only summarised {seen.summarised}" if seen.summarised else ""
        return GateResult("review", "pass", f"{approved}{but}.")
    return GateResult("review", "fail" if unit.status == "failed" else "flag", f"{verdicts}.")
