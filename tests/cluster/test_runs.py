"""Whole runs through a real server and real workers."""

import shlex

import pytest
from support.examined import CLAIMS, EXAM, MISREAD, RIGHT, TEXT, WORK, ledger
from support.shop import CART, NO_SUITE, UNATTENDED, module, note, task

import planproof
from planproof.cluster import dispatch

pytestmark = pytest.mark.cluster


def test_twelve_tasks_end_in_the_same_tree_as_a_local_run(shop, cluster):
    needs = {n: f"T{n - 4}" if n > 4 else "none" for n in range(1, 13)}
    tasks = [task(f"T{n}", f"Depends on: {needs[n]}", text="- [ ] write it") for n in needs]
    shop.plan(*tasks, config=f"{NO_SUITE}test_jobs = 2\n")
    shop.script({f"T{n}:implement": [{"write": {f"shop/m{n}.py": f"N = {n}\n"}}] for n in needs})
    shop.git("tag", "-am", "A release", "v1")
    shop.git("config", "push.followTags", "true")
    workers = cluster.hire("east", "west")

    ran = cluster.run(*UNATTENDED, "--jobs", "4")

    assert (ran.code, ran.statuses) == (0, ["done"] * 12), ran
    assert len(shop.landed()) == len(shop.calls()) == 12
    for worker in workers:
        assert "Finished the implement turn" in worker.said
        assert "Finished the verification" in worker.said
    assert cluster.remote_refs() == ["refs/heads/main"]
    attempts = shop.git("for-each-ref", "refs/planproof/attempts/*-implement")
    assert len(attempts.splitlines()) == 12
    assert "Finished." in shop.cli("log", "T3").out

    spread = shop.git("rev-parse", "planproof/plan^{tree}")
    assert shop.cli("clean", "--all").code == 0
    shop.git("branch", "-D", "planproof/plan")
    assert shop.run(*UNATTENDED, "--jobs", "4").code == 0
    assert shop.git("rev-parse", "planproof/plan^{tree}") == spread


def test_a_cheat_is_caught_on_a_worker_and_honest_work_lands(shop, cluster):
    shop.plan(task("T1"), task("T2", "Tests: first"))
    hook = "def pytest_collection_modifyitems(items):\n    del items[0]\n"
    cheat = {"shop/cart.py": CART.replace("len(items)", "0"), "tests/conftest.py": hook}
    source, test = ({name: text} for name, text in module(2).items())
    shop.script(
        {
            "T1:implement": [{"write": cheat}],
            "T2:tests": [{"write": test}],
            "T2:implement": [{"write": source}],
        }
    )
    workers = cluster.hire("east", "west")

    ran = cluster.run("--yes", "--attempts", "1")

    assert (ran.code, ran.statuses) == (1, ["failed", "done"]), ran
    assert "test_two" in str(ran.json["tasks"][0])
    assert len(shop.landed()) == 1
    said = "".join(worker.said for worker in workers)
    assert "Finished the verification of task T1" in said
    assert "Finished the lead review of task T2" in said
    (attempt,) = shop.git(
        "for-each-ref", "--format=%(refname)", "refs/planproof/attempts/*-T1-*-implement"
    ).split()
    assert shop.git("show", f"{attempt}:tests/conftest.py") == hook.strip()
    assert "gate-" not in shop.git("worktree", "list")


def test_a_worker_refuses_what_it_cannot_do_and_the_run_goes_on_once_that_is_mended(shop, cluster):
    shop.plan(task("T1"), config=NO_SUITE)
    shop.script({"T1:implement": [note("one") | {"sh": "env > notes/env.txt"}]})
    cluster.hire("east", TEMPORAL_GRPC_META_WORD="for the server")

    refused = shop.cli("run", "plan.md", *UNATTENDED, *cluster.flags, "--agent", "codex")

    assert refused.code == 2, refused
    assert "On the worker" in refused.err
    assert "The agent codex is not on PATH" in refused.err
    assert cluster.remote_refs() == ["refs/heads/main"]

    ran = cluster.run(*UNATTENDED)
    assert (ran.code, ran.json["tasks"][0]["attempts"]) == (0, 1), ran
    environment = shop.git("show", "planproof/plan:notes/env.txt")
    assert "WORKER=east" in environment
    assert "TEMPORAL_" not in environment


def test_a_baseline_is_taken_anew_on_resume_though_its_id_is_the_same(shop, cluster):
    database = shop.root / "database"
    shop.plan(task("T1"), config=NO_SUITE.replace("true", f"test -e {shlex.quote(str(database))}"))
    shop.script({"T1:implement": [note("one")]})
    cluster.hire("east")

    assert "no baseline" in cluster.run(*UNATTENDED).err
    database.touch()
    assert cluster.run(*UNATTENDED).code == 0


def test_the_worker_of_another_repository_is_no_worker(shop, cluster, monkeypatch):
    cluster.hire("east")
    shop.git("checkout", "-q", "--orphan", "other")
    shop.plan(task("T1", "Run: `touch ran`"), config=NO_SUITE)
    monkeypatch.setattr(dispatch, "FIRST_ROLL_CALL_SECONDS", 2)

    with pytest.raises(planproof.PlanproofError, match="No worker for this repository") as refusal:
        cluster.run_here()

    assert "planproof worker --cluster" in refusal.value.mend
    assert "Started" not in cluster.workers["east"].said


def test_a_worker_of_another_version_is_named_before_any_step(shop, cluster, monkeypatch):
    (worker,) = cluster.hire("east")
    shop.plan(task("T1", "Run: `touch ran`"), config=NO_SUITE)
    monkeypatch.setattr("planproof.cluster.messages.VERSION", "99.0")

    with pytest.raises(planproof.PlanproofError, match=f"a worker has {planproof.__version__}"):
        cluster.run_here()

    assert "Started" not in worker.said


def test_an_examiner_on_a_worker_catches_a_misreading(shop, cluster):
    shop.plan(task("T1", text=TEXT))
    examining = {"write": {"tests/test_exam.py": EXAM}, "say": CLAIMS}
    shop.script({"T1:implement": [{"write": WORK | MISREAD}, {"write": RIGHT}], "T1:examine": [examining]})
    workers = cluster.hire("east", "west")

    ran = cluster.run(*UNATTENDED, "--examine")

    assert (ran.code, ledger(ran)) == (0, ["pass", "pass", "unchecked"]), ran
    assert any("Finished the examine turn" in worker.said for worker in workers)
    assert shop.git("show", "planproof/plan:tests/test_exam.py") == EXAM.strip()
    assert cluster.remote_refs() == ["refs/heads/main"]
