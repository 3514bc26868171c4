"""Which tasks of an edited plan are the finished ones. Each plan is read from Markdown."""

import random

import pytest
from support.simulation import Simulation, job

from planproof.engine.identity import EarlierPlan, Version, is_same_context, match
from planproof.model.events import BranchMoved, Landings
from planproof.model.steps import Land, Turn
from planproof.plans.table import format_named

TAX = "## Task T1: Add tax\nCharge 20% on every cart.\n- [ ] Write it\n"
DOCS = "## Task T2: Update the docs\n"
SHIP = "## Task T1: Add shipping\nFive euros a parcel.\n"


def read(tmp_path, text):
    text = text if text.startswith("# ") else f"# Shop\n{text}"
    return format_named("native").read(tmp_path, tmp_path / "plan.md", text)


def compare(tmp_path, old, new, answer=None, *, texts=True):
    """A letter for each new task: done, unclear or to do. All the old tasks are finished."""
    old, new = read(tmp_path, old), read(tmp_path, new)
    versions = [Version.of(task, finished=True) for task in old.tasks]
    versions = versions if texts else [version._replace(task=None) for version in versions]
    same = {"same_title": old.title == new.title, "same_context": is_same_context(old.context, new.context)}
    found = match(EarlierPlan(versions, **same), new.tasks, answer)
    letters = (
        "?" if task.id in found.doubts else "D" if task.id in found.pairs else "-" for task in new.tasks
    )
    return "".join(letters), found.same_plan


@pytest.mark.parametrize("texts", [True, False], ids=["journal", "trailers"])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (TAX, TAX.replace("[ ]", "[x]"), "D"),
        (TAX, TAX.replace("Add tax", "Add the sales tax"), "D"),
        (TAX, TAX.replace("Add tax", "Collect VAT").replace("T1", "T7"), "D"),
        (TAX, TAX.replace("every cart", "every\n**cart**") + "- Commit: feat: tax\n\n---\n" + DOCS, "D-"),
        (TAX + DOCS, SHIP + TAX.replace("T1", "T2") + DOCS.replace("T2", "T3"), "-DD"),
        (TAX + DOCS, DOCS, "D"),
        (TAX + DOCS, f"# Taxes\n{TAX}{DOCS}", "DD"),
        (DOCS + "Say what task 1 and T1 do.\n", DOCS + "Say what task 4 and T4 do.\n", "D"),
        ("- [ ] Add a tax\n- [ ] Test\n", "- [ ] New\n- [ ] Add a tax\n- [ ] Test\n", "-DD"),
        ("- [ ] Add a discount\n", "- [ ] Add discounts\n", "D"),
        ("- [ ] A\n- [ ] Test\n- [ ] Test\n", "- [ ] New\n- [ ] A\n- [ ] Test\n- [ ] Test\n", "-DDD"),
        (TAX, TAX.replace("20%", "25%"), "?"),
        (TAX + DOCS, SHIP + DOCS, "-?"),
        (TAX + DOCS, f"# Shipping\n{SHIP}{DOCS}", "-?"),
        (DOCS, f"# Shipping\n{DOCS}", "?"),
        (DOCS + "See above.\n", "## Task T2: Fix login\nSee above.\n", "?"),
        ("- [ ] Add a discount\n", "- [ ] Add a discount and refunds\n", "?"),
        ("- [ ] Add a discount\n", "- [ ] Add a refund\n", "-"),
        ("## Task T1: Port module 1\nAs usual.\n", "## Task T1: Port module 2\nAs usual.\n", "-"),
        (DOCS + "On tax.\n", f"# Shipping\n{DOCS}On shipping.\n", "-"),
    ],
)
def test_a_task_is_the_same_only_if_it_says_the_same(tmp_path, old, new, expected, texts):
    assert compare(tmp_path, old, new, texts=texts)[0] == expected


def test_a_task_that_is_rewritten_begins_a_new_plan_and_one_that_gains_a_box_does_not(tmp_path):
    assert compare(tmp_path, TAX, "## Task T1: Add tax\nLook the rate up by country.\n") == ("-", False)
    assert compare(tmp_path, TAX, TAX + "- [ ] Round it\n") == ("-", True)


@pytest.mark.parametrize(
    ("new", "kept", "redone"),
    [
        (TAX.replace("20%", "25%") + DOCS, ("DD", True), ("-D", True)),
        (SHIP + DOCS, ("-D", True), ("--", False)),
        (f"# Shipping\n{SHIP}{DOCS}", ("-D", True), ("--", False)),
    ],
)
def test_a_persons_answer_settles_what_is_unclear(tmp_path, new, kept, redone):
    assert compare(tmp_path, TAX + DOCS, new, "keep") == kept
    assert compare(tmp_path, TAX + DOCS, new, "redo") == redone


@pytest.mark.parametrize("seed", range(20))
def test_no_shuffle_or_addition_finishes_a_task_that_says_something_else(tmp_path, seed):
    chance = random.Random(seed)
    titles = ["Add the model", "Update the docs", "Wire it up"]
    words = ["tax", "cart", "coupon", "order", "rate"]
    tasks = [(chance.choice(titles), f"Handle the {word}.") for word in words]
    old, new = tasks[:3], chance.sample(tasks, len(tasks))

    def plan(tasks):
        return "".join(f"## Task {n}: {title}\n{text}\n" for n, (title, text) in enumerate(tasks, 1))

    assert compare(tmp_path, plan(old), plan(new))[0] == "".join("D" if each in old else "-" for each in new)


def test_work_under_way_survives_a_renumbering_that_shows_in_its_text():
    run = Simulation(job("T1", title="Tax", text="- [ ] T1 Tax", checkpoints="full"))
    run.run()
    run.edit(job("T2", title="Tax", text="- [ ] T2 Tax", checkpoints="full"))
    run.decide("approve")
    run.decide("approve", "T2")
    assert run.run().state == "done"
    assert len(run.steps(Turn)) == 1


def test_a_commit_that_leaves_the_branch_is_made_again_before_what_depends_on_it():
    run = Simulation(job("A"), job("B", depends_on=("A",), checkpoints="full"))
    run.run()
    run.append(BranchMoved("root", Landings(lost=("A",))))
    assert (run.task("A").status, run.task("A").commit) == ("pending", None)
    run.run()
    run.decide("approve", "B")
    assert run.run().state == "done"
    assert run.names(Land) == ["A land", "A land", "B land"]


def test_the_same_task_under_another_design_is_asked_about(tmp_path):
    taxes = "Every order carries sales taxes, which depend on the region and show beside each total.\n\n"
    logins = "Customers sign in with passwords, and their roles decide which pages they may open.\n\n"
    model = "## Task T1: Add the data model\nAs the design says.\n"
    assert compare(tmp_path, taxes + model + DOCS, logins + model + DOCS)[0] == "??"
    assert compare(tmp_path, taxes + model, logins + model, "redo") == ("-", False)
    for edited in ("", taxes + logins, taxes.replace("sales taxes", "value added tax")):
        assert compare(tmp_path, taxes + model, edited + model)[0] == "D"
