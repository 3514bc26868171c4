"""Has an agent rewrite the tasks of a plan that cannot go on."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path

from msgspec.structs import replace

from planproof.agents.planning_prompts import gate_evidence, reconcile_brief, task_evidence
from planproof.engine.identity import match_run
from planproof.engine.state import State
from planproof.model.display import trimmed
from planproof.model.events import Rewritten
from planproof.model.options import Options
from planproof.model.plan import Plan, Status
from planproof.model.planning import PlanningResult
from planproof.model.result import Observer
from planproof.operations.merged_plans import verify_merged
from planproof.operations.plans import checked, find_plan
from planproof.plans.drafts import Faults, new_ticks, rewrite_faults, worded
from planproof.plans.load import read_plan
from planproof.plans.lowering import lowerings
from planproof.plans.preflight import obstacles
from planproof.plans.workflows.improve import index, reconciling
from planproof.runner.drafting import Drafting
from planproof.runner.rewrites import remember_lowered
from planproof.runner.run import NoRunError, Run, present_tip
from planproof.runner.session import Session, recovered_repository
from planproof.steps.draft import Draft
from planproof.text.encoding import decode


def reconcile(
    argument: str | None, options: Options, observer: Observer, *, yes: bool
) -> Iterator[PlanningResult]:
    """Yield a result for each plan that is meant. `yes` lets the criteria of a merged plan be run."""
    repository = recovered_repository()
    for plan in _meant(repository.root, argument, options):
        with Session(repository, plan.path) as session:
            if plan.format == "improve":
                yield _reconcile_improve(session, plan, options, observer, yes=yes)
            else:
                evidence = [*_evidence_of_run(session), *_evidence_of_plan(session, plan)]
                yield _rewrite(session, plan, evidence, options, observer)


def _meant(root: Path, argument: str | None, options: Options) -> list[Plan]:
    """The named plan, or else that of the latest run. A folder of improve plans means them all."""
    folders = [Path(argument).absolute()] if argument else [root / name for name in index.FOLDERS]
    if argument is None:
        with suppress(NoRunError), Run.find(None) as run:
            if run.rules.plan.format != "improve":
                argument, folders = str(root / run.rules.plan.path), []
    indexed = (folder for folder in folders if folder.is_dir() and index.read_index(root, folder).entries)
    names = [str(path) for folder in indexed for path in index.plan_files(folder)]
    return [find_plan(root, name, options, cwd=Path.cwd()) for name in names or [argument or ""]]


def _reconcile_improve(
    session: Session, plan: Plan, options: Options, observer: Observer, *, yes: bool
) -> PlanningResult:
    """Verify the plan if it is done, or else rewrite it if it is blocked or has drifted. Its row decides."""
    repository, status = session.repository, plan.tasks[0].status
    if plan.faults:
        return PlanningResult(plan.path, "paused", f"{plan.path}: {' '.join(worded(plan.faults))}")
    if status == "done":
        return verify_merged(session, plan, observer, yes=yes)
    evidence = reconciling.setbacks(plan, repository) if status in ("pending", "blocked") else []
    if status == "blocked":
        evidence += _evidence_of_run(session)
    return _rewrite(session, plan, evidence, options, observer)


def _rewrite(
    session: Session, plan: Plan, evidence: list[str], options: Options, observer: Observer
) -> PlanningResult:
    repository, state, is_improve = session.repository, session.state, plan.format == "improve"
    root, path = repository.root, repository.root / plan.path
    if not evidence:
        return PlanningResult(plan.path, "done", f"{plan.path} has nothing failed, blocked or drifted.")
    drafting, original = Drafting(session, plan.path, options, observer, plan), path.read_bytes()
    config, finished, base = drafting.rules.config, _finished(state, plan), _base(session)
    known = worded(obstacles(plan, root, config.projects))

    def check(text: str) -> Faults:
        new = read_plan(root, path, text)
        faults = list(rewrite_faults(plan, new, finished)) or list(_identity_faults(state, plan, new))
        if path.suffix.lower() != ".json":
            faults += new_ticks(decode(original), text)
        if is_improve and not faults:
            faults += reconciling.drift_left(new, text, repository)
        # What stood in the way before may be for a person to mend, by installing it.
        return Faults(
            [*faults, *(o for o in worded(obstacles(new, root, config.projects)) if o not in known)]
        )

    brief = reconcile_brief(plan, finished, base, evidence)
    draft = drafting.draft(Draft("", brief, base, path.suffix, original), check)
    if isinstance(draft, PlanningResult):
        return draft
    new, kept = read_plan(root, path, decode(draft.content)), drafting.keep(original)
    # These come first, so that no kill leaves a rewrite without them.
    if lowerings(plan, new, config.rules):
        remember_lowered(repository, plan, config.rules)
    if state.nonce:
        session.record.append(Rewritten())
    drafting.write(draft.content, original)
    if is_improve and plan.tasks[0].status == "blocked":
        reconciling.set_status(root, plan, "TODO")
    before, after = (decode(data).splitlines() for data in (original, path.read_bytes()))
    earlier, agent = state.pinned, Options(agent=options.agent, agent_cmd=options.agent_cmd)
    flags = (replace(earlier.options, only=(), start=None) if earlier else agent).as_flags()
    return replace(
        drafting.result("done", f"Rewrote {plan.path}. The version before is kept in {kept}"),
        plan=checked(root, _as_run(state, read_plan(root, path, decode(path.read_bytes())))),
        diff="\n".join(unified_diff(before, after, f"a/{plan.path}", f"b/{plan.path}", lineterm="")),
        report=trimmed(draft.report.strip(), 2000),
        next=("planproof", "next" if earlier and earlier.hosted else "run", plan.path, *flags),
    )


def _finished(state: State, plan: Plan) -> list[str]:
    return [task.id for task in _as_run(state, plan).tasks if task.status in ("done", "skipped")]


def _as_run(state: State, plan: Plan) -> Plan:
    """Return the plan with the tasks marked that its run has landed or skipped."""
    new_ids = match_run(state, plan, "keep")[1] if state.nonce else {}
    closed: dict[str | None, Status] = {
        new_ids.get(task.id): "skipped" if unit.status == "skipped" else "done"
        for unit in state.units
        if unit.touched and (unit.status in ("done", "skipped") or unit.commits)
        for task in unit.members
    }
    tasks = (replace(task, status=closed.get(task.id, task.status)) for task in plan.tasks)
    return replace(plan, tasks=tuple(tasks))


def _evidence_of_plan(session: Session, plan: Plan) -> Iterator[str]:
    """Yield what the plan's files and the preflight have against it."""
    left = _as_run(session.state, plan)
    yield from worded((*plan.faults, *checked(session.repository.root, left).warnings[len(plan.warnings) :]))
    for task in left.tasks:
        if task.status in ("failed", "blocked"):
            yield f"The plan's files record task {task.id} as {task.status}."


def _evidence_of_run(session: Session) -> Iterator[str]:
    if session.state.nonce:
        result = session.result()
        for task in result.all_tasks:
            if task.status == "failed" or (task.question and task.question.kind == "review"):
                yield task_evidence(task)
        yield from (f"After the last task: {text}" for text in gate_evidence(result.final_gates))


def _identity_faults(state: State, old: Plan, new: Plan) -> Iterator[str]:
    """Say so if the run would not know its finished work in the rewrite."""
    if state.nonce and state.has_commits:
        before, after = (match_run(state, version, None)[0] for version in (old, new))
        if before.same_plan > after.same_plan or len(after.doubts) > len(before.doubts):
            yield "Its finished tasks can no longer be recognised. Keep the tasks' titles and their order."


def _base(session: Session) -> str:
    """The commit that the rest of the plan will be carried out on."""
    repository, state = session.repository, session.state
    head = repository.resolve("HEAD") or ""
    tip = present_tip(repository, state) if state.nonce and state.has_commits else head
    return head if repository.is_ancestor(tip, head) else tip
