"""Has the examiner write tests, in a conversation of its own and a worktree that does not hold the answer."""

import re
from contextlib import suppress

from msgspec.structs import replace

from planproof.agents.answers import Answer
from planproof.agents.prompt_builder import Prompts, exam_prompts
from planproof.model.display import trimmed
from planproof.model.errors import PlanproofError
from planproof.model.exam import Claim, Exam
from planproof.model.judgement import SUITE_GATE, Finding, GateResult
from planproof.model.result import Work
from planproof.model.steps import Feedback, Reply, Turn, TurnEnded
from planproof.steps.context import StepContext
from planproof.steps.examine.files import as_written, places, written_tests
from planproof.steps.examine.view import View, view_of
from planproof.steps.hand_out import hosted_prompt
from planproof.steps.turn.step import call_agent
from planproof.steps.turn.worktree import claimed, copy_documents, save, save_unfinished
from planproof.text.secrets import mask
from planproof.workspace.git.isolated import IsolatedRepository
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.provision import SetupError, provision

_MOST_CLAIMS = 500


def examine(step: Turn, context: StepContext) -> TurnEnded:
    if ended := context.receipts.get(step.id, TurnEnded):
        return ended
    with claimed(step, context.workspace) as (worktree, reused):
        view = _view(step, context)
        prompts = _prompts(step, view, context)
        reply = context.receipts.get(step.id, Reply) if worktree.state.unsaved == step.id else None
        if reply is None:
            _prepare(worktree, step, view, context)
            reply = call_agent(worktree, step, context, prompts, reused=reused)
            context.receipts.put(step.id, reply)
        return _end(worktree, step, context, reply, prompts.full)


def hand_out_exam(step: Turn, context: StepContext) -> Work:
    """Prepare the worktree for a hosted examiner, and return its work. Safe to repeat."""
    with claimed(step, context.workspace) as (worktree, _):
        view = _view(step, context)
        _prepare(worktree, step, view, context)
        brief = hosted_prompt(worktree, context.workspace.config.projects, _prompts(step, view, context).full)
        return Work(step.id, step.task.id, step.phase, str(worktree.path), brief)


def take_back_exam(step: Turn, context: StepContext, report: str) -> TurnEnded:
    if ended := context.receipts.get(step.id, TurnEnded):
        return ended
    with claimed(step, context.workspace) as (worktree, _):
        if worktree.state.unsaved != step.id:
            raise PlanproofError("The worktree of this work is gone.", "Get a new one with `planproof next`.")
        brief = _prompts(step, _view(step, context), context).full
        return _end(worktree, step, context, Reply("finished", mask(trimmed(report, 64_000))), brief)


def _view(step: Turn, context: StepContext) -> View:
    assert step.start
    return view_of(context.workspace.repository, step.start)


def _prepare(worktree: Worktree, step: Turn, view: View, context: StepContext) -> None:
    """Check out the interface with the examiner's earlier tests, unless this turn has begun here already."""
    state, isolated, repository = worktree.state, worktree.repository, context.workspace.repository
    assert isinstance(isolated, IsolatedRepository)
    if state.unsaved != step.id:
        save_unfinished(worktree)
        context.sink.activity("hiding the implementation from the examiner")
        before = repository.tree_of(step.base), "Before the task"
        commit = isolated.history_of(before, (view.tree, "The interface of the change"))
        state.unsaved = None
        worktree.open_for_agent(commit, None)
        isolated.drop_earlier_trees()
        copy_documents(worktree, context.rules)
        for name, content in (as_written(repository, step.exam) if step.exam else {}).items():
            (worktree.path / name).parent.mkdir(parents=True, exist_ok=True)
            (worktree.path / name).write_bytes(content)
        state.unsaved, state.holds = step.id, commit
        worktree.save_state()
    with suppress(SetupError):  # a build may fail on the stubs, and tests can be written without it
        provision(context.workspace, worktree)


def _prompts(step: Turn, view: View, context: StepContext) -> Prompts:
    step = replace(step, feedback=step.feedback and _censored(step, step.feedback, view, context))
    return exam_prompts(step, context.rules, reduced=view.reduced, concealed=view.concealed)


def _censored(step: Turn, feedback: Feedback, view: View, context: StepContext) -> Feedback:
    """Take out of the feedback what tells of the implementation. It comes from a run on the real code."""
    repository, exam = context.workspace.repository, step.exam
    own = as_written(repository, exam).values() if exam else ()
    paths = places(repository, exam, step.start.tree) if exam and step.start else {}
    worktrees = re.compile(rf"{re.escape(str(context.workspace.pool.root))}/[^/\s]+/")

    def censored(text: str) -> str:
        for file, path in paths.items():
            text = text.replace(path, file)
        return view.censored(worktrees.sub("", text), own)

    def gate(result: GateResult) -> GateResult:
        if result.name == SUITE_GATE:  # it would name the implementer's tests, and quote them
            return GateResult(
                result.name, result.result, "the suite passes without your tests, and not with them"
            )
        findings = (Finding(censored(str(finding))) for finding in result.findings)
        return GateResult(
            result.name, result.result, censored(result.detail), tuple(findings), censored(result.output)
        )

    return replace(feedback, gates=tuple(map(gate, feedback.gates)))


def _end(worktree: Worktree, step: Turn, context: StepContext, reply: Reply, prompt: str) -> TurnEnded:
    repository = context.workspace.repository
    assert worktree.state.holds
    files, refused = written_tests(worktree.repository, worktree.state.holds, worktree.snapshot())
    entries = {path: ("100644", repository.store(content)) for path, content in files.items()}
    saved = save(repository, step.id, step.base, repository.edited(repository.tree_of(step.base), entries))
    answer = Answer(reply.text, prompt)
    claims = tuple(Claim(*claim) for claim in answer.claims()[:_MOST_CLAIMS])
    ended = TurnEnded(
        replace(reply, text=trimmed(reply.text, 12_000), reads=()),
        saved,
        stopped=answer.status("STOPPED", "STOPPED BECAUSE"),
        exam=Exam(saved.commit, tuple(files), claims) if saved else None,
        not_taken=tuple(refused[:20]),
    )
    context.receipts.put(step.id, ended)
    worktree.state.unsaved = None
    return ended
