"""A run is moved onto its base as that is now, and proven again."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.examined import CLAIMS, EXAM, TEXT, WORK, ledger
from support.shop import CART, GOOD, NO_SUITE, TAX, TEST_TAX, UNATTENDED, note, task, wait_until

pytestmark = pytest.mark.slow
BRANCH = "planproof/plan"
TICKED = "- [ ] Do it"


def finished(shop, *flags, first=None):
    shop.plan(task("T1", text=TICKED), task("T2", text=TICKED))
    shop.script({"T1:implement": [first or note("one")], "T2:implement": [note("two")]})
    ran = shop.run(*flags or UNATTENDED)
    assert ran.code == 0, ran
    return shop.git("rev-parse", BRANCH)


def sync(shop, *flags):
    return shop.cli("sync", "--json", *flags)


def status(shop):
    return shop.cli("status", "--json").json


def on_branch(shop, base="main"):
    """The commits of the branch, which must stand on the base's tip."""
    assert shop.git("merge-base", base, BRANCH) == shop.git("rev-parse", base)
    return shop.git("rev-list", "--reverse", f"{base}..{BRANCH}").split()


def test_a_clean_move_keeps_messages_and_reviews_and_takes_every_commit_along(quick):
    finished(quick, "--yes")
    assert sync(quick).code == 0 and status(quick)["base_moved"] is None
    quick.cli("revise", "T1", "-m", "Say more.")
    quick.script({"T1:implement": [note("one", "more\n")]})
    quick.run("--yes")
    quick.git("switch", "-q", BRANCH)
    quick.write({"planproof.toml": f"# Mine\n{NO_SUITE}", "tests/test_cart.py": None})
    quick.git("commit", "-qam", "By hand", "--author", "Other <other@example.invalid>")
    words = ("log", "--format=%an %aI %B", f"main..{BRANCH}")
    said, calls = quick.git(*words), len(quick.calls())

    for round in "12":
        quick.git("switch", "-q", "main")
        quick.commit({"README.md": round, "plan.md": quick.read("plan.md").replace("Shop", "Shop ", 1)})
        assert "planproof sync" in status(quick)["next"]
        old = quick.git("rev-parse", BRANCH)
        quick.git("switch", "-q", BRANCH)
        quick.write({"shop/cart.py": f"{CART}# not committed\n"})
        ran = sync(quick)
        assert (ran.code, quick.git(*words), len(quick.calls())) == (0, said, calls), ran
        one, two, further, _ = on_branch(quick)
        assert [each["commits"] for each in status(quick)["tasks"]] == [[one, further], [two]]
        assert (ran.json["state"], ran.gate("review")["result"]) == ("done", "pass")
        assert quick.git("status", "--porcelain") == "M shop/cart.py" and quick.read("README.md") == round
        assert "[ ]" not in quick.read("plan.md") and "planproof sync" not in ran.json["next"]
        assert quick.git("rev-parse", f"refs/planproof/synced/{old[:12]}") == old
        quick.git("restore", ".")


def test_work_that_the_base_has_already_stays_done_and_dropped_commits_stay_behind(quick):
    quick.commit({"secret": "regretted\n"})
    quick.write({"plan.md": "# Plan\n\n" + task("T1") + task("T2") + task("T3")})
    quick.script(
        {"T1:implement": [note("a")], "T2:implement": [note("a", "b\n")], "T3:implement": [note("c")]}
    )
    quick.run(*UNATTENDED)
    quick.git("reset", "-q", "--hard", "HEAD^")
    quick.write({"notes/a.txt": "b\n"})
    quick.git("add", "notes")
    quick.git("commit", "-qm", "Both tasks at once")
    ran = sync(quick)
    assert (ran.code, ran.statuses, len(quick.calls())) == (0, ["done"] * 3, 3), ran
    assert [each["commit"] for each in ran.json["tasks"]] == [None, None, *on_branch(quick)]
    assert "secret" not in quick.git("ls-tree", BRANCH) and "leaves behind 1 commit" in ran.text
    assert (quick.run(*UNATTENDED).code, len(quick.calls())) == (0, 3)


