"""The lifecycle with no git and no processes: every step is answered by the test."""

import msgspec
from msgspec.structs import replace

from planproof.engine.fold import fold
from planproof.engine.identity import match_run
from planproof.engine.results import Results
from planproof.engine.scheduling.agenda import agenda
from planproof.engine.state import State
from planproof.engine.transitions.decisions import objection
from planproof.model import events, steps
from planproof.model.config import AgentChoice, Config
from planproof.model.exam import Exam, ExamRun, ExamTest
from planproof.model.judgement import Baseline, Finding, GateResult, Proof, Review
from planproof.model.plan import Plan, Task
from planproof.model.policy import Policy
from planproof.model.rules import Rules
from planproof.model.usage import Conversation, Usage

AGENT = AgentChoice("claude")
PASS = steps.Verified(Proof((GateResult("suite", "pass"),), red_to_green=("t::a",)))
FAIL = steps.Verified(Proof((GateResult("suite", "fail", "t::a fails"),), failing=("t::a",)))
FLAG = steps.Verified(Proof((GateResult("old-tests", "flag", "t::b was changed"),)))
THIN = steps.Verified(Proof((GateResult("strength", "flag", "the tests miss 5 of 6 mistakes"),), thin=True))
EXAM_A, EXAM_B = ExamTest("exam.py", "test_a"), ExamTest("exam.py", "test_b")


def job(id, **fields):
    return Task(
        id, **{"title": f"Build {id}", "tests": "optional", "checkpoints": "none", "review": "none"} | fields
    )


def said(verdict, text="too clever"):
    findings = () if verdict == "approve" else (Finding(text, "a.py", 1),)
    return lambda step: steps.Reviewed(steps.Reply("finished"), Review(step.lens, verdict, findings))


def wrote(step, cost=None, **fields):
    reply = steps.Reply("finished", conversation=Conversation("claude", "c1"), usage=Usage(10, 5, cost))
    return steps.TurnEnded(reply, steps.Change(step.base, f"tree-{step.id}", f"work-{step.id}"), **fields)


def examined(step):
    outcome = wrote(step)
    return replace(outcome, exam=Exam(outcome.work.commit, ("exam.py",)))


def exam_fails(*tests):
    gate = GateResult("examiner", "fail", f"{tests[0]} fails", output="1 != 2")
    return steps.Verified(Proof((gate,), exam=ExamRun(ran=(EXAM_A, EXAM_B), failing=tests)))


def exam_unusable(*tests):
    gate = GateResult("examiner", "fail", f"{tests[0]} does not load")
    return steps.Verified(Proof((gate,), exam=ExamRun(unusable=tests)))


def ended(end, **fields):
    return lambda step: steps.TurnEnded(steps.Reply(end, error=f"it was {end}", **fields), step.start)


def conflict(step):
    work = steps.Change(step.onto, f"marked-{step.id}", f"marked-{step.id}")
    return steps.SealRefused(step.onto, GateResult("merge", "fail"), work, conflict=True)


def usual(step):
    """What happens when all goes well."""
    match step:
        case steps.Turn(phase="examine"):
            return examined(step)
        case steps.Turn():
            return wrote(step)
        case steps.Verify(exam=Exam(disputed=(_, *_))):
            return steps.Verified(Proof((GateResult("examiner", "flag", "the implementer disputes a test"),)))
        case steps.Seal(work=None):
            return steps.Sealed(steps.Candidate(steps.Change(step.onto, "same", step.onto), step.onto))
        case steps.Seal():
            commit = f"{abs(hash(step.id)):x}"
            return steps.Sealed(steps.Candidate(steps.Change(step.onto, step.work.tree, commit), commit))
        case steps.Rebase(work=work):
            return steps.Rebased(work and replace(work, base=step.onto))
        case steps.AskReviewer():
            return said("approve")(step)
    plain = {steps.TakeBaseline: steps.BaselineTaken(Baseline(2)), steps.Land: steps.Landed()}
    return (plain | {steps.Wait: steps.Waited(), steps.TimeSuite: steps.Timed()}).get(type(step), PASS)


def name_of(step):
    """Such as `T1 implement`, `T1 red`, `T1 green`, `T1 lead`, `T1 seal` or `finish`."""
    if isinstance(step, steps.Turn):
        return f"{step.task.id} {step.phase}"
    kind = getattr(step, "stage", None) or getattr(step, "lens", None) or type(step).__name__.lower()
    return f"{getattr(step, 'unit', '')} {kind}".strip()


