"""Has one reviewer judge a candidate, in a new conversation and a worktree whose edits are discarded."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from planproof.agents.answers import Answer, aimed_at_an_ai
from planproof.agents.call import Request, converse
from planproof.agents.choose import is_agent_setting
from planproof.agents.prompt_builder import review_prompt
from planproof.changes.fitted_diff import FittedDiff, fitted
from planproof.model.display import listed
from planproof.model.errors import PlanproofError
from planproof.model.judgement import Finding, having
from planproof.model.limits import REVIEWED_DIFF
from planproof.model.result import Work
from planproof.model.scope import Scope
from planproof.model.steps import AskReviewer, Reply, Reviewed
from planproof.steps.context import StepContext
from planproof.text.secrets import mask
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.environment import agent_environment


class _Brief(NamedTuple):
    prompt: str
    diff: FittedDiff
    injections: list[Finding]


def ask_reviewer(step: AskReviewer, context: StepContext) -> Reviewed:
    if reviewed := context.receipts.get(step.id, Reviewed):
        return reviewed
    if step.agent is None:
        raise PlanproofError(f"Task {step.task.id} needs a reviewer.", "Run the plan with `planproof run`.")
    brief = _brief(step, context)
    variables = {"TASK": step.task.id, "PHASE": "review", "ATTEMPT": str(step.attempt), "LENS": step.lens}
    workspace = context.workspace
    with _review_worktree(step, context) as worktree:
        environment = agent_environment(worktree, workspace.config.projects)
        environment |= {f"PLANPROOF_{name}": value for name, value in variables.items()}
        scratch = worktree.private / "agent"
        request = Request(brief.prompt, None, worktree.path, environment, scratch, read_only=True)
        reply = converse(step.agent, request, workspace.config, workspace.processes, context.sink)
        worktree.require_intact()  # a review of files that have gone is not worth keeping
        reviewed = _parse_review(step, reply, brief)
        if reply.end in ("finished", "failed", "timeout"):  # any other call is made again, under the same id
            context.receipts.put(step.id, reviewed)
    return reviewed


def hand_out_review(step: AskReviewer, context: StepContext) -> Work:
    with _review_worktree(step, context) as worktree:
        return Work(step.id, step.task.id, "review", str(worktree.path), _brief(step, context).prompt)


def take_back_review(step: AskReviewer, context: StepContext, report: str) -> Reviewed:
    reviewed = _parse_review(step, Reply("finished", mask(report)), _brief(step, context))
    return replace(reviewed, review=reviewed.review and replace(reviewed.review, independent=False))


def _brief(step: AskReviewer, context: StepContext) -> _Brief:
    patch = context.workspace.repository.patch(step.base, step.commit)
    injections = aimed_at_an_ai(patch, step.report)
    flagged = {finding.file for gate in having("flag", step.proof.gates) for finding in gate.findings}
    own = Scope([*(step.task.files or ()), *step.task.hints])
    diff = fitted(patch, REVIEWED_DIFF.most, lambda path: path in flagged or own.covers(path))
    return _Brief(review_prompt(step, context.rules, diff, injections), diff, injections)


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


def _parse_review(step: AskReviewer, reply: Reply, brief: _Brief) -> Reviewed:
    stored = replace(reply, text="", reads=(), conversation=None)
    if reply.end != "finished":
        return Reviewed(stored, unreadable=reply.error)
    review = Answer(reply.text, brief.prompt).review(step.lens, reply.model)
    if isinstance(review, str):
        return Reviewed(stored, unreadable=review)
    if step.lens in ("lead", "spec"):
        pointed_out = (replace(finding, text=mask(finding.text)) for finding in brief.injections)
        review = replace(review, findings=(*review.findings, *pointed_out))
    cut, summarised = (
        listed(part.path for part in parts) for parts in (brief.diff.cut, brief.diff.summarised)
    )
    return Reviewed(stored, replace(review, step=step.id, cut=cut, summarised=summarised))
