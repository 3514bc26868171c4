"""A remark on a task that has landed becomes a further commit."""

import pytest
from support.shop import GOOD, TAX, TEST_TAX, UNATTENDED, note, task

pytestmark = pytest.mark.slow
BRANCH = "planproof/plan"


def commits(ran):
    return [entry["commits"] for entry in ran.json["tasks"]]


def test_a_new_name_needs_no_red_test_and_may_reach_the_tasks_own_tests(shop):
    shop.write(
        {"plan.md": "# Plan\n\n" + task("T1", "Files: `shop/tax.py`", "Tests: required", text="- [ ] Tax")}
    )
    shop.script({"T1:implement": [{"write": GOOD}]})
    assert shop.run(*UNATTENDED).code == 0
    assert shop.cli("revise", "T1", "-m", "Call it gross.").code == 0
    renamed = {
        "shop/tax.py": TAX.replace("taxed", "gross"),
        "tests/test_tax.py": TEST_TAX.replace("taxed", "gross"),
    }
    shop.script({"T1:implement": [{"write": renamed}]})
    ran = shop.run(*UNATTENDED)
    assert ran.code == 0 and "Call it gross." in shop.calls()[-1]["prompt"], ran
    assert shop.landed() == ["Build T1", "Revise T1: Build T1"]


def test_all_of_a_tasks_commits_are_known_from_their_trailers(quick):
    def on_branch(*command):
        quick.git("switch", "-q", BRANCH)
        quick.git(*command)
        quick.git("switch", "-q", "main")
        return quick.git("rev-list", "--reverse", f"main..{BRANCH}").split()

    quick.plan(task("T1"), task("T2"))
    quick.script({"T1:implement": [note("one")], "T2:implement": [note("two")]})
    quick.run(*UNATTENDED)
    quick.cli("revise", "T1", "-m", "Say more.")
    quick.commit({"README.md": "moved\n"})
    one, two = on_branch("rebase", "-q", "main")  # the rebased first commit is not the further one
    quick.script({"T1:implement": [note("one", "more\n")]})
    ran = quick.run(*UNATTENDED)
    assert commits(ran) == [[one, quick.git("rev-parse", BRANCH)], [two]], ran

    quick.commit({"README.md": "moved again\n"})
    one, two, further = on_branch("rebase", "-q", "main")
    assert commits(quick.cli("status", "--json")) == [[one, further], [two]]
    quick.cli("clean", "--all")
    assert commits(quick.run(*UNATTENDED)) == [[one, further], [two]]

    on_branch("revert", "--no-edit", further)
    ran = quick.run(*UNATTENDED)
    assert (ran.code, commits(ran), len(quick.calls())) == (0, [[one], [two]], 3), ran