class Simulation:
    def __init__(self, *tasks, config=None, rules=None, **policy):
        self.state, self.entries, self.performed, self.trailers = State(), [], [], []
        self.proven, self.sealed = set(), {}
        plan = Plan("plan.md", "native", "plan", "digest", tasks)
        self.rules = Rules(
            plan, Policy(**policy), config or Config(), "planproof/plan", AGENT, AGENT, **rules or {}
        )
        self.append(events.Pinned(self.rules))
        self.open()
        self.decide("approve")

    def append(self, event):
        stored = msgspec.json.decode(msgspec.json.encode(event), type=events.Event)
        self.entries.append(events.Entry(len(self.entries) + 1, self.state.now + 0.001, stored))
        fold(self.state, self.entries[-1])

    def open(self, **selection):
        """Trailers are matched as release 0.1.0 did, until there is something that it knew nothing of."""
        opened = events.Opened(
            "n", self.state.tip or "root", tuple(self.trailers), events.Selection(**selection)
        )
        is_released = not (self.state.base or any(unit.earlier for unit in self.state.units))
        self.append(opened if is_released else replace(opened, landings=events.Landings()))

    def edit(self, *tasks, if_changed=None, **changes):
        plan = (
            replace(self.rules.plan, tasks=tasks, digest=f"digest-{len(self.entries)}")
            if tasks
            else self.rules.plan
        )
        self.rules = replace(self.rules, plan=plan, **changes)
        _, new_ids = match_run(self.state, self.rules.plan, if_changed)
        self.append(events.Pinned(self.rules, tuple(new_ids.items())))
        self.open()

    def decide(self, decision, task=None, message="because", token=None, seen=""):
        result = self.result()
        question = self.task(task).question if task else result.question
        event = events.Decided(
            decision, task, message, token or (question.token if question else ""), reopens=True, seen=seen
        )
        refusal = objection(self.state, event)
        self.append(event)
        return refusal

    def due(self):
        return {name_of(step): step for step in agenda(self.state).steps}

    def start(self):
        """As the driver does: drop what is no longer due, and start what is."""
        while True:
            due = {step.id: step for step in agenda(self.state).steps}
            for id in set(self.state.running) - set(due):
                self.append(events.Dropped(id))
            step = next((step for id, step in due.items() if id not in self.state.running), None)
            if step is None:
                return list(due.values())
            self.append(events.Started(step))

    def finish(self, step, outcome=usual):
        if isinstance(step, str):
            self.start()
            step = self.due()[step]
        outcome = outcome(step) if callable(outcome) else outcome
        self.performed.append(step)
        if isinstance(outcome, steps.Landed):
            members = self.state.by_task[step.unit].members
            self.trailers += [events.Trailer(task.id, task.title, step.candidate.commit) for task in members]
        self.append(events.Finished(step.id, outcome))

    def run(self, script=None):
        """`script` gives, for a step's name, its outcomes in order. After those it goes as usual."""
        script = {name: list(outcomes) for name, outcomes in (script or {}).items()}
        for _ in range(5000):
            if not (due := self.start()):
                return self.result()
            step = next((step for step in due if isinstance(step, steps.Land)), due[0])
            self.finish(step, (script.get(name_of(step)) or [usual]).pop(0))
        raise AssertionError("it never ends")

    def result(self):
        return Results().of(self.state, agenda(self.state), live=False)

    def task(self, id):
        result = self.result()
        return next(task for task in (*result.tasks, *result.own_tasks) if task.id == id)

    @property
    def statuses(self):
        return [task.status for task in self.result().tasks]

    def steps(self, *kinds):
        return [step for step in self.performed if isinstance(step, kinds)]

    def names(self, *kinds):
        return [name_of(step) for step in self.steps(*kinds)]


class SyncSimulation(Simulation):
    """A sync of a run, driven like a run. Its events go into that run's journal."""

    def __init__(self, run):
        self.whole, self.performed, self.trailers, self.bases = run, [], [], []
        self.proven, self.sealed = run.proven, run.sealed
        self.edit()

    @property
    def state(self):
        return self.whole.state.sync.state

    def append(self, event):
        self.whole.append(event if isinstance(event, events.Decided) else events.InSync(event))

    def edit(self, *tasks):
        """What changes under a sync is its base."""
        self.bases.append(events.Base("main", f"main-{len(self.whole.entries)}"))
        self.open()

    def open(self):
        moves, tasks = [], []
        holders = {holder.commit: (unit, holder) for unit, holder in self.whole.state.commit_holders}
        for unit, holder in holders.values():
            sealed = holder.progress.proof.candidate
            change = sealed.change if sealed else steps.Change("parent", "tree", holder.commit)
            moves.append(
                steps.Move(holder.commit, change, "Subject", ("", "", ""), unit.members, bool(sealed))
            )
            asks = {"review": unit.task.review, "checkpoints": unit.task.checkpoints}
            tasks.append(job(f"M{len(tasks)}", depends_on=tuple(task.id for task in tasks[-1:]), **asks))
        plan = replace(self.whole.rules.plan, tasks=tuple(tasks))
        self.rules = Rules(plan, Policy(), Config(), "planproof/plan", AGENT, AGENT, onto="main")
        self.whole.append(events.SyncOpened(self.rules, self.bases[-1], tuple(moves)))
