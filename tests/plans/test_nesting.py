import pytest
from support.plan_samples import write

from planproof.plans.load import load_plan

PLAN = "app/docs/superpowers/plans/2026-01-12-tax.md"


def task(root, path, command, *existing):
    steps = f"- [ ] Run: `{command}`\nExpected: PASS\n"
    text = f"### Task 1: Add the tax\n\n**Files:**\n- Create: `{path}`\n- Create: `NEWS.md`\n\n{steps}"
    write(root, {PLAN: text} | dict.fromkeys(("app/package.json", "app/src/cart.js", *existing), ""))
    (found,) = load_plan(root, PLAN, cwd=root).tasks
    return found.files, [check.command for check in found.verify]


def test_paths_and_commands_of_a_nested_project_start_at_its_folder(tmp_path):
    found = task(tmp_path, "src/tax.js", "npm test", "package.json")
    assert found == (("app/src/tax.js", "app/NEWS.md"), ["cd app && npm test"])


@pytest.mark.parametrize(
    ("command", "existing", "expected"),
    [
        ("npm test", (), "cd app && npm test"),
        ("npm test", ("package.json",), "npm test"),
        ("npm --prefix app test", (), "npm --prefix app test"),
        ("cd app && npm test", (), "cd app && npm test"),
    ],
)
def test_with_paths_from_the_root_a_command_moves_only_if_it_must(tmp_path, command, existing, expected):
    found = task(tmp_path, "app/src/tax.js", command, *existing)
    assert found == (("app/src/tax.js", "NEWS.md"), [expected])
