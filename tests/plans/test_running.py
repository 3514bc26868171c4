"""Plans in each format, run to commits through the command line."""

import pytest
from support.plan_samples import SAMPLES
from support.shop import GOOD, NO_SUITE, TAX, TEST_TAX, UNATTENDED, module

from planproof.plans.load import load_plan

TASKS = "specs/001-tax/tasks.md"


@pytest.mark.slow
@pytest.mark.parametrize("format", SAMPLES)
def test_each_format_runs_to_commits_and_a_second_run_finds_nothing_to_do(shop, format):
    path, text, ids = SAMPLES[format]
    shop.commit({path: text, "planproof.toml": NO_SUITE})
    shop.script({f"{id}:implement": [{"write": module(n)}] for n, id in enumerate(ids, 1)})
    done, commits = ["done"] * len(ids), 1 if format == "bmad" else len(ids)
    result = shop.cli("run", "--json", "--agent-cmd", shop.agent, *UNATTENDED)
    assert (result.code, result.json["format"], result.statuses) == (0, format, done), result
    assert shop.run(*UNATTENDED, plan=path).code == 0
    assert (len(shop.landed(result.json["branch"])), len(shop.calls())) == (commits, len(ids))
    assert shop.git("status", "--porcelain") == {
        "ralph-prd": "?? scripts/ralph/progress.txt",
        "gsd": "?? .planning/phases/01-cafe/01-02-SUMMARY.md",
    }.get(format, "")

    shop.git("checkout", "-q", "--detach", result.json["branch"])
    assert [task.status for task in load_plan(shop.repo, path, cwd=shop.repo).tasks] == done


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [('"passes": false', '"passes": true', "done"), ("times(3)", "times(4)", "failed")],
)
def test_an_agent_may_record_status_in_a_json_plan_but_not_edit_it(shop, before, after, status):
    path, text, ids = SAMPLES["ralph-prd"]
    shop.commit({path: text, "planproof.toml": NO_SUITE})
    shop.script({f"{ids[0]}:implement": [{"write": module(1) | {path: text.replace(before, after)}}]})
    result = shop.run("--only", ids[0], "--attempts", "1", *UNATTENDED, plan=path)
    assert result.statuses[0] == status, result
    assert result.statuses[1] != "done"


def test_an_uncommitted_plan_is_ticked_in_place_and_stays_out_of_the_commit(shop):
    shop.commit({"planproof.toml": NO_SUITE})
    shop.write({TASKS: "- [ ] T001 Add the café tax\r\n".encode("utf-16")})
    shop.script({"T001:implement": [{"write": GOOD}]})
    assert shop.run(*UNATTENDED, plan=TASKS).code == 0
    assert (shop.repo / TASKS).read_bytes() == "- [X] T001 Add the café tax\r\n".encode("utf-16")
    assert shop.git("diff", "--name-only", "main", "planproof/001-tax").split() == sorted(GOOD)


@pytest.mark.slow
def test_failing_tests_land_with_the_task_that_makes_them_pass(shop):
    shop.commit({"plan.md": "- [ ] Write failing tests for the tax\n- [ ] Implement the tax\n"})
    turns = {"1": {"tests/test_tax.py": TEST_TAX}, "2": {"shop/tax.py": TAX}}
    shop.script({f"{id}:implement": [{"write": files}] for id, files in turns.items()})
    result = shop.run(*UNATTENDED)
    assert (result.code, result.statuses, len(shop.landed())) == (0, ["done", "done"], 1), result


@pytest.mark.parametrize(("wanted", "status"), [("tax", "done"), ("missing", "failed")])
def test_a_check_task_runs_its_command_and_no_agent(shop, wanted, status):
    text = f"- [ ] Add the tax\n- [ ] Run `test -f shop/{wanted}.py` - must pass\n"
    shop.commit({"plan.md": text, "planproof.toml": NO_SUITE})
    shop.script({"1:implement": [{"write": GOOD}]})
    assert shop.run(*UNATTENDED).statuses == ["done", status]
    assert [call["task"] for call in shop.calls()] == ["1"]


