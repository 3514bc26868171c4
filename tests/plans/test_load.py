import pytest
from support.plan_samples import SAMPLES, write
from support.shop import task

from planproof.model.errors import PlanproofError
from planproof.plans.load import MAX_TASKS, SeveralPlansError, load_plan, only_plan

TODO, DONE = "- [ ] T001 Add it\n", "- [x] T001 Add it\n"


def test_every_format_is_found_in_its_usual_place(tmp_path):
    write(tmp_path, {sample.path: sample.text for sample in SAMPLES.values()})
    with pytest.raises(SeveralPlansError) as several:
        only_plan(tmp_path)
    assert {plan.format: plan.path for plan in several.value.plans} == {
        format: sample.path for format, sample in SAMPLES.items()
    }


def test_archives_readmes_designs_and_stray_checklists_are_never_found(tmp_path):
    names = [
        "README.md",
        "TODO.md",
        "docs/release.md",
        "docs/plans/README.md",
        "docs/plans/tax-design.md",
        "docs/plans/completed/old.md",
        "docs/superpowers/plans/archive/old.md",
        "openspec/changes/archive/2026-01-01-old/tasks.md",
        "specs/001-a/checklists/requirements.md",
        "node_modules/specs/001-a/tasks.md",
    ]
    write(
        tmp_path,
        dict.fromkeys(names, TODO) | {"scripts/ralph/archive/old/prd.json": SAMPLES["ralph-prd"].text},
    )
    with pytest.raises(PlanproofError, match="No plan was found"):
        only_plan(tmp_path)
    assert load_plan(tmp_path, "docs/plans/completed/old.md", cwd=tmp_path).tasks


def test_the_one_plan_with_work_left_is_chosen_and_several_are_not(tmp_path):
    write(tmp_path, {"specs/001-a/tasks.md": DONE, "specs/002-b/tasks.md": TODO})
    assert only_plan(tmp_path).name == "002-b"
    write(
        tmp_path,
        {"specs/003-c/tasks.md": TODO, ".specify/feature.json": '{"feature_directory": "specs/003-c"}'},
    )
    with pytest.raises(SeveralPlansError) as several:
        load_plan(tmp_path, "specs", cwd=tmp_path)
    assert [plan.name for plan in several.value.plans] == ["003-c", "002-b", "001-a"]


@pytest.mark.parametrize(
    "argument", ["2", "002", "002-b", "002-b/plan.md", "specs/002-b/tasks.md", "../specs/002-b"]
)
def test_a_plan_is_named_by_file_folder_or_number(tmp_path, argument):
    write(
        tmp_path,
        {"specs/001-a/tasks.md": TODO, "specs/002-b/tasks.md": TODO, "specs/002-b/plan.md": "Design"},
    )
    assert load_plan(tmp_path, argument, cwd=tmp_path / "specs").path == "specs/002-b/tasks.md"


def test_an_unreadable_plan_neither_hides_the_others_nor_vanishes(tmp_path):
    write(tmp_path, {"prd.json": "{"})
    with pytest.raises(PlanproofError, match=r"prd\.json:1"):
        only_plan(tmp_path)
    write(tmp_path, {"plan.md": task("T1")})
    with pytest.raises(SeveralPlansError, match=r"prd\.json:1") as several:
        only_plan(tmp_path)
    (plan,) = several.value.plans
    assert "prd.json:1" in plan.warnings[0].text


def test_a_mistyped_path_gets_a_suggestion(tmp_path):
    write(tmp_path, {"plan.md": task("T1")})
    with pytest.raises(PlanproofError, match=r"Did you mean plan\.md"):
        load_plan(tmp_path, "pln.md", cwd=tmp_path)


def test_a_plan_may_lie_outside_the_repository(tmp_path):
    write(tmp_path, {"elsewhere/Add Tax!.md": task("T1"), "repo/x": ""})
    plan = load_plan(tmp_path / "repo", "../elsewhere/Add Tax!.md", cwd=tmp_path / "repo")
    assert (plan.path, plan.name) == (str(tmp_path.resolve() / "elsewhere/Add Tax!.md"), "add-tax")


@pytest.mark.slow
def test_too_many_tasks_are_refused(tmp_path):
    write(tmp_path, {"plan.md": "- [ ] a\n" * (MAX_TASKS + 1)})
    with pytest.raises(PlanproofError, match="20,001 tasks, more than the limit of 20,000"):
        load_plan(tmp_path, "plan.md", cwd=tmp_path)
