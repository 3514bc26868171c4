"""Chooses the agents that implement, examine and review."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from planproof.agents.choose import billing_warnings, choose_agent, confines, tiers, wants_sandbox
from planproof.agents.table import AGENTS
from planproof.model.config import AgentChoice, Config
from planproof.model.errors import PlanproofError
from planproof.model.options import Options
from planproof.model.plan import Plan
from planproof.model.rules import Rules
from planproof.runner.cluster import require_extra
from planproof.workspace.processes import sandbox

AskModel = Callable[[str], str | None]
"""Asks a person which model this agent should implement with."""


@dataclass
class Roles:
    agent: AgentChoice | None = None
    reviewer: AgentChoice | None = None
    examiner: AgentChoice | None = None
    fallback: AgentChoice | None = None
    ladder: tuple[str, ...] = ()
    confined: bool = False
    notes: list[str] = field(default_factory=list)


def choose_roles(
    plan: Plan, config: Config, options: Options, earlier: Rules | None, *, hosted: bool, ask: AskModel | None
) -> Roles:
    chosen = Roles(notes=[] if hosted else _check_cluster(options, config))
    reviewer = options.reviewer or config.reviewer
    if reviewer and _needs(plan, review=True):
        command = options.agent_cmd or config.agent_cmd if reviewer in ("command", "acp") else None
        chosen.reviewer = _choose(options, reviewer, command, config.reviewer_model)
    if hosted and (options.agent_cmd or options.agent) and not chosen.reviewer:
        chosen.reviewer = choose_agent(options.agent, options.agent_cmd, config.reviewer_model)
    if not hosted and (_needs(plan, review=False) or (_needs(plan, review=True) and not chosen.reviewer)):
        _choose_implementer(chosen, plan, config, options, earlier, ask)
    if any(task.examine and task.status != "done" and not task.run for task in plan.tasks):
        chosen.examiner = _choose_examiner(chosen.agent, config, options, hosted=hosted)
    if options.cluster and not hosted:  # each worker sees to its own; only commit hooks run here
        chosen.confined = bool(chosen.agent and confines(chosen.agent, config))
        return chosen
    _confine(chosen, config)
    for agent in filter(None, (chosen.agent, chosen.reviewer, chosen.examiner, chosen.fallback)):
        chosen.notes += [note for note in billing_warnings(agent, os.environ) if note not in chosen.notes]
    return chosen


def _check_cluster(options: Options, config: Config) -> list[str]:
    if not options.cluster:
        if options.remote or options.allow_plaintext:
            raise PlanproofError("--remote and --allow-plaintext are for a cluster.", "Give --cluster too.")
        return []
    require_extra()
    if not options.remote:
        raise PlanproofError(
            "--cluster needs a git remote for the code to travel through.",
            "Name one with --remote. Planproof pushes only under refs/planproof/, and clears that again.",
        )
    copied = ", ".join(config.copy)
    return [f"`copy` files do not travel: each worker needs its own {copied}."] if copied else []


def _choose(options: Options, name: str | None, command: str | None, model: str | None) -> AgentChoice:
    """Choose an agent. On a cluster it runs on the workers, so it need not be installed here."""
    if options.cluster and not (name or command):
        raise PlanproofError(
            "On a cluster the agent runs on the workers, so it is not looked for here.",
            "Name it with --agent or --agent-cmd, or in planproof.toml.",
        )
    if options.cluster and name and name in AGENTS and (AGENTS[name].package or command):
        return AgentChoice(name, None if AGENTS[name].package else command, model)
    return choose_agent(name, command, model)


def _choose_examiner(
    agent: AgentChoice | None, config: Config, options: Options, *, hosted: bool
) -> AgentChoice | None:
    """The configured examiner, or else the agent that the flags name. None leaves it to the hosting agent."""
    if config.examiner:
        command = options.agent_cmd or config.agent_cmd if config.examiner in ("command", "acp") else None
        return _choose(options, config.examiner, command, config.examiner_model)
    if hosted and (options.agent or options.agent_cmd):
        return choose_agent(options.agent, options.agent_cmd, config.examiner_model)
    return replace(agent, model=config.examiner_model or agent.model) if agent else None


def _needs(plan: Plan, *, review: bool) -> bool:
    left = [task for task in plan.tasks if task.status != "done" and task.kind not in ("check", "manual")]
    return any(task.review != "none" if review else not task.run for task in left)


def _choose_implementer(
    chosen: Roles, plan: Plan, config: Config, options: Options, earlier: Rules | None, ask: AskModel | None
) -> None:
    # A resume that names no agent goes on with the same one, rather than with whichever is first on PATH.
    before = earlier.agent if earlier else None
    named = [(options.agent, options.agent_cmd), (config.agent, config.agent_cmd)]
    name, command = next(filter(any, named), (before.name, before.command) if before else (None, None))
    command = command or config.agent_cmd if name in ("command", "acp") else command
    chosen.agent = agent = _choose(options, name, command, options.model or config.model)
    own_reviewer = chosen.reviewer is None
    chosen.reviewer = chosen.reviewer or replace(agent, model=config.reviewer_model or agent.model)
    if config.fallback_agent:
        chosen.fallback = _choose(options, config.fallback_agent, config.agent_cmd, None)
    if not plan.policy.cheaper_executor:
        chosen.ladder = () if options.model else config.models
        return
    known = config.models or tiers(agent.name)
    if own_reviewer:  # the executor's model is no choice for its reviewer
        chosen.reviewer = replace(agent, model=config.reviewer_model or (known[-1] if known else None))
    if agent.model:
        return
    reviewer_model = chosen.reviewer.model
    below = known[: known.index(reviewer_model)] if reviewer_model in known else known[:-1]
    model = below[-1] if below else (before and before.model) or (ask(agent.name) if ask else None)
    chosen.agent = replace(agent, model=model)
    if not model:
        chosen.notes.append(
            "No tier below the reviewer's is known, so the agent's default model implements. "
            "Name one with --model, or list the tiers as `models` in planproof.toml."
        )


def _confine(chosen: Roles, config: Config) -> None:
    obstacle = sandbox.unavailable() if wants_sandbox(chosen.agent, config) else None
    if obstacle and config.sandbox == "on":
        raise PlanproofError(
            f'The config has sandbox = "on", but nothing can be confined here: {obstacle}',
            'Install bubblewrap, or set sandbox = "auto".',
        )
    if obstacle:
        chosen.notes.append(
            f"Agents and their tests are not confined: {obstacle.rstrip('.')}. "
            "Changes to your checkout and refs are still reported."
        )
    chosen.confined = confines(chosen.agent, config)
