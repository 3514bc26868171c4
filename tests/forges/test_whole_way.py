"""From a goal to a pull request that has had its review: real programs, a scripted model and forge."""

import json

import pytest
from support.forge import ScriptedForge
from support.real_agent import RealAgent
from support.shop import TAX, TEST_TAX

PLAN = """# Plan: Tax

Prices should be shown with tax.

## Task T1: Add tax to an amount
- Files: `shop/tax.py`, `tests/test_tax.py`

`taxed(amount, rate)` returns the amount with its tax.
"""
BRANCH = "planproof/plan"


def writes(path, text):
    return {"sh": f"cat > {path} <<'END'\n{text}END"}


@pytest.mark.programs
def test_from_a_goal_to_a_reviewed_pull_request(shop):
    agent = RealAgent("codex", shop.root / "servers", shop.env)
    shop.env = agent.env
    forge, done = ScriptedForge("github", shop, agent.folder), {"say": "Done."}

    def planproof(*args, moves=(), code=0):
        (agent.folder / "script.json").write_text(json.dumps([*moves, done]))
        ran = forge.cli(*args)
        assert ran.code == code, ran
        return ran

    planproof("plan", "Show prices with tax", moves=[writes('"$PLANPROOF_OUTPUT"', PLAN)])
    work = [writes("shop/tax.py", TAX), writes("tests/test_tax.py", TEST_TAX)]
    planproof("run", "plan.md", "--yes", "--review", "none", moves=work)

    shop.git("commit", "-qm", "Main moves", "--allow-empty")
    shop.git("push", "-q", "origin", "main")
    planproof("sync", "--review", "none")
    planproof("pr", "--yes")
    (pull,) = forge.state["pulls"]
    assert shop.git("rev-parse", f"{forge.tip()}~1") == shop.git("rev-parse", "main")
    assert not pull["draft"] and "Prices should be shown with tax." in pull["body"]

    forge.comment("shop/tax.py", "Say what the rate's unit is.")
    forge.check("lint", "shop/tax.py:1: missing module docstring\n##[error]Exit code 1.\nCleaning up\n")
    assert "2 follow-up tasks" in planproof("pr", "--feedback").out
    planproof("run", "plan.md", "--review", "none", code=3)
    planproof("approve")
    commented = TAX.replace("rate):", "rate):  # in percent")
    fixes = [writes("shop/tax.py", commented), done, writes("shop/tax.py", f'"""Tax."""\n{commented}')]
    planproof("run", "plan.md", "--review", "none", moves=fixes)
    asked = agent.requests
    assert "what the rate's unit is" in asked[-3] and "missing module docstring" in asked[-1]
    assert "Cleaning up" not in asked[-1]

    planproof("pr", "--yes")
    (pull,) = forge.state["pulls"]
    subjects = ["Add tax to an amount", "Address the review of shop/tax.py", "Fix the failed check lint"]
    assert shop.landed() == subjects and forge.tip() == shop.git("rev-parse", BRANCH)
    assert not pull["draft"] and all(subject in pull["body"] for subject in subjects)
    assert "no new" in planproof("pr", "--feedback").out
