"""The simulated runs that a release records: what is awkward to provoke, and seeded random courses."""

import random

from msgspec.structs import fields, replace
from support.simulation import FAIL, FLAG, Simulation, ended, job, said, usual, wrote

from released.product import (
    AgentChoice,
    Baseline,
    Budget,
    Config,
    GateResult,
    Options,
    Policy,
    Project,
    Proof,
    Timing,
    events,
    steps,
)

SEEDS = range(6)
HOOK_FAILED = GateResult("hooks", "fail", "the hook said no")


def _conflict(step):
    work = steps.Change(step.onto, f"marked-{step.id}", f"marked-{step.id}")
    return steps.SealRefused(step.onto, GateResult("merge", "fail"), work, conflict=True)


def _refused(step):
    return steps.SealRefused(step.onto, HOOK_FAILED, step.work)


def decisions():
    run = Simulation(job("A"), job("B"), job("C", checkpoints="full"), job("D", kind="manual"), attempts=1)
    run.run({"A green": [FAIL], "B green": [FAIL]})
    run.decide("approve", "C", token="stale")
    run.decide("accept", "A")
    run.decide("retry", "B")
    run.decide("revise", "C")
    run.decide("skip", "D")
    run.start()
    run.decide("stop")
    run.start()
    run.open()
    run.run()
    run.decide("approve", "C")
    run.run()
    return run


def mishaps():
    run = Simulation(job("A"), job("B"), jobs=2, timing=True)
    run.run({"takebaseline": [steps.BaselineTaken(Baseline(2, ("t::a", "t::b"), dead="all fail"))]})
    run.open()
    run.run(
        {
            "A implement": [ended("limited", retry_after=60), ended("unavailable")],
            "A seal": [_refused],
            "B seal": [_conflict],
            "A land": [steps.BaseMoved("theirs")],
            "timesuite": [steps.Timed(Timing(9.0, 4.0, 1.0, 3))],
        }
    )
    run.append(events.Kept("worktrees/kept"))
    return run


def edited_and_forgotten():
    run = Simulation(job("A"), job("B"), rules={"options": Options(dry_run=True)})
    run.run({"B implement": [ended("refused")]})
    run.edit(job("A"), job("N"), job("B", text="Otherwise.", depends_on=("N",)))
    run.decide("approve")
    run.start()
    run.append(events.Halted("The disk is full.", "Free some space."))
    run.append(events.Forgotten())
    run.trailers.clear()
    run.open(only=("A",), wrap_up=False)
    run.run()
    return run


def budgets_and_stand_ins():
    rules = {"fallback": AgentChoice("codex"), "ladder": ("small", "large")}
    run = Simulation(job("A"), job("B"), config=Config(run_budget=Budget(cost=1.0)), rules=rules)
    costly = [lambda step: wrote(step, 0.6)] * 2
    run.run({"A implement": [ended("limited"), *costly], "A green": [FAIL]})
    run.edit(config=Config())
    run.run({"finish": [FAIL]})
    return run


def second_chances():
    """A retry, `--from`, other test commands, and a commit that was taken off the branch."""
    run = Simulation(job("1.a", files=("src/*.py",)), job("B", files=("src/",)), attempts=1, jobs=2)
    run.run({"1.a green": [FAIL], "B implement": [ended("failed")]})
    run.decide("retry", "1.a")
    run.run()
    run.open(start="B")
    for name in ("takebaseline", "B implement", "B seal"):
        run.finish(name)
    run.edit(config=Config(projects=(Project(test="make test"),)))
    run.run()
    run.trailers.pop()
    run.open()
    return run


def regrouped():
    """A phase loses a task, and the plan's own files mark others."""
    tasks = [job(id, phase="1") for id in "ABC"]
    run = Simulation(*tasks, batch="phase", attempts=1)
    run.finish("A implement")
    run.decide("skip", "B")
    run.run({"A implement": [ended("failed")]})
    run.edit(replace(tasks[0], text="Otherwise."), tasks[1], replace(tasks[2], status="done"))
    run.decide("approve")
    run.edit(replace(tasks[0], status="skipped"), *tasks[1:])
    return run


