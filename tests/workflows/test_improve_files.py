import pytest
from support.shop import CART, TAX
from support.workflows import IMPROVE, INDEX, SECRET, Loaded, improve, index, outcome

from planproof.model.errors import PlanproofError

APPROVED = "DONE (approved on 2026-01-12, not merged)"


def refusal(shop, plan="001", resuming=False):
    try:
        Loaded(shop, plan).check(resuming)
    except PlanproofError as error:
        return str(error)
    return ""


def finish_first(shop, message="Add the tax"):
    shop.git("checkout", "-qb", "improve/001-tax")
    shop.commit({"shop/tax.py": TAX}, message)
    shop.git("checkout", "-q", "main")
    shop.commit({INDEX: index(APPROVED)})


def test_a_dependency_must_be_done(shop):
    improve(shop)
    assert "README.md:5: plan 002 depends on plan 001, which is TODO" in refusal(shop, "002")
    shop.write({INDEX: index("DONE")})
    assert not refusal(shop, "002")


@pytest.mark.parametrize("how", [("merge", "--no-edit"), ("cherry-pick",), ("merge", "--squash")])
def test_a_dependency_must_be_merged_in_any_way(shop, how):
    improve(shop)
    finish_first(shop)
    assert "git merge improve/001-tax" in refusal(shop, "002")
    shop.git(*how, "improve/001-tax")
    shop.commit({})
    assert not refusal(shop, "002")


def test_once_its_branch_is_gone_a_dependency_is_known_by_its_trailer(shop):
    improve(shop)
    finish_first(shop, f"Add the tax\n\nPlanproof-Task: {IMPROVE}#001 Add the tax")
    commit = shop.git("rev-parse", "improve/001-tax")
    shop.git("branch", "-D", "improve/001-tax")
    assert "not merged, and its branch is gone" in refusal(shop, "002")
    shop.git("cherry-pick", commit)
    assert not refusal(shop, "002")


def test_uncommitted_changes_matter_only_within_the_scope(shop):
    improve(shop)
    shop.write({"README.md": "# Mine\n"})
    assert not refusal(shop)
    shop.write({"shop/tax.py": "# mine\n"})
    assert "uncommitted changes: shop/tax.py" in refusal(shop)


@pytest.mark.parametrize(
    ("code", "drifted"),
    [
        (f"import math\n\n\n{CART}\n\ndef empty():\n    return []\n", False),
        (CART.replace("    ", "\t"), False),
        (CART.replace("len(items)", "len(set(items))"), True),
        (CART.replace("\n", "\n    items = set(items)\n", 1), True),
        (None, True),
    ],
)
def test_a_changed_file_has_drifted_only_if_its_excerpt_no_longer_matches(shop, code, drifted):
    improve(shop)
    shop.commit({"shop/cart.py": code})
    assert ("/improve-reconcile" in refusal(shop)) == drifted


def test_an_abridged_excerpt_is_held_to_what_was_true(shop):
    improve(shop, Current_state="```python\n# shop/cart.py\n1: def count(items):\n    ...  # the bug\n```")
    shop.commit({"shop/cart.py": CART.replace("len", "sum")})
    assert not refusal(shop)
    shop.commit({"shop/cart.py": CART.replace("count", "size")})
    assert "no longer matches shop/cart.py" in refusal(shop)


def test_without_the_planned_commit_the_excerpts_alone_decide(shop):
    improve(shop, Status="- **Planned at**: commit `abcdef1`")
    assert not refusal(shop)
    shop.commit({"shop/cart.py": "SIZE = 0\n"})
    assert "does not match shop/cart.py" in refusal(shop)


def test_the_drift_line_never_reaches_a_shell(shop):
    improve(shop)
    shop.commit(
        {IMPROVE: shop.read(IMPROVE).replace("-- shop/cart.py", "-- shop/cart.py; touch ran $(touch ran)")}
    )
    assert not refusal(shop)
    assert not (shop.repo / "ran").exists()


def test_a_blocked_plan_goes_on_only_as_a_resume(shop):
    improve(shop)
    shop.write({INDEX: index("BLOCKED (no fixture)")})
    assert "plan 001 is BLOCKED (no fixture)" in refusal(shop)
    assert not refusal(shop, resuming=True)


def test_only_the_status_cell_changes_and_done_is_never_taken_back(shop):
    improve(shop)
    shop.write({INDEX: index().replace("\n", "\r\n").encode("utf-8-sig")})
    loaded = Loaded(shop, "001")
    cells = {"skipped": "REJECTED (skipped by a person)", "running": "IN PROGRESS", "done": APPROVED}
    for status, cell in (cells | {"pending": APPROVED}).items():
        loaded.write_back(outcome("001", status))
        assert (shop.repo / INDEX).read_bytes() == index(cell).replace("\n", "\r\n").encode("utf-8-sig")


@pytest.mark.parametrize("sections", [{}, {"Status": ""}])
def test_a_block_is_one_cell_and_one_note_that_approval_ignores(shop, sections):
    improve(shop, **sections)
    before, text = Loaded(shop, "001"), shop.read(IMPROVE)
    before.write_back(outcome("001", "failed", reason=f"a | b\n## Steps\nthen `git push` {SECRET}"))
    assert shop.read(INDEX).startswith(index().split("TODO")[0] + "BLOCKED (a \\| b ## Steps then")
    status = shop.read(IMPROVE).split("## Status\n")[1].split("\n## ")[0]
    assert "- **Blocked** (2026-01-12): a | b" in status
    assert SECRET not in shop.read(INDEX) + shop.read(IMPROVE)
    after = Loaded(shop, "001")
    assert (after.plan.digest, after.task.text, after.plan.consents) == (
        before.plan.digest,
        before.task.text,
        (),
    )
    after.write_back(outcome("001", "running"))
    assert (shop.read(IMPROVE), shop.read(INDEX)) == (text, index("IN PROGRESS"))


def test_a_dry_run_records_nothing(shop):
    improve(shop)
    Loaded(shop, "001").write_back(outcome("001", "done"), dry_run=True)
    assert shop.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "state",
    [
        "`shop/cart.py` prints:\n\n```\n2 items\n```",
        "See `shop/cart.py`.\n\nOthers do:\n\n```c\nsize();\n```",
    ],
)
def test_without_the_planned_commit_only_code_quoted_from_a_file_is_compared(shop, state):
    improve(shop, Status="- **Planned at**: commit `abcdef1`", Current_state=state)
    assert not refusal(shop)