def test_a_failed_sync_leaves_the_run_done_and_takes_decisions(quick):
    old = finished(quick)
    quick.commit({"notes/one.txt": "theirs\n"}, "Reserve the first note")
    quick.script({})
    ran = sync(quick, "--attempts", "1")
    assert (ran.code, ran.statuses, quick.git("rev-parse", BRANCH)) == (1, ["failed", "blocked"], old), ran
    assert all(words in quick.calls()[-1]["prompt"] for words in ("Reserve the first note", "notes/one.txt"))
    shown = status(quick)
    assert (shown["state"], shown["sync"]["state"], shown["tasks"][1]["commit"]) == ("done", "failed", old)
    assert "conflict is still marked" in quick.cli("log", "T1").out and quick.cli("skip", "T1").code == 2

    quick.script({"T1:implement": [note("one", "theirs\ndone\n")]})
    ran = sync(quick, "--checkpoints", "full")
    assert (ran.code, ran.statuses[0], quick.git("rev-parse", BRANCH)) == (3, "waiting", old), ran
    assert quick.cli("approve").code == 0
    quick.commit({"README.md": "moved again\n"})
    calls, ran = len(quick.calls()), sync(quick)
    assert (ran.code, len(on_branch(quick)), len(quick.calls())) == (0, 2, calls), ran
    assert quick.git("show", f"{BRANCH}:notes/one.txt") == "theirs\ndone"


def test_an_old_failure_is_excused_a_new_one_is_mended_and_weakened_tests_are_flagged(shop):
    shop.plan(task("T1", "Files: `shop/tax.py`, `tests/test_tax.py`", "Tests: first"))
    shop.script({"T1:tests": [{"write": {"tests/test_tax.py": TEST_TAX}}], "T1:implement": [{"write": GOOD}]})
    assert shop.run(*UNATTENDED).code == 0
    theirs = (
        "import importlib.util\n\n\ndef test_it():\n    assert not importlib.util.find_spec('shop.tax')\n"
    )
    unless = theirs.replace("assert", "from shop.rules import TAXES\n\n    assert TAXES or")
    broken = "def test_broken():\n    assert 1 == len('ab')\n"
    shop.commit({"tests/test_rule.py": unless, "shop/rules.py": "TAXES = False\n", "tests/test_b.py": broken})
    mend = {"shop/rules.py": "TAXES = True\n"}
    shop.script(
        {"T1:implement": [{"write": mend | {"tests/test_tax.py": TEST_TAX.replace("== 300", "> 0")}}]}
    )
    ran = sync(shop)
    assert (ran.code, ran.gate("frozen tests")["result"]) == (3, "flag"), ran
    assert "test_rule" in shop.calls()[-1]["prompt"]

    shop.cli("revise", "T1", "-m", "Leave the test alone.")
    shop.script({"T1:implement": [{"write": GOOD}]})
    ran = sync(shop)
    assert (ran.code, ran.json["tasks"][0]["commits"]) == (0, on_branch(shop)), ran
    assert shop.git("show", f"{BRANCH}:shop/tax.py") == TAX.strip()


def test_the_examiners_tests_move_too_and_stay_out_of_the_agents_reach(shop):
    shop.plan(task("T1", text=TEXT))
    exam = {"write": {"tests/test_exam.py": EXAM}, "say": CLAIMS}
    shop.script({"T1:implement": [{"write": WORK | {"README.md": "Fees\n"}}], "T1:examine": [exam]})
    proven = ledger(shop.run(*UNATTENDED, "--examine"))
    shop.commit({"README.md": "Hours\n"})
    shop.script({"T1:implement": [{"write": {"README.md": "Hours\nFees\n", "tests/test_exam.py": ""}}]})
    ran = sync(shop)
    assert (ran.code, ledger(ran), len(shop.calls("examine"))) == (0, proven, 1) and "pass" in proven, ran
    assert shop.git("show", f"{BRANCH}:tests/test_exam.py") == EXAM.strip()


