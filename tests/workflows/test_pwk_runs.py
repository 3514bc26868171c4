"""The pi-workflow-kit workflow, through the command line."""

import pytest
from support.shop import CONFIG, NO_SUITE, TAX, TEST_TAX, WRONG_TAX, module, verdict
from support.workflows import ACCEPTANCE, GREEN, PROGRESS, PWK, RED, pwk, requirement

END_TO_END = (
    "from shop.cart import count\nfrom shop.tax import taxed\n\n\n"
    "def test_cart():\n    assert taxed(100 * count('ab'), 10) == 220\n"
)
TAXED = {"1:tests": [RED], "1:implement": [GREEN]}


def run(shop, *flags):
    return shop.cli("run", "--yes", "--agent-cmd", shop.agent, *flags)


def rows(shop):
    return [line.split(" | ")[1] for line in shop.read(PROGRESS).splitlines() if line[:3] in ("| 1", "| 2")]


def second(*, breaks=False):
    code, test = ({"write": {name: text}} for name, text in module(2).items())
    code["write"] |= {"shop/tax.py": WRONG_TAX} if breaks else {}
    return {"2:tests": [test], "2:implement": [code]}


@pytest.mark.slow
def test_set_up_and_both_checkpoints_are_hard_stops(shop):
    pwk(shop, "## Setup\n\nSeed the rates.\n\n", requirement(1, "Add the tax", "full", "skip"))
    shop.script(
        TAXED | {"1:tests": [RED, {"write": {"tests/test_tax.py": TEST_TAX.replace("taxed()", "vat()")}}]}
    )
    assert run(shop).code == 3
    assert [call["phase"] for call in shop.calls()] == ["setup"]
    assert "setup: done" not in shop.read(PROGRESS)
    assert shop.landed("tax") == ["docs: add implementation plan"]
    assert shop.git("ls-files", "docs").split() == [PWK, PROGRESS]
    shop.cli("approve")
    assert run(shop).code == 3
    assert "setup: done" in shop.read(PROGRESS)
    assert rows(shop) == ["⏸ tests-review"]
    shop.cli("revise", "1", "-m", "Call it VAT.")
    run(shop)
    ran = run(shop)
    assert ran.code == 3, ran
    assert "Call it VAT." in shop.calls("tests")[1]["prompt"], ran
    assert "test_vat" in shop.cli("log", "1").out
    assert not shop.calls("implement")
    shop.cli("approve")
    ran = run(shop)
    assert ran.code == 3, ran
    assert rows(shop) == ["⏸ complete-review"], ran
    assert "+def taxed" in shop.cli("log", "1").out
    assert len(shop.landed("tax")) == 1
    assert shop.git("diff", "--cached", "--name-only") == ""
    shop.cli("approve")
    ran = run(shop)
    assert ran.code == 3, ran
    assert rows(shop) == ["✅ done"], ran
    assert "Feature acceptance" in ran.text, ran
    assert "pwk-finalizing" not in ran.text


@pytest.mark.slow
def test_smells_are_fixed_the_rest_are_follow_ups_and_the_integration_gate_ends_it(shop):
    pwk(shop, requirement(1, "Add the tax", "none", "parallel"), ACCEPTANCE)
    shop.write({PWK.replace("implementation", "design"): "# Design\n\nRates are whole percents.\n"})
    commented = {"shop/tax.py": f"# The rate is a percentage.\n{TAX}"}
    shop.script(
        {
            "1:tests": [RED],
            "1:implement": [GREEN, {"write": commented, "say": "DISPUTE: 100 defines a percentage"}],
            "1:review:smell": [verdict("revise", "100 is a magic number.")],
            "1:review:hazard": [verdict("revise", "The rate is unbounded.")],
            "acceptance:tests": [{"write": {"tests/test_checkout.py": END_TO_END}}],
            "acceptance:review": [verdict("revise", "Nothing exports it."), verdict("approve")],
            "acceptance:implement": [{"write": {"shop/__init__.py": "from shop.tax import taxed\n"}}],
        }
    )
    ran = run(shop)
    reviews = shop.calls("review")
    assert ran.code == 0, ran
    assert sorted(call["lens"] for call in reviews[:4]) == [
        "hazard",
        "smell",
        "spec",
        "tracing",
    ], ran
    assert [call["lens"] for call in reviews[4:]] == ["composition"] * 2
    assert "whole percents" in reviews[4]["prompt"]
    assert "+def taxed" in reviews[4]["prompt"]
    red, green = ran.err.split("1 landed")[:2]
    assert "+def test_taxed" in red
    assert "+def taxed" not in red
    assert "+def taxed" in green
    fix = shop.calls("implement")[1]["prompt"]
    assert "magic number" in fix
    assert "unbounded" not in fix
    assert "percentage" in shop.read("shop/tax.py")
    assert "taxed" in shop.read("shop/__init__.py")
    assert shop.git("ls-files", "tests/test_checkout.py")
    table, follow_ups = ran.out.split("## Follow-ups")
    assert "| 1 | ✅ done | Add the tax |" in table
    assert "unbounded" in follow_ups
    assert "100 defines a percentage" in follow_ups
    assert "/skill:pwk-finalizing" in follow_ups
    assert [task["id"] for task in shop.cli("status", "--json").json["tasks"]] == ["1"]


