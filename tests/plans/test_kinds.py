import pytest
from support.plan_samples import read


def kind(root, title, body=""):
    body = body or "Run `make test`"
    text = f"### Task 1: {title}\n- [ ] {body}\n\n### Task 2: Add the rest\n- [ ] do\n"
    return read(root, text, "ralphex").tasks[0].kind


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Run the full test suite", "", "check"),
        ("Run the linter and fix any issues", "", "check"),
        ("Checkpoint - Ensure all tests pass", "Ensure all tests pass, ask the user if unsure", "check"),
        ("Verify acceptance criteria", "verify that totals are right\n- [ ] run `make test`", "check"),
        ("Checkpoint - the API", "Ensure all tests in `tests/api/` pass", "check"),
        ("Check the page by hand", "Open it in a browser", "manual"),
        ("Manually test the upgrade", "", "manual"),
        ("[manual] Create the API key", "", "manual"),
        ("Verify that the old links still work", "Click them", "manual"),
        ("Write failing tests for the tax", "", "red"),
        ("Add a test for rounding (must fail first)", "", "red"),
    ],
)
def test_tasks_that_are_no_ordinary_change(tmp_path, title, body, expected):
    assert kind(tmp_path, title, body) == expected


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Verify JWT signatures", ""),
        ("Validate the input", ""),
        ("Validation", "Prices must be positive\n- [ ] Run `make test`"),
        ("Run tests in parallel", ""),
        ("Run checks before saving", ""),
        ("Run `alembic upgrade head`", ""),
        ("Confirm orders by email", ""),
        ("Add a manual test page", ""),
        ("Manually test it and document the results", ""),
        ("Final verification", "Run `make test`\n- [ ] Update the changelog"),
        ("Write a failing test and implement the tax", ""),
        ("Add tests for failing payments", ""),
    ],
)
def test_real_work_is_never_taken_for_something_else(tmp_path, title, body):
    assert kind(tmp_path, title, body) == "change"


def test_what_a_check_cannot_run_is_shown_as_unchecked(tmp_path):
    text = "### Task 1: Verify acceptance criteria\n- [ ] totals look right\n- [ ] run `make test`\n"
    (task,) = read(tmp_path, text, "ralphex").tasks
    assert ([check.command for check in task.verify], [c.line for c in task.criteria]) == (["make test"], [2])


def test_failing_tests_with_no_change_to_follow_are_a_change(tmp_path):
    assert read(tmp_path, "- [ ] Write failing tests for the tax\n").tasks[0].kind == "change"


def test_within_a_batch_the_agent_does_the_observing(tmp_path):
    text = (
        "## 1. A\n- [ ] 1.1 Add it\n- [ ] 1.2 Verify that it shows\n## 2. B\n- [ ] 2.1 Verify that it shows\n"
    )
    assert [task.kind for task in read(tmp_path, text, "openspec").tasks] == ["change", "change", "manual"]


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Double-check that nothing uses the old name", "Search for it", True),
        ("Final verification and hygiene", "Update the ledger", True),
        ("[Final] Move plan to completed", "Do it", True),
        ("[Final] Update documentation", "update README.md if needed", True),
        ("[Final] Update documentation", "describe the tax in README.md", False),
        ("Full verification and cleanup", "Remove what is left", True),
        ("Add email verification", "Do it", False),
        ("Verify and document the limits", "Do it", False),
        ("Add the tax", "Round it if needed", False),
    ],
)
def test_a_task_that_may_only_be_a_check_may_change_nothing(tmp_path, title, body, expected):
    (task,) = read(tmp_path, f"### Task 1: {title}\n- [ ] {body}\n", "ralphex").tasks
    assert (task.kind, task.may_change_nothing) == ("change", expected)