def test_an_unfinished_run_goes_on_from_its_moved_commits(quick):
    quick.plan(task("T1", "Verify: `false`"), task("T2", "Checkpoints: full", "Depends on: T1"))
    quick.script({"T1:implement": [note("one")], "T2:implement": [note("two")]})
    quick.run(*UNATTENDED, "--attempts", "1")
    quick.cli("accept", "T1", "-m", "It cannot pass.")
    assert quick.run(*UNATTENDED).statuses == ["done", "waiting"]
    quick.git("switch", "-qc", "next")
    quick.commit({"README.md": "moved\n"})
    assert sync(quick, "--onto", "next", "--dry-run").code == 0 and len(quick.landed(base="next")) == 1
    assert "README.md" not in quick.git("diff", "--name-only", "main", BRANCH)
    ran = sync(quick)
    assert (ran.code, ran.statuses, len(on_branch(quick, "next"))) == (0, ["done", "waiting"], 1), ran
    quick.cli("approve", "T2")
    ran = quick.run(*UNATTENDED)
    assert (ran.code, len(on_branch(quick, "next")), len(quick.calls())) == (0, 2, 2), ran
    assert ran.json["tasks"][0]["overridden"] == "It cannot pass."


def test_nothing_of_a_persons_is_overwritten(quick):
    old = finished(quick)
    quick.commit({"README.md": "moved\n"})
    quick.git("switch", "-q", BRANCH)
    quick.write({"README.md": "not committed\n"})
    ran = sync(quick)
    assert (ran.code, quick.git("rev-parse", BRANCH), quick.read("README.md")) == (2, old, "not committed\n")
    quick.git("restore", ".")
    quick.git("merge", "-q", "--no-commit", "main")
    quick.commit({"extra": "only in the merge\n"})
    quick.git("switch", "-q", "main")
    quick.commit({"README.md": "moved again\n"})
    quick.git("switch", "-q", BRANCH)
    ran = sync(quick)
    assert ran.code == 2 and "a merge with edits of its own" in ran.text, ran
    quick.git("rm", "-q", "extra")
    quick.git("commit", "-q", "--amend", "--no-edit")
    assert (sync(quick).code, len(on_branch(quick))) == (0, 2)


def test_a_run_on_your_own_branch_is_never_rewritten(quick):
    quick.git("branch", "other")
    quick.plan(task("T1"))
    quick.script({"T1:implement": [note("one")]})
    quick.run(*UNATTENDED, "--land", "current")
    tip = quick.git("rev-parse", "main")
    assert [sync(quick).code, sync(quick, "--onto", "other").code] == [0, 2]
    assert quick.git("rev-parse", "main") == tip


def test_a_test_that_a_task_mended_must_pass_on_the_new_base_too(shop):
    test = "from shop import rate, tax\n\n\ndef test_it():\n    assert rate.RATE + tax.BONUS == 3\n"
    shop.commit({"shop/rate.py": "RATE = 1\n", "shop/tax.py": "BONUS = 0\n", "tests/test_rate.py": test})
    old = finished(shop, first={"write": {"shop/tax.py": "BONUS = 2\n"}})
    shop.commit({"shop/rate.py": "RATE = 2\n"})
    ran = sync(shop, "--attempts", "1")
    assert (ran.code, shop.git("rev-parse", BRANCH)) == (1, old) and "test_it" in ran.gate("suite")[
        "detail"
    ], ran
    assert shop.cli("accept", "T1", "-m", "The rate is wrong.").code == 0
    assert sync(shop).json["tasks"][0]["overridden"] == "The rate is wrong."
    assert "Planproof-Overridden: The rate is wrong." in shop.git("log", "-1", on_branch(shop)[0])


def test_a_live_sync_takes_decisions_and_keeps_the_runs_interrupted_turn(quick):
    begun = quick.root / "begun"
    quick.plan(task("T1"), task("T2"))
    halfway = note("half") | {"sh": f"touch '{begun}'; sleep 600"}
    quick.script({"T1:implement": [note("one")], "T2:implement": [halfway]})
    with quick.start(*UNATTENDED) as running:
        wait_until(begun.exists)
        running.terminate()
    quick.commit({"notes/one.txt": "theirs\n"})
    quick.script({"T1:implement": [note("one", "both\n")], "T2:implement": [note("two")]})
    with ThreadPoolExecutor() as threads:
        ran = threads.submit(sync, quick, "--wait", "--checkpoints", "full")
        wait_until(lambda: ran.done() or status(quick)["tasks"][0]["status"] == "waiting", 200)
        assert quick.cli("approve").code == 0
    assert (ran.result().code, quick.run(*UNATTENDED).code, len(on_branch(quick))) == (0, 0, 2)
    assert quick.git("ls-tree", "--name-only", f"{BRANCH}:notes").split() == [
        "half.txt",
        "one.txt",
        "two.txt",
    ]
