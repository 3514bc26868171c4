import pytest
from support.workflows import ACCEPTANCE, PROGRESS, PWK, SECRET, Loaded, outcome, pwk, requirement

from planproof.model.errors import PlanproofError
from planproof.model.result import Question
from planproof.plans.load import only_plan

TWO = requirement(1, "Add the tax") + requirement(2, "Print receipts")
DESIGN = (
    "# Design: tax\n\n## Requirements\n\n### R1: Add the tax\n\nIt adds up.\n\n### Checkpoints: spec\n"
    f"### Review: skip\n\n### R2: Print receipts\n\n{ACCEPTANCE}\n### Feature review: inline\n"
)


def progress(*rows, header=""):
    table = "| # | Status | Requirement | Commit |\n|---|---|---|---|\n"
    return f"# Progress\n\nLast updated: never\n{header}\n{table}" + "".join(f"| {row} |\n" for row in rows)


def test_the_plan_is_found_without_its_design_or_the_archive(shop):
    pwk(shop, TWO, ACCEPTANCE)
    design = PWK.replace("implementation", "design")
    shop.write({design: "# Design\n\nTax is in cents.\n", PWK.replace("plans/", "plans/completed/"): TWO})
    plan = only_plan(shop.repo)
    assert (plan.path, plan.documents) == (PWK, (PWK, design))
    assert plan.tasks[-1].kind == "acceptance"
    assert "Tax is in cents." in plan.tasks[-1].text


def test_what_the_plan_says_after_its_requirements_is_context_too(shop):
    pwk(shop, "Whole cents.\n\n", TWO, "## Out of scope\n\nRefunds.\n")
    context = Loaded(shop, PWK).plan.context
    assert "Whole cents." in context
    assert "Refunds." in context
    assert "receipts" not in context


def test_tags_default_to_both_checkpoints_and_four_reviewers(shop):
    pwk(shop, requirement(1, "Tax", None, None), requirement(2, "Receipts", "spec (risky)", "inline"))
    loaded = Loaded(shop, PWK)
    assert (loaded.plan.policy.checkpoints, loaded.plan.policy.review) == ("full", "parallel")
    assert [(task.checkpoints, task.review) for task in loaded.tasks] == [(None, None), ("spec", "inline")]


@pytest.mark.parametrize(
    ("tags", "text"),
    [(("spec", "skip"), "nobody would look"), (("some", "skip"), "unknown checkpoint tag 'some'")],
)
def test_invalid_tags_are_a_fault(shop, tags, text):
    pwk(shop, requirement(1, "Tax", *tags))
    (fault,) = Loaded(shop, PWK).plan.faults
    assert text in fault.text
    assert fault.line


def test_the_default_branch_is_refused_whatever_its_name(shop):
    pwk(shop, TWO)
    Loaded(shop, PWK).check()
    shop.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/tax")
    with pytest.raises(PlanproofError, match="tax is the default branch"):
        Loaded(shop, PWK).check()


def test_the_oldest_dialect_has_tasks_files_and_comments(shop):
    first = "### Task 1: Tax\n\n<!-- checkpoint: test -->\n\nFiles:\n- `shop/tax.py`\n\n"
    pwk(shop, first, "### Task 2: Docs\n\n<!-- tdd: trivial -->\n")
    loaded = Loaded(shop, PWK)
    assert [(t.files, t.checkpoints, t.tests) for t in loaded.tasks] == [
        (("shop/tax.py",), "spec", None),
        (None, None, "optional"),
    ]
    loaded.write_back(outcome("1", "waiting", question=Question("tests", "", "")))
    assert "| 1 | ⏸ test-review | Tax | — |" in shop.read(PROGRESS)


def test_the_newest_dialect_has_bare_marks_and_a_feature_phase(shop):
    path, record = "docs/plans/2026-01-12-tax/design.md", "docs/plans/2026-01-12-tax/progress.md"
    shop.write({path: DESIGN})
    assert only_plan(shop.repo).path == path
    loaded = Loaded(shop, path)
    assert (loaded.task.checkpoints, loaded.plan.policy.review, loaded.plan.faults) == ("none", "none", ())
    assert (loaded.plan.tasks[-1].kind, loaded.plan.tasks[-1].review) == ("acceptance", "inline")
    loaded.write_back(outcome("1", "done"), outcome("2", "failed", reason="red"))
    assert "Feature phase: implementing (1/2)\n" in shop.read(record)
    assert "| 1 | ✅ | Add the tax | — | 1234567 |\n| 2 | ❌ | Print receipts — Failed: red |" in shop.read(
        record
    )
    loaded = Loaded(shop, record)
    assert (loaded.statuses, loaded.plan.faults) == (["done", "failed"], ())
    loaded.write_back(outcome("2", "done"), state="done")
    assert "Feature phase: done\n" in shop.read(record)
    assert "Failed" not in shop.read(record)


