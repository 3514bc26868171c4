"""The tasks.json workflow, through the command line."""

import json

import pytest
from support.shop import NO_SUITE, TAX, WRONG_TAX, module
from support.workflows import GREEN, RED, micro_task, tasks_json


def run(shop, *flags):
    return shop.cli("run", "--yes", "--agent-cmd", shop.agent, *flags)


def recorded(shop, key="status"):
    return [task.get(key) for task in json.loads(shop.read("tasks.json"))["tasks"]]


def test_one_ready_task_goes_from_red_to_a_self_check_and_is_recorded(shop):
    never_fails = {"command": "echo 'TODO: add a check'", "expected": "pass"}
    files = ["shop/tax.py", "tests/test_cart.py"]
    tasks_json(
        shop,
        micro_task("T001", status="blocked"),
        micro_task("T002", status="skipped"),
        micro_task("T003", depends_on=["T002"]),
        micro_task("T004", annotations=["Whole cents."], verification=never_fails, files=files),
        micro_task("T005", description="Print receipts."),
    )
    mended = {
        "write": {"shop/tax.py": f"# Rounds down.\n{TAX}"},
        "say": "FINDING: the rounding was unexplained",
    }
    shop.script({"T004:tests": [RED], "T004:implement": [GREEN], "T004:selfcheck": [mended]})
    ran = run(shop)
    assert ran.code == 0, ran
    assert recorded(shop) == ["blocked", "skipped", "pending", "completed", "pending"], ran
    assert [call["phase"] for call in shop.calls()] == ["tests", "implement", "selfcheck"]
    _, brief, selfcheck = (call["prompt"].lower() for call in shop.calls())
    assert "whole cents." in brief
    assert "shop/tax.py" in brief
    assert "receipts" not in brief
    assert all(question in selfcheck for question in ("edge", "codebase", "existing tests", "security"))
    assert recorded(shop, "commit_sha")[3] == shop.git("rev-parse", "HEAD")
    assert recorded(shop, "cove_findings")[3] == ["the rounding was unexplained"]
    assert shop.git("show", "--format=", "--name-only").split() == ["shop/tax.py", "tests/test_tax.py"]
    assert "Rounds down" in shop.read("shop/tax.py")
    assert "Completed T004" in shop.read("claude-progress.txt")
    facts = ("test_taxed", "the rounding was unexplained", "clear your context", "Next is T005")
    assert all(fact in ran.out for fact in facts), ran
    assert shop.cli("status", "--json").gate("verify", 3)["result"] == "unchecked"


def test_the_task_in_progress_goes_first_and_tests_that_pass_already_stop_it(shop):
    tasks_json(shop, micro_task("T001"), micro_task("T002", status="in_progress"))
    green = "from shop.cart import count\n\n\ndef test_three():\n    assert count('abc') == 3\n"
    shop.script({"T002:tests": [{"write": {"tests/test_more.py": green}}]})
    ran = run(shop)
    assert ran.code == 1, ran
    assert [call["task"] for call in shop.calls()] == ["T002"], ran
    assert "exist" in ran.out
    assert "2-Pass" not in shop.read("claude-progress.txt")


@pytest.mark.slow
def test_a_medium_task_shows_its_red_tests_and_gets_no_third_pass_until_retry(shop):
    tasks_json(shop, micro_task("T001", scope="M"))
    strays = {"write": {"shop/tax.py": TAX, "README.md": "# Also this\n"}}
    wrong = {"write": {"shop/tax.py": WRONG_TAX, "README.md": "# Shop\n"}}
    shop.script({"T001:tests": [RED], "T001:implement": [strays, wrong]})
    assert run(shop).code == 3
    assert recorded(shop) == ["in_progress"]
    assert "test_taxed" in shop.cli("log", "T001").out
    shop.cli("approve")
    ran = run(shop)
    assert ran.code == 1, ran
    assert "fresh start" in ran.out, ran
    run(shop)
    (line,) = shop.read("claude-progress.txt").splitlines()
    assert "2-Pass limit reached on T001: pass 1: " in line
    assert "README.md" in line
    assert len(shop.calls("implement")) == 2
    shop.script({"T001:tests": [RED], "T001:implement": [GREEN]})
    shop.cli("retry", "T001")
    assert run(shop, "--checkpoints", "none").code == 0
    assert recorded(shop, "attempt_count") == [3]


def test_a_failure_ends_even_a_run_of_all(shop):
    shop.write({"planproof.toml": NO_SUITE})
    tasks_json(shop, micro_task("T001"), micro_task("T002"))
    shop.script({"T001:tests": [{"say": "STATUS: STOPPED\nSTOPPED BECAUSE: unclear"}]})
    assert run(shop, "--all").code == 1
    assert recorded(shop) == ["blocked", "pending"]


@pytest.mark.slow
def test_all_goes_through_the_list_and_then_there_is_none(shop):
    tasks_json(shop, *(micro_task(f"T00{n}", files=[f"shop/m{n}.py"]) for n in (1, 2)))
    turns = {}
    for n in (1, 2):
        code, test = ({"write": {name: text}} for name, text in module(n).items())
        turns |= {f"T00{n}:tests": [test], f"T00{n}:implement": [code]}
    shop.script(turns)
    assert run(shop, "--all").code == 0
    assert recorded(shop) == ["completed"] * 2
    ran = run(shop)
    assert ran.code == 0
    assert "No task is left" in ran.out
    assert len(shop.calls()) == 6


@pytest.mark.slow
def test_a_run_that_can_start_no_task_is_not_called_done(shop):
    tasks_json(shop, micro_task("T001", status="blocked"), micro_task("T002", depends_on=["T001"]))
    ran = run(shop)
    assert ran.code == 0 and "Nothing started · 0 of 2" in ran.out and "No task is ready" in ran.out, ran
