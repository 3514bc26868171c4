from functools import partial

import pytest
from msgspec.structs import replace
from support.simulation import FAIL, Simulation, ended, job, wrote

from planproof.engine.scheduling.limits import available_agent
from planproof.model.config import AgentChoice, Budget, Config
from planproof.model.steps import Turn, Wait


def test_a_limit_costs_no_attempt_and_the_waits_grow():
    run = Simulation(job("T1"), attempts=1)
    assert run.run({"T1 implement": [ended("limited")] * 3}).state == "done"
    first, second, third = (step.until for step in run.steps(Wait))
    assert first < 5
    assert first < second - first < third - second
    assert {step.attempt for step in run.steps(Turn)} == {1}


def test_a_limit_moves_the_work_to_the_fallback_without_a_wait():
    run = Simulation(job("T1"), rules={"fallback": AgentChoice("codex")})
    run.run({"T1 implement": [ended("limited")]})
    assert [step.agent.name for step in run.steps(Turn)] == ["claude", "codex"]
    assert not run.steps(Wait)


def test_a_limit_that_never_lifts_pauses_the_run():
    run = Simulation(job("T1"))
    result = run.run({"T1 implement": [ended("limited")] * 4000})
    assert result.exit_code == 3
    assert "more than a day" in result.reason


@pytest.mark.parametrize("end", ["refused", "unavailable"])
def test_an_agent_that_cannot_work_halts_the_run_and_keeps_the_attempts(end):
    run = Simulation(job("T1"), attempts=1)
    run.run({"T1 implement": [ended(end)] * 50})
    assert f"it was {end}" in run.state.halted.cause
    run.open()
    assert run.run().state == "done"


@pytest.mark.parametrize("budget", [Budget(cost=1), Budget(tokens=15), Budget(minutes=1e-6)])
def test_a_spent_budget_stops_dispatch_and_survives_a_resume(budget):
    run = Simulation(job("A"), job("B"), config=Config(run_budget=budget))
    run.start()
    for _ in range(2):
        result = run.run({"A implement": [partial(wrote, cost=1.5)]})
        assert (result.exit_code, run.statuses) == (3, ["done", "pending"])
        assert "max_" in result.reason
        run.open()
    run.edit(config=Config())
    assert run.run().state == "done"


def test_a_tasks_own_budget_pauses_before_its_next_attempt():
    run = Simulation(job("T1"), config=Config(task_budget=Budget(cost=1)))
    result = run.run({"T1 implement": [partial(wrote, cost=1.5)], "T1 green": [FAIL]})
    assert "max_task_cost" in result.reason
    assert len(run.steps(Turn)) == 1


def test_the_ladder_moves_up_when_a_models_attempts_fail_and_costs_are_kept_apart():
    run = Simulation(job("A"), job("B"), attempts=2, rules={"ladder": ("small", "large")})
    result = run.run({"A green": [FAIL] * 2})
    assert [step.agent.model for step in run.steps(Turn)] == ["small", "small", "large", "small"]
    assert {(c.model, c.usage.tokens, c.landed) for c in result.costs} == {("small", 45, 1), ("large", 15, 1)}


def test_a_limit_on_one_model_holds_up_no_other_and_says_so():
    run = Simulation(job("T1", model="opus"))
    limited = ended("limited", retry_after=4 * 86400, limited_model="opus")
    assert "on opus" in run.run({"T1 implement": [limited]}).reason
    assert available_agent(run.state, replace(run.state.rules.agent, model="opus")) is None
    assert available_agent(run.state, replace(run.state.rules.agent, model="sonnet"))
