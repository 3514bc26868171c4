"""Performs one turn of the implementer, or a task's `Run` command."""

from contextlib import suppress

from msgspec.structs import replace

from planproof.agents.answers import Answer, shortened_report
from planproof.agents.call import Request, converse
from planproof.agents.prompt_builder import Prompts, turn_prompts
from planproof.changes.diff import as_text
from planproof.model.config import root_project
from planproof.model.display import trimmed
from planproof.model.errors import CancelledError, PlanproofError
from planproof.model.limits import KEPT_REPORT
from planproof.model.plan import Task
from planproof.model.result import Work
from planproof.model.scope import Scope
from planproof.model.steps import Change, Reply, Turn, TurnEnded
from planproof.steps.context import StepContext
from planproof.steps.examine.files import files_to_add
from planproof.steps.hand_out import hosted_prompt
from planproof.steps.turn import outside_changes
from planproof.steps.turn.surprising_files import surprising_files
from planproof.steps.turn.unlandable_files import save_ignored_files, save_submodule_edits
from planproof.steps.turn.worktree import claimed, prepare, save, save_unfinished
from planproof.text.secrets import mask, values_in
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.environment import agent_environment


def take_turn(step: Turn, context: StepContext) -> TurnEnded:
    if ended := context.receipts.get(step.id, TurnEnded):
        return ended
    with claimed(step, context.workspace) as (worktree, reused):
        # A stored reply is usable only if this worktree still has the files of that turn.
        reply = context.receipts.get(step.id, Reply) if worktree.state.unsaved == step.id else None
        if reply is None:
            prompts = _begin(worktree, step, context, reused=reused)
            try:
                reply = _call(worktree, step, context, prompts, reused=reused)
            except CancelledError:
                with suppress(PlanproofError, OSError):
                    if partial := save_unfinished(worktree):
                        context.receipts.put(step.id, partial)
                raise
            context.receipts.put(step.id, reply)
        return _end(worktree, step, context, reply)


def hand_out_turn(step: Turn, context: StepContext) -> Work:
    """Prepare the worktree for a hosted agent, and return its work. Safe to repeat."""
    with claimed(step, context.workspace) as (worktree, reused):
        _begin(worktree, step, context, reused=reused)
        brief = _prompts(worktree, step, context, interrupted=False).full
        brief = hosted_prompt(worktree, context.workspace.config.projects, brief)
        return Work(step.id, step.task.id, step.phase, str(worktree.path), brief)


def take_back_turn(step: Turn, context: StepContext, report: str) -> TurnEnded:
    if ended := context.receipts.get(step.id, TurnEnded):
        return ended
    with claimed(step, context.workspace) as (worktree, _):
        if worktree.state.unsaved != step.id:
            raise PlanproofError("The worktree of this work is gone.", "Get a new one with `planproof next`.")
        return _end(worktree, step, context, Reply("finished", mask(report)))


def _begin(worktree: Worktree, step: Turn, context: StepContext, *, reused: bool) -> Prompts:
    partial = context.receipts.get(step.id, Change)
    interrupted = worktree.state.unsaved == step.id
    if interrupted and step.task.run:  # a command is not expected to cope with its own half-done work
        save_unfinished(worktree)
        worktree.state.unsaved = None
    start = step.start if step.task.run else partial or step.start
    prepare(worktree, step, start, context, reused=reused)
    if step.exam:  # to read and run; like all that is overlaid, they stay out of the work
        worktree.overlay(_exam_files(step, context))
    if not (interrupted and context.rules.hosted):
        context.receipts.put(step.id, outside_changes.capture(worktree.repository, context.rules))
    return _prompts(worktree, step, context, interrupted=interrupted or partial is not None)


def _prompts(worktree: Worktree, step: Turn, context: StepContext, *, interrupted: bool) -> Prompts:
    path, left_out = context.rules.policy.lessons, worktree.state.left_out
    lessons = as_text(*worktree.repository.read([f"{step.base}:{path}"])) if path else ""
    examined = list(_exam_files(step, context))
    return turn_prompts(
        step, context.rules, lessons=lessons, interrupted=interrupted, left_out=left_out, examined=examined
    )


def _exam_files(step: Turn, context: StepContext) -> dict[str, bytes]:
    if step.exam is None:
        return {}
    repository, exam = context.workspace.repository, replace(step.exam, disputed=())
    return files_to_add(repository, exam, step.start.tree if step.start else repository.tree_of(step.base))


def _call(worktree: Worktree, step: Turn, context: StepContext, prompts: Prompts, *, reused: bool) -> Reply:
    if step.task.run:
        return _run_command(worktree, step.task.run, context)
    return call_agent(worktree, step, context, prompts, reused=reused)


