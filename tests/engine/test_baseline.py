from support.simulation import Simulation, job

from planproof.model import steps
from planproof.model.config import Config, Project
from planproof.model.judgement import Baseline


def strict(*tasks, **policy):
    config = Config(projects=(Project(test="pytest"),))
    return Simulation(*tasks, config=config, rules={"strict_baseline": True}, **policy)


def test_no_turn_starts_before_the_baseline_has_ended():
    run = strict(job("A"), job("B"), jobs=2)
    assert set(run.due()) == {"takebaseline"}
    run.finish("takebaseline")
    assert set(run.due()) == {"A implement", "B implement"}
    run.open()
    assert set(run.due()) == {"takebaseline"}


def test_a_baseline_that_has_started_is_left_to_end():
    run = strict(job("A"))
    started = run.start()
    run.decide("skip", "A")
    assert run.start() == started


def test_each_run_of_a_commit_is_told_what_failed_there_before():
    run = strict(job("A"), job("B"))
    run.run({"takebaseline": [steps.BaselineTaken(Baseline(9, ("t::old",)))]})
    assert [step.failed_at_base for step in run.steps(steps.Verify)] == [("t::old",), ()]
    assert run.steps(steps.Finish)[0].known_failing == ()  # A mended it, so it is excused no more
    run.edit(job("A"), job("B"), job("C"))
    run.decide("approve")
    assert [run.steps(steps.TakeBaseline)[0].failed_before, run.due()["takebaseline"].failed_before] == [
        None,
        (),
    ]
    run.edit(config=Config(projects=(Project(test="pytest -m slow"),)))
    assert run.due()["takebaseline"].failed_before is None


def test_a_refused_baseline_gives_its_own_mend():
    run = strict(job("A"))
    run.run({"takebaseline": [steps.BaselineTaken(Baseline(dead="no key", mend="Copy it."))]})
    assert (run.state.halted.mend, run.steps(steps.Turn)) == ("Copy it.", [])
