import pytest
from support.workflows import IMPROVE, INDEX, Loaded, improve, improve_plan, index

from planproof.model.errors import PlanproofError
from planproof.model.plan import Check
from planproof.plans.load import SeveralPlansError, only_plan
from planproof.plans.workflows.improve.index import referenced


@pytest.fixture
def read(tmp_path):
    """Reading needs no repository."""

    class Folder:
        repo = tmp_path

    def load(readme=None, folder="plans", **sections):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "README.md").write_text(readme or index())
        for name in ("001-tax.md", "002-receipts.md"):
            (tmp_path / folder / name).write_text(improve_plan(name[:3], "abc1234", **sections))
        return Loaded(Folder, "1")

    return load


@pytest.mark.parametrize("folder", ["plans", "advisor-plans", "improve-plans"])
def test_with_no_plan_named_those_that_are_ready_are_offered(read, tmp_path, folder):
    for readme, ready in ((index(), "001-tax.md"), (index("DONE"), "002-receipts.md")):
        read(readme, folder)
        with pytest.raises(SeveralPlansError) as asked:
            only_plan(tmp_path)
        assert [plan.path for plan in asked.value.plans] == [f"{folder}/{ready}"]


@pytest.mark.parametrize(
    ("cell", "status"),
    [
        ("TODO; after the release", "pending"),
        ("**In progress**", "running"),
        ("✅ DONE-pending-tag", "done"),
        ("BLOCKED by 010, which is not DONE", "blocked"),
        ("REJECTED (fixed elsewhere)", "skipped"),
    ],
)
def test_a_status_is_its_leading_word(read, cell, status):
    loaded = read(index(cell))
    assert (loaded.task.status, loaded.plan.faults) == (status, ())


@pytest.mark.parametrize(
    ("readme", "text", "line"),
    [
        (index("PARTIAL — half is DONE"), "unknown status 'PARTIAL", 5),
        (index().replace("| 001 | Tax", "| 003 | Tax"), "no row for plan 001", None),
        (index() + "| 001 | Tax | — | DONE |\n", "another status here than on line 5", 7),
        (index().replace("| 001 | Tax", "| 000–001 | Tax"), "shares its row", 5),
    ],
)
def test_an_index_that_needs_a_guess_is_a_fault(read, readme, text, line):
    (fault,) = read(readme).plan.faults
    assert text in fault.text
    assert (fault.path, fault.line) == (INDEX, line)


def test_the_row_may_be_a_link_in_any_of_several_tables(read):
    other = "| Finding | Status |\n|---|---|\n| 001 | FIXED |\n\n"
    assert (
        read(other + index("DONE").replace("| 001 | Tax", "| [001](001-tax.md) | Tax")).task.status == "done"
    )


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("plans/001-add-404-page.md, `plans/003-x.md`", ("001", "003")),
        ("002–004 (land after 009)", ("002", "003", "004")),
        ("none (but see 005)", ()),
        ("—", ()),
        ("after 084", ("084",)),
        ("before 084", ()),
    ],
)
def test_dependencies_as_people_write_them(text, ids):
    assert referenced(text) == ids


@pytest.mark.parametrize(
    ("scope", "files", "complete"),
    [
        (
            "**In scope**: `a/x.py` (rewrite),\n`a/y.py`.\n**Out of scope**: `a/z.py`.",
            ("a/x.py", "a/y.py"),
            True,
        ),
        (
            "**Delete**:\n- `a/x.py`\n\n**Read-only**:\n- `a/z.py`\n\n**Modify**:\n- `a/y.py`",
            ("a/x.py", "a/y.py"),
            True,
        ),
        (
            "### In scope\n- `a/x.py`\n- `plans/README.md` row only\n### Out of scope\n- `a/z.py`",
            ("a/x.py",),
            True,
        ),
        ("In scope:\n- `a/x.py`\n- matching tests\n\nOut of scope:\n- Edit: `a/z.py`", ("a/x.py",), False),
        ("**In scope**:\n- `a/x.py`\n- `y.py` (create)", ("a/x.py", "y.py", "**/y.py"), True),
    ],
)
def test_the_scope_holds_only_what_may_change(read, scope, files, complete):
    task = read(Scope=scope).task
    assert (task.files, task.files_complete) == (files, complete)


