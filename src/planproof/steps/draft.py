"""Has an agent write one draft of a plan, in a worktree from which nothing else is taken."""

import time
from contextlib import suppress

from msgspec.structs import replace

from planproof.agents.answers import Answer
from planproof.agents.call import Request, converse
from planproof.agents.planning_prompts import draft_prompts
from planproof.model.config import AgentChoice
from planproof.model.errors import PlanproofError
from planproof.model.steps import BaseStep, Reply
from planproof.model.usage import Conversation
from planproof.model.value import Value
from planproof.plans.text.source import read_bytes
from planproof.steps.context import StepContext
from planproof.steps.turn import outside_changes
from planproof.steps.turn.worktree import copy_documents
from planproof.workspace.provisioning.environment import agent_environment
from planproof.workspace.provisioning.provision import SetupError, provision


class Draft(BaseStep, frozen=True):
    brief: tuple[str, str]
    base: str
    suffix: str
    """The ending of the plan's file name."""
    start: bytes = b""
    """The version to begin from."""
    attempt: int = 1
    faults: tuple[str, ...] = ()
    conversation: Conversation | None = None


class Drafted(Value, frozen=True):
    reply: Reply
    content: bytes
    seconds: float
    stopped: str | None = None
    notes: tuple[str, ...] = ()


def write_draft(step: Draft, agent: AgentChoice, context: StepContext) -> Drafted:
    workspace, began = context.workspace, time.time()
    # Claimed as a unit's worktree is, since an agent that outlives a kill must not meet other work there.
    claim = f"{workspace.processes.owner}/#plan"
    with workspace.pool.lease("agent", lambda state: state.claim == claim) as worktree:
        worktree.state.claim = claim
        worktree.open_for_agent(step.base, None)
        copy_documents(worktree, context.rules)
        with suppress(SetupError):  # the code can be read without it
            provision(workspace, worktree)
        # In the worktree, which is the one place that every agent's own sandbox lets it write to.
        output = worktree.path / f"planproof-draft{step.suffix}"
        worktree.overlay({output.name: step.start or None})
        prompt, follow_up = draft_prompts(step.brief, workspace.config.projects, output, step.faults)
        variables = {"TASK": "plan", "PHASE": "plan", "ATTEMPT": step.attempt, "LENS": "", "OUTPUT": output}
        environment = agent_environment(worktree, workspace.config.projects)
        environment |= {f"PLANPROOF_{name}": str(value) for name, value in variables.items()}
        scratch = worktree.private / "agent"
        request = Request(prompt, follow_up, worktree.path, environment, scratch, step.conversation)
        before = outside_changes.capture(workspace.repository, context.rules)
        reply = converse(agent, request, workspace.config, workspace.processes, context.sink)
        try:
            content = read_bytes(output, output.name) if output.exists() else b""
        except PlanproofError as error:
            content, reply = step.start, replace(reply, end="failed", error=error.cause)
        if reply.end == "finished" and reply.denials and content == step.start and step.attempt == 1:
            denied = (
                f"The agent wrote no plan, as its own permissions refused: {'; '.join(reply.denials[:5])}."
            )
            reply = replace(reply, end="refused", error=f"{denied} Allow edits in its settings.")
        stopped = Answer(reply.text, prompt).status("STOPPED", "STOPPED BECAUSE")
        drafted = Drafted(reply, content, time.time() - began, stopped)
        context.receipts.put(step.id, drafted)
    after = outside_changes.capture(workspace.repository, context.rules)
    return replace(drafted, notes=tuple(outside_changes.differences(before, after)))
