import pytest
from support.simulation import FAIL, Simulation, ended, job

from planproof.agents.prompt_builder import turn_prompts
from planproof.engine.results import Results
from planproof.engine.scheduling.agenda import agenda
from planproof.model.steps import Reply, TurnEnded


def waiting():
    run = Simulation(job("T1", checkpoints="full"))
    run.run()
    return run


def prompts(run):
    return turn_prompts(run.due()["T1 implement"], run.rules, lessons="", interrupted=False, left_out=())[:2]


@pytest.mark.parametrize("decision", ["revise", "retry", "skip"])
@pytest.mark.parametrize("script", [{}, {"T1 green": [FAIL]}], ids=["waiting", "failed"])
def test_a_decision_holds_only_for_the_work_that_was_shown(decision, script):
    run = Simulation(job("T1", checkpoints="full"), attempts=1)
    run.run(script)
    seen = run.task("T1").token
    assert run.decide("revise", "T1", seen=seen) is None
    assert "has changed" in run.decide(decision, "T1", seen=seen).cause

    run.run(script)
    newer = run.task("T1")
    assert "has changed" in run.decide(decision, "T1", seen=seen).cause
    assert run.task("T1") == newer
    run.open()
    assert run.decide(decision, "T1", seen=newer.token) is None


def test_every_message_is_repeated_until_a_turn_has_answered_it():
    run = waiting()
    seen = run.task("T1").candidate
    run.decide("revise", "T1", "Round down.")
    run.start()
    run.decide("revise", "T1", "Name the rate.")
    for prompt in prompts(run):
        assert (prompt.count("Round down.\n\nName the rate."), prompt.count("Name the rate.")) == (1, 1)

    run.finish("T1 implement", ended("timeout"))
    assert all("Round down." in prompt and "it was timeout" in prompt for prompt in prompts(run))

    run.run({"T1 implement": [lambda step: TurnEnded(Reply("finished", "No."), step.start)]})
    revision = run.task("T1").revision
    assert (revision.messages, revision.reply) == (("Round down.", "Name the rate."), "No.")
    assert revision.candidate == seen
    run.decide("revise", "T1", "Please.")
    assert not any("Round down." in prompt for prompt in prompts(run))


def test_attempts_after_a_retry_are_of_another_round():
    run = Simulation(job("T1"), attempts=2)
    run.run({"T1 green": [FAIL, FAIL]})
    run.decide("retry", "T1")
    run.run({"T1 green": [FAIL]})
    assert [(each.round, each.number) for each in run.task("T1").history] == [(1, 1), (1, 2), (2, 1), (2, 2)]


@pytest.mark.parametrize("hours", [23, 30])
def test_a_limit_comes_with_the_agents_reason(hours):
    run = Simulation(job("T1"))
    run.finish("takebaseline")
    run.finish("T1 implement", ended("limited", retry_after=hours * 3600))
    assert Results().of(run.state, agenda(run.state), live=True).limit_reason == "it was limited"