@pytest.mark.slow
def test_a_block_waits_with_all_after_it_and_stop_and_skip_work_there(shop):
    pwk(shop, requirement(1, "Add the tax", "none", "parallel"), requirement(2, "Triple it"))
    shop.script(TAXED | {"1:review:hazard": [verdict("block")]})
    assert run(shop, "--jobs", "2").code == 3
    assert rows(shop) == ["🔎 review", "⬜ pending"]
    assert shop.cli("stop").code == 0
    assert rows(shop)[0] == "⬜ pending"
    assert shop.cli("skip", "1").code == 0
    assert rows(shop)[0] == "⏭ skipped"
    assert shop.landed("tax") == ["docs: add implementation plan"]


@pytest.mark.slow
def test_reviewers_that_cannot_run_give_way_to_an_inline_review(shop):
    pwk(shop, requirement(1, "Add the tax", "none", "parallel"))
    shop.script(TAXED | {"1:review": [{"sh": "exit 1", "say": ""}], "1:review:lead": [verdict("approve")]})
    run(shop)
    assert rows(shop) == ["✅ done"]
    assert [call["lens"] for call in shop.calls("review")].count("lead") == 1


@pytest.mark.slow
def test_a_requirement_that_breaks_an_earlier_one_fails_and_can_be_retried(shop):
    pwk(shop, requirement(1, "Add the tax"), requirement(2, "Triple it"), ACCEPTANCE)
    shop.commit({"shop/tax.py": TAX, "tests/test_tax.py": TEST_TAX})
    by_hand = (
        "| # | Status | Requirement |\n|-|-|-|\n| 1 | done | Tax |\n| 2 | 🔄 in-progress | Triple it |\n"
    )
    shop.write({PROGRESS: by_hand})
    shop.script(second(breaks=True))
    ran = run(shop, "--attempts", "1")
    assert ran.code == 1, ran
    assert rows(shop)[1].startswith("❌ failed — Failed: "), ran
    assert "1 of 2" in ran.err.split("\n")[0], ran
    assert {call["task"] for call in shop.calls()} == {"2"}
    assert not shop.git("ls-files", "*m2.py")
    shop.script(second() | {"acceptance:tests": [{"write": {"tests/test_checkout.py": END_TO_END}}]})
    shop.cli("retry", "2")
    assert run(shop).code == 0
    assert rows(shop) == ["done", "✅ done"]


@pytest.mark.slow
def test_a_mistake_that_recurs_becomes_a_lesson_and_a_failure_stops_nothing(shop):
    pwk(shop, requirement(3, "Something else"), requirement(1, "Add the tax"), requirement(2, "Triple it"))
    wrong = [{"write": {"shop/tax.py": f"# Try {n}\n{WRONG_TAX}"}} for n in (1, 2)]
    lesson = {"write": {"docs/lessons.md": "- Run the tests before you report.\n"}}
    given_up = {"3:tests": [{"say": "STATUS: STOPPED\nSTOPPED BECAUSE: unclear"}]}
    shop.script(
        given_up | second() | {"1:tests": [RED], "1:implement": [*wrong, GREEN], "1:lessons": [lesson]}
    )
    ran = shop.run("--yes", plan=PWK)
    assert ran.statuses == ["failed", "done", "done"], ran
    assert shop.git("ls-files", "docs/lessons.md"), ran
    assert "Run the tests before you report." in shop.calls("tests")[-1]["prompt"]


def test_each_requirement_gets_three_attempts_and_no_number_of_failures_ends_the_run(shop):
    shop.commit({"planproof.toml": NO_SUITE})
    pwk(shop, *(requirement(n, f"Part {n}") for n in (1, 2, 3, 4)))
    gives_up = {f"{n}:tests": [{"say": "STATUS: STOPPED\nSTOPPED BECAUSE: unclear"}] for n in (1, 2, 3)}
    shop.script(gives_up | {"4:tests": [{"sh": "exit 1"}]})
    assert shop.run("--yes", plan=PWK).statuses == ["failed"] * 4
    assert [call["task"] for call in shop.calls()] == list("123444")


def test_the_default_branch_and_unreviewed_work_are_refused(shop):
    pwk(shop, requirement(1, "Add the tax", "spec", "skip"))
    assert run(shop).code == 2
    pwk(shop, requirement(1, "Add the tax"))
    shop.git("checkout", "-q", "main")
    ran = run(shop)
    assert ran.code == 2
    assert "default branch" in ran.text
    assert not shop.calls()


@pytest.mark.slow
def test_without_per_test_outcomes_integration_is_not_called_verified(shop):
    shop.commit({"planproof.toml": CONFIG.replace('test = "', 'test = "env -u PYTEST_PLUGINS ')})
    pwk(shop, requirement(1, "Add the tax"), ACCEPTANCE)
    skipped = "import pytest\n@pytest.mark.skip\ndef test_all():\n    assert price([]) == 5\n"
    turns = {"1:tests": [RED], "1:implement": [GREEN], "acceptance:review": [verdict("approve")]}
    shop.script(turns | {"acceptance:tests": [{"write": {"tests/test_all.py": skipped}}]})
    said = " ".join(shop.cli("run", "--yes", "--agent-cmd", shop.agent).out.split())
    assert "Integration is not verified: there are no per-test outcomes" in said