def call_agent(
    worktree: Worktree, step: Turn, context: StepContext, prompts: Prompts, *, reused: bool
) -> Reply:
    if step.agent is None:
        raise PlanproofError(f"Task {step.task.id} needs an agent.", "Run the plan with `planproof run`.")
    variables = {"TASK": step.task.id, "PHASE": step.phase, "ATTEMPT": str(step.attempt), "LENS": ""}
    environment = agent_environment(worktree, context.workspace.config.projects)
    environment |= {f"PLANPROOF_{name}": value for name, value in variables.items()}
    # A conversation is full of its worktree's paths, so it does not move to another.
    conversation, scratch = step.conversation if reused else None, worktree.private / "agent"
    request = Request(prompts.full, prompts.follow_up, worktree.path, environment, scratch, conversation)
    reply = converse(step.agent, request, context.workspace.config, context.workspace.processes, context.sink)
    told = prompts.told if reply.end == "finished" else ()
    return replace(reply, conversation=reply.conversation and replace(reply.conversation, told=told))


def _run_command(worktree: Worktree, command: str, context: StepContext) -> Reply:
    root = root_project(context.workspace.config.projects)
    context.sink.activity(mask(command))
    context.sink.record("prompt", mask(command))
    done = context.workspace.execute(worktree, root, command)
    output = mask(trimmed(done.output))
    context.sink.record("transcript", output)
    if done.ok:
        return Reply("finished", output)
    how = "timed out" if done.timed_out else f"exited {done.exit_code}"
    return Reply("failed", output, mask(f"`{command}` {how}: {done.output.strip()[-300:]}"))


def _end(worktree: Worktree, step: Turn, context: StepContext, reply: Reply) -> TurnEnded:
    repository, tree = worktree.repository, worktree.snapshot()
    start, allowed = step.start.tree if step.start else repository.tree_of(step.base), tree
    if step.phase == "lessons":  # only the lessons file may change
        lessons = (c for c in repository.changes(start, tree) if c.path == context.rules.policy.lessons)
        allowed = repository.edited(start, {c.path: (c.new_mode, c.new_id) for c in lessons if c.new_id})
    unchanged = allowed == start
    work = step.start if unchanged else save(repository, step.id, step.base, allowed)
    if reply.end == "finished" and reply.denials and unchanged and step.start is None and not step.companions:
        error = f"The agent changed nothing, as its own permissions refused: {'; '.join(reply.denials[:5])}."
        reply = replace(reply, end="refused", error=f"{error} Allow edits and commands in its settings.")
    # A value that only its place in the code shows to be a secret may stand bare in what the agent said.
    patches = (repository.patch(step.base, change.commit, "-U0") for change in {step.start, work} if change)
    if secrets := values_in("".join(patches)):
        reply = replace(reply, text=mask(reply.text, secrets), error=mask(reply.error, secrets))
        context.sink.hide(secrets)
    notes = stray_reads(step.task, reply) if context.rules.policy.report_reads else []
    if len(reply.text) > KEPT_REPORT.most:
        kept = "Its start, its end and its labelled lines are kept, and `planproof log` has more."
        notes.append(f"The agent's report is over the limit of {KEPT_REPORT}. {kept}")
    notes += save_ignored_files(worktree, step, context.rules, tree, reply.text)
    notes += surprising_files(worktree, step.base, tree)
    if left_out := save_submodule_edits(worktree, step, tree):
        text, has_tracked_file = left_out
        notes.append(text)
        if has_tracked_file and reply.end == "finished":
            reply = replace(reply, end="failed", error=f"{text} Do the task without it, or give up.")
    if before := context.receipts.get(step.id, outside_changes.Surroundings):
        notes += outside_changes.differences(before, outside_changes.capture(repository, context.rules))
    brief = _prompts(worktree, step, context, interrupted=False).full
    answer = Answer("" if step.task.run else reply.text, brief)
    ended = TurnEnded(
        replace(reply, text=shortened_report(reply.text), reads=()),
        work,
        stopped=answer.status("STOPPED", "STOPPED BECAUSE"),
        tests_wrong=answer.status("TESTS WRONG", "BECAUSE"),
        disputes=tuple(answer.labelled("DISPUTE")),
        findings=tuple(answer.labelled("FINDING")) if step.phase == "selfcheck" else (),
        notes=tuple(notes),
    )
    context.receipts.put(step.id, ended)
    worktree.state.unsaved, worktree.state.holds = None, work.commit if work and allowed == tree else None
    worktree.save_state()
    return ended


def stray_reads(task: Task, reply: Reply) -> list[str]:
    """Return a note on the files outside the task's scope that the agent read, if there are any."""
    scope = Scope(task.files)
    outside = sorted({path for path in reply.reads if not scope.covers(path)}) if task.files else []
    return [f"The agent read outside the task's files: {', '.join(outside[:20])}."] if outside else []