@pytest.mark.parametrize(
    ("criterion", "checks", "prose"),
    [
        ("`make test` and `make lint` pass.", [("make test", "success"), ("make lint", "success")], False),
        ("`grep -rn old src/` returns no matches", [("grep -rn old src/", "nothing")], False),
        ("`/opt/py/bin/python -m pytest` exits 0", [("/opt/py/bin/python -m pytest", "success")], False),
        ("`make test` exits 0; new tests for the cap exist", [("make test", "success")], True),
        ("`scripts/build.sh` exists and is executable", [], True),
        ("The old `make legacy` target is gone", [], True),
        ("`just record` files the evidence", [], True),
        ("`git status` shows only in-scope files", [], True),
        ("(Operator) `make e2e` passes", [], True),
        ("`plans/README.md` status row for 001 updated", [], False),
        ("`grep 001 plans/README.md` shows the status row as DONE", [], False),
    ],
)
def test_a_criterion_is_run_only_where_a_command_can_judge_it(read, criterion, checks, prose):
    task = read(Done_criteria=f"- [ ] {criterion}").task
    assert [Check(check.command, check.expect) for check in task.verify] == [
        Check(*check) for check in checks
    ]
    assert [remark.text for remark in task.criteria] == [criterion] * prose


@pytest.mark.parametrize(
    ("text", "mode"),
    [
        ("- New file `tests/test_tax.py`.\n- No new tests for the wiring.", "required"),
        ("Cover:\n\n- a zero rate", "required"),
        ("No new tests: this is a deletion.", None),
        ("Add characterization tests first.", None),
        ("The suite stays green.", None),
    ],
)
def test_tests_are_required_where_the_plan_asks_for_new_ones(read, text, mode):
    assert read(Test_plan=text).task.tests == mode


@pytest.mark.parametrize(
    ("text", "branch", "subject"),
    [
        ("", "improve/001-tax", "Add the tax"),
        ("- Branch: `advisor/001-vat`\n- Suggested commit: `feat: VAT`", "advisor/001-vat", "feat: VAT"),
        (
            "- Branch `advisor/NNN-<slug>`; style as in the log: `docs: typo fix`",
            "advisor/001-tax",
            "fix: add the tax",
        ),
        ("- Branch from `release`. Commit with `git commit -a`.", "improve/001-tax", "Add the tax"),
        ("- Branch: `dev`", "improve/001-tax", "Add the tax"),
        ("- Branch: `main`", "improve/001-tax", "Add the tax"),
    ],
)
def test_the_branch_and_the_message_follow_the_git_workflow(read, text, branch, subject):
    loaded = read(Git_workflow=text)
    assert (loaded.plan.branch, loaded.task.commit) == (branch, subject)


def test_only_a_plain_install_row_is_set_up(read):
    rows = "| Install | `npm ci` | exit 0 |\n| Install font | `npm i inter` |\n| Lint | `npm run lint` |"
    assert read(Commands_you_will_need=f"| Purpose | Command | Expected |\n|-|-|-|\n{rows}").plan.setup == (
        "npm ci",
    )


def test_the_task_holds_the_whole_plan_and_its_requests_are_screened(read, tmp_path):
    loaded = read(Steps="Edit `.github/workflows/ci.yml`.", Git_workflow="- Do not push.")
    assert loaded.task.text == (tmp_path / IMPROVE).read_text().strip()
    assert [remark.text.split(":")[0] for remark in loaded.plan.consents] == ["asks for a change to CI"]


def test_a_shortened_path_or_a_number_to_fill_in_is_in_scope(shop):
    improve(shop, Scope="**In scope**:\n- `web/ui/Modal.tsx`, `ui/Toast.tsx`\n- `db/NN_tax.sql` (create)")
    files = Loaded(shop, "001").task.files
    assert {"**/ui/Toast.tsx", "db/*_tax.sql"} < set(files)
    assert "**/web/ui/Modal.tsx" not in files


def test_with_none_ready_it_offers_the_plan_in_progress_or_says_why_there_is_none(shop):
    improve(shop)
    shop.write({INDEX: index("IN PROGRESS")})
    with pytest.raises(SeveralPlansError) as several:
        only_plan(shop.repo)
    assert [plan.path for plan in several.value.plans] == [IMPROVE]
    shop.write({INDEX: index("BLOCKED (no rates)")})
    with pytest.raises(PlanproofError, match="No plan here is ready"):
        only_plan(shop.repo)
