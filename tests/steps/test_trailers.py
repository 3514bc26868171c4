import pytest

from planproof.model.plan import Plan, Task
from planproof.plans.table import format_named
from planproof.runner.history import recognise
from planproof.steps.commit.trailers import commit_message, read_history
from planproof.workspace.git.repository import Repository

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


@pytest.mark.parametrize("path", ["plan.md", "docs/" + "très long/" * 12 + "plan.md"], ids=["short", "long"])
@pytest.mark.parametrize(
    "title", ["word " * 60, "x" * 300, "税" * 120, "🙂 " * 70, f"Revoke {TOKEN}"], ids=len
)
def test_no_line_passes_100_characters_and_the_task_is_still_recognised(shop, path, title):
    task, sibling = Task("T1", f"{title} this", commit=f"{title}\n\n{title}"), Task("T2", f"{title} that")
    plan, reason = Plan(path, "native", "plan", "", (task, sibling)), "because " * 40
    message = commit_message(plan, task, [task], reason)
    assert max(len(line.encode("utf-16-le")) // 2 for line in message.splitlines()) <= 100
    assert TOKEN not in message
    shop.commit({}, message)
    repository = Repository.require(shop.repo)
    found = recognise(repository, plan, read_history(repository, path, "HEAD").trailers, None).found
    assert {id: trailer.overridden for id, trailer in found.items()} == {"T1": reason.strip()}


@pytest.mark.parametrize(
    ("before", "added", "expected"),
    [
        (
            "## Task 1: Tax\n- [ ] Add it\n",
            "- [ ] Round it\n",
            "## Task 1: Tax\n- [x] Add it\n- [ ] Round it\n",
        ),
        ("## Task 1: Tax\n- [ ] Test\n", "- [ ] Test\n", "## Task 1: Tax\n- [x] Test\n- [ ] Test\n"),
        (
            "- [ ] Tax\n  - [ ] Add it\n",
            "  - [ ] Round it\n",
            "- [ ] Tax\n  - [x] Add it\n  - [ ] Round it\n",
        ),
    ],
)
def test_a_box_that_was_added_since_is_not_ticked(tmp_path, before, added, expected):
    native = format_named("native")
    tasks = native.read(tmp_path, tmp_path / "plan.md", before).tasks
    assert native.mark((before + added).encode(), tasks).decode() == expected
