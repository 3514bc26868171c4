"""Chooses the agent and model to call next, within rate limits and budgets."""

from msgspec.structs import replace

from planproof.engine.state import Limit, State
from planproof.engine.units import Unit
from planproof.model.config import AgentChoice, Budget
from planproof.model.events import Halted
from planproof.model.steps import Reply
from planproof.model.usage import Usage

FIRST_WAIT, LONGEST_WAIT = 3.0, 900.0
LONGEST_LIMIT = 24 * 3600.0
"""A limit that lasts longer than this pauses the run."""
MOST_SERVER_ERRORS = 6


def _keys(agent: AgentChoice) -> tuple[str, str]:
    """The keys of a limit on the whole agent, and of one on this model alone."""
    program = agent.command or agent.name
    return program, f"{program} --model {agent.model}"


def note_reply(state: State, agent: AgentChoice | None, reply: Reply) -> bool:
    """Record a call's cost and any limit that it met. Returns False if the call must be made again."""
    if agent is None:
        return True
    if reply.usage != Usage() or reply.end == "finished":
        model = reply.model or agent.model or agent.name
        state.usage_by_model[model] = state.usage_by_model.get(model, Usage()) + reply.usage
    if reply.end == "refused":
        state.halted = Halted(
            reply.error, "No attempt was spent. Run the same command again once that is mended."
        )
    elif reply.end in ("limited", "unavailable"):
        _back_off(state, agent, reply)
    else:
        for key in _keys(agent):
            state.limits.pop(key, None)
        return True
    return False


def _back_off(state: State, agent: AgentChoice, reply: Reply) -> None:
    whole, one_model = _keys(agent)
    fresh = Limit(since=state.now, model=reply.limited_model)
    limit = state.limits.setdefault(one_model if reply.limited_model else whole, fresh)
    if limit.until > state.now:
        return  # a call that was made at the same time has already told us
    limit.until = state.now + max(min(FIRST_WAIT * 3**limit.streak, LONGEST_WAIT), reply.retry_after or 0)
    limit.streak, limit.reason = min(limit.streak + 1, 10), reply.error
    limit.errors = limit.errors + 1 if reply.end == "unavailable" else 0
    if limit.errors >= MOST_SERVER_ERRORS and not available_agent(state, agent):
        state.halted = Halted(
            f"{agent.name} could not reach its model, {limit.errors} times in a row: {reply.error}",
            "No attempt was spent. Run the same command again when the service is back.",
        )


def available_agent(state: State, agent: AgentChoice) -> AgentChoice | None:
    """The agent itself, or else the fallback. None while both are limited."""
    for choice in filter(None, (agent, state.rules.fallback)):
        if all(state.limits[key].until <= state.now for key in _keys(choice) if key in state.limits):
            return choice
    return None


def limited_until(state: State) -> float | None:
    return min((limit.until for limit in state.limits.values() if limit.until > state.now), default=None)


def limit_reason(state: State) -> str | None:
    """What the agent said of the limit that lifts first."""
    until = limited_until(state)
    return next((limit.reason for limit in state.limits.values() if limit.until == until), None)


def model_tiers(state: State, unit: Unit) -> int:
    return 1 if unit.task.model else max(len(state.rules.ladder), 1)


def implementer(state: State, unit: Unit) -> AgentChoice | None:
    """The agent and model for the next turn. Each model gets the task's full number of attempts."""
    agent, ladder = state.rules.agent, state.rules.ladder
    if agent is None:
        return None
    if unit.task.model or not ladder:
        return replace(agent, model=unit.task.model or agent.model)
    tier = max(unit.progress.work.failures.values(), default=0) // state.rules.policy.attempts
    return replace(agent, model=ladder[min(tier, len(ladder) - 1)])


def over_budget(state: State, unit: Unit) -> str | None:
    """The reason why no further agent may be called for this unit, if there is one."""
    config = state.rules.config
    if any(limit.until - limit.since > LONGEST_LIMIT for limit in state.limits.values()):
        until = limited_until(state)
        if until and (until - state.now > LONGEST_LIMIT or not state.rules.fallback):
            if model := next((limit.model for limit in state.limits.values() if limit.model), None):
                return f"The usage limit on {model} lasts for more than a day. Choose another with --model."
            return "The agent's usage limit lasts for more than a day. Run again once it has lifted."
    return _over(config.run_budget, state.usage, state.seconds, "The run", "max_") or _over(
        config.task_budget, unit.usage, unit.seconds, f"Task {unit.id}", "max_task_"
    )


def _over(budget: Budget, usage: Usage, seconds: float, who: str, prefix: str) -> str | None:
    for name, cap, spent, shown in (
        ("cost", budget.cost, usage.cost or 0, f"${usage.cost or 0:.2f}"),
        ("tokens", budget.tokens, usage.tokens, f"{usage.tokens} tokens"),
        ("minutes", budget.minutes, seconds / 60, f"{seconds / 60:.1f} minutes"),
    ):
        if cap is not None and spent >= cap:
            return (
                f"{who} has used {shown}, and {prefix}{name} is {cap:g}. Raise it in planproof.toml to go on."
            )
    return None