def reviews_and_lessons():
    tasks = job("A", review="parallel"), job("B", review="inline"), job("C", review="inline")
    run = Simulation(*tasks, follow_ups=True, lessons="lessons.md")
    unreadable = steps.Reviewed(steps.Reply("finished"), unreadable="no verdict")
    run.run(
        {
            "A smell": [said("revise")],
            "A green": [FAIL, FAIL],
            "B lead": [said("block")],
            "C lead": [unreadable] * 3,
        }
    )
    run.decide("approve", "C")
    run.run()
    return run


def _any_outcome(dice, step):
    unusual = {
        steps.Turn: [
            ended("failed"),
            ended("timeout"),
            ended("limited"),
            lambda step: wrote(step, stopped="it cannot be done"),
            lambda step: wrote(step, tests_wrong="they ask too much"),
            lambda step: wrote(step, findings=("untidy",), disputes=("it is fine",), notes=("read more",)),
        ],
        steps.Verify: [FAIL, FLAG, steps.Verified(Proof(FAIL.proof.gates, already_green=True))],
        steps.AskReviewer: [
            said("revise"),
            said("block"),
            steps.Reviewed(steps.Reply("finished"), None, "?"),
        ],
        steps.Seal: [_conflict if step.work.base != step.onto else _refused]
        if isinstance(step, steps.Seal) and step.work
        else [],
    }.get(type(step))
    return dice.choice(unusual) if unusual and dice.random() < 0.25 else usual


def _any_policy(dice, seed):
    """Seeds come in pairs with opposite switches, so that each switch is both on and off."""
    pair = random.Random(seed // 2)
    switches = [field.name for field in fields(Policy) if field.type is bool]
    return {name: (pair.random() < 0.5) == bool(seed % 2) for name in switches} | {
        "land": ("branch", "current")[seed % 2],
        "tests": ("first", "required", "optional")[seed % 3],
        "checkpoints": ("none", "spec", "full")[seed % 3],
        "review": ("none", "flagged", "inline", "parallel")[seed % 4],
        "batch": "phase" if seed % 3 == 2 else "task",
        "attempts": dice.randint(1, 3),
        "failures_in_a_row": (None, 1, 3)[seed % 3],
        "jobs": dice.randint(1, 3),
        "lessons": "lessons.md" if seed % 2 else None,
        "commit_documents": None if seed % 2 else "Add the plan",
    }


def _any_task(dice, n):
    return job(
        f"T{n}",
        kind=dice.choice(["change", "red", "check", "manual"]) if n % 2 else "change",
        phase=str(n // 2),
        depends_on=tuple(f"T{m}" for m in range(n) if dice.random() < 0.2),
        tests=dice.choice(["first", "required", "optional"]),
        review=dice.choice(["none", "flagged", "inline", "parallel"]),
        checkpoints=dice.choice(["none", "none", "spec", "full"]),
    )


def at_random(seed):
    dice = random.Random(seed)
    tasks = [_any_task(dice, n) for n in range(5)]
    run = Simulation(*tasks, config=Config(test_jobs=dice.randint(1, 2)), **_any_policy(dice, seed))
    while len(run.entries) < 60:
        due, waiting = run.start(), [task.id for task in run.result().tasks if task.question]
        failed, chance = [task.id for task in run.result().tasks if task.status == "failed"], dice.random()
        if not (due or waiting or failed):
            run.open()  # some policies do one task a run
            if not run.start():
                break
        elif chance < 0.03:
            run.decide("stop")
            run.open()
        elif chance < 0.05:
            tasks[-1] = replace(tasks[-1], text=f"Edited at {len(run.entries)}.")
            run.edit(*tasks)
            run.decide("approve")
        elif chance < 0.08 or not (due or waiting):
            decision = dice.choice(["skip", "retry", "revise", "accept"])
            run.decide(decision, dice.choice(failed or [task.id for task in tasks]))
        elif waiting and (not due or chance < 0.3):
            run.decide("approve", dice.choice(waiting))
        else:
            step = next((step for step in due if isinstance(step, steps.Land)), dice.choice(due))
            run.finish(step, _any_outcome(dice, step))
    return run


def simulations():
    scripted = (decisions, mishaps, edited_and_forgotten, budgets_and_stand_ins)
    scripted += (second_chances, regrouped, reviews_and_lessons)
    return {each.__name__: each() for each in scripted} | {f"random_{n}": at_random(n) for n in SEEDS}
