import pytest
from support.shop import GOOD, note, task

from planproof.model.config import Project
from planproof.model.plan import Check, Plan, Task
from planproof.plans.preflight import with_obstacles

BARE, INSTALLING = Project(test="true"), Project(test="true", setup=("pip install .",))


def checked(root, project=BARE, **fields):
    plan = Plan("plan.md", "native", "plan", "", (Task("T1", "Work", **fields),))
    return with_obstacles(plan, root, lambda: [project]).tasks[0]


@pytest.mark.parametrize("entry", ["a.py", "new/", "src/**", "docs/My Notes.md", "app/[id].tsx", "old notes"])
def test_a_path_is_no_obstacle(tmp_path, entry):
    (tmp_path / "old notes").mkdir()
    assert checked(tmp_path, files=(entry,)).obstacle is None


@pytest.mark.parametrize("entry", ["the cart works", "tests for src/cart", "src/<name>.py", "README/a.md"])
def test_what_cannot_be_a_path_holds_the_task_and_cannot_fail_it(tmp_path, entry):
    (tmp_path / "README").touch()
    held = checked(tmp_path, files=("a.py", entry))
    assert entry in held.obstacle
    assert not held.files_complete


@pytest.mark.parametrize(
    "command, project, text",
    [
        ("CI=1 git status | cat && [ -f a ]", BARE, ""),
        ("./check.sh", BARE, ""),
        (". env/activate && frob", BARE, ""),
        ("cd web && ./frob", BARE, ""),
        ("PATH=tools frob", BARE, ""),
        ("frob || git status", BARE, ""),
        ("$TOOL run", BARE, ""),
        ("local-tool run", BARE, ""),
        ("vitest run", INSTALLING, ""),
        ("alembic upgrade head", INSTALLING, ""),
        ("frob check", INSTALLING, "Add frob as a dependency."),
    ],
)
def test_a_command_that_may_yet_be_found_is_no_obstacle(tmp_path, command, project, text):
    (tmp_path / "requirements.txt").write_text("alembic==1.0\n")
    (tmp_path / ".venv/bin").mkdir(parents=True)
    (tmp_path / ".venv/bin/local-tool").touch()
    assert checked(tmp_path, project, verify=(Check(command),), text=text).obstacle is None


@pytest.mark.parametrize(
    "command, project, missing",
    [
        ("git status && frob check", BARE, "frob"),
        ("frob check", INSTALLING, "frob"),
        ("Manual check of the till", INSTALLING, "Manual"),
        ("/opt/nowhere/frob", INSTALLING, "/opt/nowhere/frob"),
        ("./check.sh", BARE, "./check.sh"),
    ],
)
def test_a_command_that_nothing_provides_holds_the_task(tmp_path, command, project, missing):
    text = f"Manual work.\n- Verify: `{command}`"
    held = checked(tmp_path, project, verify=(Check(command),), text=text, files=("a.py",))
    assert f"there is no program `{missing}`" in held.obstacle


def test_a_held_task_costs_no_turn_while_the_others_go_on(shop):
    shop.plan(task("T1", "Verify: `frob check`"), task("T2"))
    shop.script({"T1:implement": [{"write": GOOD}], "T2:implement": [note("two")]})
    assert "there is no program `frob`" in shop.cli("show", "plan.md").out
    held = shop.run("--yes", "--review", "none")
    assert (held.code, held.statuses) == (3, ["waiting", "done"]), held
    assert [call["task"] for call in shop.calls()] == ["T2"]
    shop.plan(task("T1", "Verify: `true`"), task("T2"))
    assert shop.run("--yes", "--review", "none").statuses == ["done", "done"]