def test_renumbered_rows_are_matched_by_name(shop):
    pwk(shop, "## Setup\n\nSeed it.\n\n", requirement(2, "Print receipts"), requirement(1, "Add the tax"))
    shop.write(
        {
            PROGRESS: progress(
                "1 | done | Receipt printing | HEAD", "2 | pending | Tax | —", header="Setup: done (v1)\n"
            )
        }
    )
    loaded = Loaded(shop, PWK)
    assert [(task.id, task.status) for task in loaded.plan.tasks] == [
        ("setup", "done"),
        ("2", "done"),
        ("1", "pending"),
    ]
    loaded.write_back(outcome("1", "running"))
    assert "| 1 | done | Receipt printing | HEAD |\n| 2 | 🔄 in-progress | Tax | — |" in shop.read(PROGRESS)


@pytest.mark.parametrize(
    ("rows", "text", "line"),
    [
        (["1 | ✅ done | Add the tax | —"], "No row is for 2", 5),
        (["1 | done | Add the tax | —", "2 | done | Refunds | —"], "but the plan has 'Print receipts'", 8),
        (["1 | done | Add the tax | —", "2 | 🤷 maybe | Print receipts | —"], "unknown status", 8),
        (["1 | done | Tax | —", "2 | done | Receipts | —", "3 | done | Refunds | —"], "nothing for row 3", 9),
    ],
)
def test_a_table_that_disagrees_with_its_plan_is_a_fault(shop, rows, text, line):
    pwk(shop, TWO)
    shop.write({PROGRESS: progress(*rows)})
    (fault,) = Loaded(shop, PWK).plan.faults
    assert text in fault.text
    assert (fault.path, fault.line) == (PROGRESS, line)


def test_a_row_goes_through_all_eight_states(shop):
    pwk(shop, TWO)
    loaded = Loaded(shop, PWK)
    states = {
        "🔄 in-progress": outcome("1", "running", stage="tests"),
        "⏸ tests-review": outcome("1", "waiting", question=Question("tests", "", "")),
        "⏸ complete-review": outcome("1", "waiting", question=Question("complete", "", "")),
        "🔎 review": outcome("1", "running", stage="review"),
        "❌ failed — Failed: a \\| b": outcome("1", "failed", reason="a |\nb"),
        "⬜ pending": outcome("1", "pending"),
        "⏭ skipped": outcome("1", "skipped"),
        "✅ done": outcome("1", "done", commit=None),
    }
    shop.write({PROGRESS: progress("1 | ⬜ pending | Tax | —", "2 | ⬜ pending | Receipts | —")})
    for cell, task in states.items():
        shop.write({PROGRESS: shop.read(PROGRESS).replace("Last updated: 2", "Last updated: never 2")})
        loaded.write_back(task)
        assert f"| 1 | {cell} | Tax | — |" in shop.read(PROGRESS)
        assert "never" not in shop.read(PROGRESS)
        again = Loaded(shop, PWK)
        assert (again.task.status, again.plan.digest, again.plan.faults) == (
            task.status,
            loaded.plan.digest,
            (),
        )


def test_a_secret_stays_out_and_a_reason_written_by_hand_stays_in(shop):
    pwk(shop, TWO)
    shop.write(
        {PROGRESS: progress("1 | ❌ failed (Failed: no rates) | Tax | —", "2 | pending | Receipts | —")}
    )
    Loaded(shop, PWK).write_back(outcome("2", "failed", reason=SECRET))
    assert "no rates" in shop.read(PROGRESS)
    assert SECRET not in shop.read(PROGRESS)


def test_what_the_kit_committed_before_its_review_is_verified_and_not_built_again(shop):
    pwk(shop, TWO)
    shop.write({PROGRESS: progress("1 | 🔎 review | Tax | abc1234", "2 | 🔎 review | Receipts | —")})
    assert [task.kind for task in Loaded(shop, PWK).tasks] == ["check", "change"]


def test_numbered_headings_beneath_tasks_are_the_oldest_dialect(shop):
    pwk(shop, "## Context\n\n### 1. Carts\n\n## Tasks\n\n### 1 — Add the tax\n\n### 2 — Print it\n")
    loaded = Loaded(shop, PWK)
    assert (loaded.plan.format, [task.title for task in loaded.tasks]) == ("pwk", ["Add the tax", "Print it"])


def test_a_row_written_by_hand_may_give_only_its_number(shop):
    pwk(shop, requirement(1, "Tax"), requirement(2, "Receipts"))
    rows = "| 1 | ✅ done | Requirement 1 |\n| 2 | ⬜ pending | R2 |\n"
    shop.write({PROGRESS: f"| # | Status | Requirement |\n|-|-|-|\n{rows}"})
    loaded = Loaded(shop, PWK)
    assert (loaded.statuses, loaded.plan.faults) == (["done", "pending"], ())
