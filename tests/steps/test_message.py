import pytest

from planproof.model.config import Config
from planproof.model.plan import Plan, Task
from planproof.model.policy import Policy
from planproof.model.rules import Committing, Rules
from planproof.steps.commit.message import commit_style, wordings
from planproof.workspace.git.repository import Repository


def worded(task, style="plain", paths=("shop/tax.py",)):
    plan = Plan("plan.md", "native", "plan", "", (task,), title="Taxes")
    rules = Rules(plan, Policy(), Config(), "planproof/plan", committing=Committing(style=style))
    return wordings(rules, task, [task], paths)


@pytest.mark.parametrize(
    "task, style, paths, subjects",
    [
        (Task("T1", "Add VAT."), "plain", ["a.py"], ["Add VAT.", "feat: add VAT"]),
        (Task("T1", "Add VAT"), "lower case", ["a.py"], ["add VAT", "feat: add VAT"]),
        (Task("T1", "Fix the rate"), "conventional", ["a.py"], ["fix: fix the rate"]),
        (Task("T1", "Explain VAT"), "conventional", ["README.md"], ["docs: explain VAT"]),
        (Task("T1", "Cover VAT"), "conventional", ["tests/test_a.py"], ["test: cover VAT"]),
        (Task("T1", "VAT", commit="Mine"), "conventional", ["a.py"], ["Mine", "feat: mine"]),
        (Task("T1", "VAT", text="- **Commit:** `fix(tax): round`"), "plain", ["a.py"], ["fix(tax): round"]),
    ],
)
def test_the_subject_follows_the_plan_and_then_the_repository(task, style, paths, subjects):
    scoped = [] if "(" in subjects[-1] else [subjects[-1].replace(":", "(plan):")]
    assert [message.splitlines()[0] for message in worded(task, style, paths)] == [*subjects, *scoped]


def test_the_body_is_the_tasks_first_prose_or_else_names_the_plan():
    text = "- Files: `a.py`\n\nCashiers round\nby hand.\n1. Half a cent rounds up.\n\nMore."
    assert worded(Task("T1", "Round", text=text))[0].startswith(
        "Round\n\nCashiers round by hand.\n\nPlanproof"
    )
    assert worded(Task("T1", "Round", text="- [ ] Do it"))[0].startswith(
        "Round\n\nPart of the plan: Taxes\n\n"
    )


def test_the_style_is_read_from_the_history(shop):
    assert commit_style(Repository.require(shop.repo)) == "plain"
    for subject in ("feat: a", "fix(b): c"):
        shop.git("commit", "-q", "--allow-empty", "-m", subject)
    assert commit_style(Repository.require(shop.repo)) == "conventional"
