"""Run results for the views to show, built without running anything."""

from msgspec.structs import replace

from planproof.model.judgement import Finding, GateResult, Review
from planproof.model.result import Attempt, ModelCost, Question, Revision, RunResult, TaskResult
from planproof.model.usage import Usage

START = 1_800_000_000
KEY = "AKIA" + "Q7RT4MZX2KD5WB6N"
HOSTILE = (
    f"<img src=x onerror=alert(1)> [red]r[/red] | `@team` #12 [a](http://x.invalid) \x1b[2J\x07{KEY}\n# H"
)
PATCH = (
    "diff --git a/shop/tax.py b/shop/tax.py\nindex 1a2b3c4..5d6e7f8 100644\n--- a/shop/tax.py\n"
    "+++ b/shop/tax.py\n@@ -1,2 +1,2 @@\n def taxed(amount, rate):\n-    return amount\n"
    "+    return amount + amount * rate // 100\n"
)
PASSED = (
    GateResult("scope", "pass", "2 files, all listed"),
    GateResult("suite", "pass", "14 tests pass"),
    GateResult("red", "pass", "1 new test fails without the change"),
)
BROKEN = GateResult(
    "suite",
    "fail",
    "1 test fails",
    (Finding("assert 250 == 300", "tests/test_tax.py", 5),),
    "E  assert 250 == 300",
)
FLAG = GateResult(
    "tests-kept", "flag", "1 test was weakened", (Finding("assert removed", "tests/test_cart.py", 9),)
)
UNSCOPED = GateResult("scope", "unchecked", "the task lists no files")


def attempt(task, number=1, at=0, **fields):
    usual = {"phase": "implement", "base": "b" * 40, "work": "c" * 40, "model": "small", "gates": PASSED}
    usual |= {"usage": Usage(41_000, 2_000, 0.21), "started_at": START + at, "finished_at": START + at + 50}
    return Attempt(step=f"{task}-{number}", number=number, **usual | fields)


def landed(id="T1", at=0, **fields):
    task = TaskResult(
        id,
        "Add a percentage discount",
        "done",
        commit="1a2b3c4" + "0" * 33,
        attempts=1,
        gates=PASSED,
        base="b" * 40,
        candidate="c" * 40,
        red_to_green=("tests/test_tax.py::test_taxed",),
        reviews=(Review("lead", "approve", model="large"),),
        history=(attempt(id, at=at),),
        usage=Usage(52_000, 2_400, 0.34),
        started_at=START + at,
        finished_at=START + at + 70,
    )
    return replace(task, **fields)


def failed(id="T2", at=0, **fields):
    history = tuple(
        attempt(id, n, at + 60 * (n - 1), gates=(BROKEN,), rejected="suite: 1 test fails") for n in (1, 2)
    )
    usual = {
        "title": "Charge tax on the total",
        "status": "failed",
        "reason": "suite: 1 test fails",
        "attempts": 2,
    }
    usual |= {
        "commit": None,
        "gates": (*PASSED[:1], BROKEN),
        "history": history,
        "red_to_green": (),
        "reviews": (),
    }
    return landed(id, at, **usual | {"finished_at": START + at + 120} | fields)


def waiting(id="T3", at=0, **fields):
    question = Question("flag", "A gate flagged this change, and there is no reviewer.", f"token-{id}")
    usual = {"title": "Round prices to cents", "status": "waiting", "question": question, "commit": None}
    return landed(id, at, **usual | {"gates": (*PASSED, FLAG), "reviews": (), "finished_at": None} | fields)


def running(id="T4", at=0, **fields):
    return replace(
        TaskResult(id, "Print a receipt", "running", stage="implement", started_at=START + at), **fields
    )


def pending(id="T5", **fields):
    return replace(TaskResult(id, "Document the checkout", "pending"), **fields)


def run_of(*tasks, state="done", **fields):
    usage = sum((task.usage for task in tasks), Usage())
    costs = (ModelCost("small", usage, sum(bool(task.commit) for task in tasks)),)
    result = RunResult("plan.md", "native", "Shop", "planproof/plan", state, tasks, usage=usage, costs=costs)
    return replace(result, **{"seconds": 252, "base": "b" * 40} | fields)


def crowded(count=200):
    """A long run, caught a little over half way."""
    tasks = []
    for n in range(1, count + 1):
        id, at = f"T{n}", 25 * n
        after = {"depends_on": (f"T{n - 4}",) if n > 4 else ()}
        if n in (17, 90):
            tasks.append(failed(id, at, **after))
        elif n == 104:
            tasks.append(waiting(id, at, **after))
        elif n <= count * 0.6:
            tasks.append(landed(id, at, gates=(*PASSED[1:], UNSCOPED), **after))
        else:
            tasks.append(running(id, at, **after) if n <= count * 0.6 + 3 else pending(id, **after))
    return run_of(*tasks, state="running", seconds=3100)


def hostile():
    """Every field that a plan, an agent or a test can fill holds markup, controls and a secret."""
    found = (Finding(HOSTILE, HOSTILE, 1),)
    gates = tuple(
        GateResult("g", result, HOSTILE, found, HOSTILE) for result in ("fail", "flag", "unchecked")
    )
    reviews = (Review("lead", "revise", found, HOSTILE),)
    history = (attempt("T", gates=gates, reviews=reviews, report=HOSTILE, rejected=HOSTILE, model=HOSTILE),)
    texts = dict.fromkeys(("red_to_green", "flaky", "selfcheck", "notes"), (HOSTILE,))
    fields = texts | {"title": HOSTILE, "reason": HOSTILE, "gates": gates, "reviews": reviews}
    fields |= {"history": history, "follow_ups": found, "text": HOSTILE}
    fields |= {"revision": Revision((HOSTILE,), "a" * 40, "b" * 40, HOSTILE)}
    return run_of(
        landed("<b>\x1b[2J", overridden=HOSTILE, **fields),
        failed("[red]|", depends_on=("<b>\x1b[2J",), **fields),
        waiting("$(x)", question=Question("flag", HOSTILE, "token"), **fields),
        running("@team", title=HOSTILE),
        state="failed",
        **dict.fromkeys(("title", "reason", "worktree", "limit_reason"), HOSTILE),
        notes=(HOSTILE,),
        final_gates=gates,
        costs=(ModelCost(HOSTILE, Usage(1, 1, 1.0), 1),),
    )
