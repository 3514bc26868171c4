"""Has one reviewer judge a candidate, in a new conversation and a worktree whose edits are discarded."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from planproof.agents.answers import Answer, aimed_at_an_ai
from planproof.agents.call import Request, converse
from planproof.agents.choose import is_agent_setting
from planproof.agents.prompt_builder import review_prompt
from planproof.model.errors import PlanproofError
from planproof.model.judgement import Finding
from planproof.model.result import Work
from planproof.model.steps import AskReviewer, Reply, Reviewed
from planproof.steps.context import StepContext
from planproof.text.secrets import mask
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.environment import agent_environment


def ask_reviewer(step: AskReviewer, context: StepContext) -> Reviewed:
    if reviewed := context.receipts.get(step.id, Reviewed):
        return reviewed
    if step.agent is None:
        raise PlanproofError(f"Task {step.task.id} needs a reviewer.", "Run the plan with `planproof run`.")
    prompt, injections = _prompt(step, context)
    variables = {"TASK": step.task.id, "PHASE": "review", "ATTEMPT": str(step.attempt), "LENS": step.lens}
    workspace = context.workspace
    with _review_worktree(step, context) as worktree:
        environment = agent_environment(worktree, workspace.config.projects)
        environment |= {f"PLANPROOF_{name}": value for name, value in variables.items()}
        scratch = worktree.private / "agent"
        request = Request(prompt, None, worktree.path, environment, scratch, read_only=True)
        reply = converse(step.agent, request, workspace.config, workspace.processes, context.sink)
    reviewed = _parse_review(step, reply, prompt, injections)
    if reply.end in ("finished", "failed", "timeout"):  # any other call is made again, under the same id
        context.receipts.put(step.id, reviewed)
    return reviewed


def hand_out_review(step: AskReviewer, context: StepContext) -> Work:
    with _review_worktree(step, context) as worktree:
        return Work(step.id, step.task.id, "review", str(worktree.path), _prompt(step, context)[0])


def take_back_review(step: AskReviewer, context: StepContext, report: str) -> Reviewed:
    reviewed = _parse_review(step, Reply("finished", mask(report)), *_prompt(step, context))
    return replace(reviewed, review=reviewed.review and replace(reviewed.review, independent=False))


def _prompt(step: AskReviewer, context: StepContext) -> tuple[str, list[Finding]]:
    diff = context.workspace.repository.patch(step.base, step.commit)
    injections = aimed_at_an_ai(diff, step.report)
    return review_prompt(step, context.rules, diff, injections), injections


@contextmanager
def _review_worktree(step: AskReviewer, context: StepContext) -> Iterator[Worktree]:
    """Check out the change with the base's agent settings, so that it cannot instruct its reviewer."""
    repository, commit = context.workspace.repository, step.commit
    changes = (change for change in repository.changes(step.base, commit) if is_agent_setting(change.path))
    if settings := {c.path: (c.old_mode, c.old_id) if c.old_id else None for c in changes}:
        tree = repository.edited(repository.tree_of(commit), settings)
        commit = repository.commit(tree, step.base, "Review\n")
    with context.workspace.pool.lease("review") as worktree:
        worktree.open_for_agent(commit, None)
        yield worktree


def _parse_review(step: AskReviewer, reply: Reply, prompt: str, injections: list[Finding]) -> Reviewed:
    brief = replace(reply, text="", reads=(), conversation=None)
    if reply.end != "finished":
        return Reviewed(brief, unreadable=reply.error)
    review = Answer(reply.text, prompt).review(step.lens, reply.model)
    if isinstance(review, str):
        return Reviewed(brief, unreadable=review)
    if step.lens in ("lead", "spec"):
        pointed_out = (replace(finding, text=mask(finding.text)) for finding in injections)
        review = replace(review, findings=(*review.findings, *pointed_out))
    return Reviewed(brief, replace(review, step=step.id))