def test_a_manual_task_waits_for_a_person(shop):
    shop.commit(
        {"plan.md": "- [ ] Add the tax\n- [ ] Check the receipt by hand\n", "planproof.toml": NO_SUITE}
    )
    shop.script({"1:implement": [{"write": GOOD}]})
    result = shop.run(*UNATTENDED)
    assert (result.code, result.statuses) == (3, ["done", "waiting"]), result
    assert shop.cli("approve").code == 0
    assert (shop.run(*UNATTENDED).statuses, len(shop.calls())) == (["done", "done"], 1)


def test_a_phase_is_verified_and_committed_as_one(shop):
    shop.commit(
        {TASKS: "## Phase 1: Core\n- [ ] T001 Add m1\n- [ ] T002 [P] Add m2\n", "planproof.toml": NO_SUITE}
    )
    shop.script({f"T00{n}:implement": [{"write": module(n)}] for n in (1, 2)})
    result = shop.run(*UNATTENDED, plan=TASKS)
    assert (result.code, len(shop.calls()), len(shop.landed("planproof/001-tax"))) == (0, 2, 1), result
    assert shop.git("show", f"planproof/001-tax:{TASKS}").count("[X]") == 2


@pytest.mark.parametrize(
    ("text", "cause"), [("# Plan\n\nSoon.\n", "no tasks"), ("## Task T1: A\n- Verfy: `true`\n", "Verfy")]
)
def test_no_agent_starts_on_a_plan_with_no_tasks_or_a_fault(shop, text, cause):
    shop.commit({"plan.md": text})
    result = shop.run(*UNATTENDED)
    assert (result.code, shop.calls()) == (2, []), result
    assert cause in result.err, result


@pytest.mark.slow
def test_a_plan_with_unplaced_work_lands_its_tasks_and_does_not_end_as_done(shop):
    text = "- [ ] T001 Add the tax\n\n## Later\n\n- [ ] Reduced rates\n"
    shop.commit({TASKS: text, "planproof.toml": NO_SUITE})
    shop.script({"T001:implement": [{"write": GOOD}]})
    asked = shop.cli("run", TASKS, "--agent-cmd", shop.agent, "--review", "none")
    assert "line 5: “Reduced rates” is part of no task" in asked.out + asked.err, asked
    for _ in range(2):
        result = shop.run(*UNATTENDED, plan=TASKS)
        assert (result.code, result.statuses) == (3, ["done"]), result
        assert "line 5" in result.out
    shop.commit({TASKS: text.replace("Later", "Notes")})
    assert (shop.run(*UNATTENDED, plan=TASKS).code, len(shop.calls())) == (0, 1)


@pytest.mark.slow
def test_a_gsd_plan_waits_until_the_plan_that_it_depends_on_is_merged(shop):
    first, text, _ = SAMPLES["gsd"]
    second = first.replace("01-02", "01-03")
    later = text.replace("[]", '["01-02"]').replace("m1", "m3").replace("m2", "m4").replace("café", "bar")
    shop.commit({first: text, second: later, "planproof.toml": NO_SUITE})
    shop.script({f"{n}:implement": [{"write": module(n)}] for n in (1, 2)})
    assert "has no summary" in repr(shop.run(*UNATTENDED, plan=second))
    branch = shop.run(*UNATTENDED, plan=first).json["branch"]
    assert "not in the current branch" in repr(shop.run(*UNATTENDED, plan=second))
    shop.git("merge", "-q", branch)
    shop.script({f"{n}:implement": [{"write": module(n + 2)}] for n in (1, 2)})
    assert shop.run(*UNATTENDED, plan=second).statuses == ["done", "done"]


@pytest.mark.slow
@pytest.mark.parametrize("first", [(), ("--dry-run",)])
def test_a_reopened_task_needs_the_approval_that_it_was_spared_while_finished(shop, first):
    text = "- [x] T001 Deploy to production\n- [ ] T002 Add the tax\n"
    shop.commit({TASKS: text, "planproof.toml": NO_SUITE})
    shop.script({"T002:implement": [{"write": GOOD}]})
    assert shop.run(*UNATTENDED, *first, plan=TASKS).code == 0
    shop.commit({TASKS: text.replace("[x]", "[ ]")})
    result = shop.run(*UNATTENDED, plan=TASKS)
    assert (result.code, len(shop.calls())) == (3, 1), result
