import json
import subprocess

from support.plan_samples import read, write
from support.shop import PLANPROOF, task

from planproof.views.plan import describe_plan

PLAN = """\
# Plan: Tax

## Task T1: Add the tax
- Files: `shop/tax.py` and its callers
- Tests: first
- Verify: `grep -r VAT shop` finds nothing
- Verify: the receipt is easy to read

## Task T2: Sort the imports
- Depends on: T1
- Run: `ruff check --fix .`
- Comit: Sort

## Task T3: Check the receipt by hand

## Acceptance
- `python -m shop`
"""


def test_the_description_shows_order_scope_commands_and_what_is_unchecked(tmp_path):
    assert describe_plan(read(tmp_path, PLAN)) == (
        """\
Tax
plan.md (native): 3 tasks
No files are listed for 1 of the 2 changes to make, so scope is unchecked there.

T1  Add the tax (line 3)
    files      shop/tax.py, and perhaps more
    tests      first
    verify     $ grep -r VAT shop  (must find nothing, line 6)
    unchecked  the receipt is easy to read (line 7)

T2  Sort the imports (line 9)
    needs      T1
    runs       $ ruff check --fix .

T3  Check the receipt by hand (line 14)
    kind       waits for a person

On the final tree:
  $ python -m shop  (line 17)

Must be mended before it can run:
  line 12: “Comit” is not a field, so it would have no effect. Did you mean
    “Commit”? If not, reword it."""
    )


def test_prose_is_wrapped_commands_are_whole_and_neither_can_steer_a_terminal(tmp_path):
    command = "pytest " + "tests/test_a.py " * 30 + "-q"
    text = describe_plan(
        read(tmp_path, task("T1", f"Verify: `{command}`", title="Add \x1b[2J" + "word " * 30))
    )
    assert command in text
    assert "\x1b" not in text
    assert all(len(line) <= 80 for line in text.split("\n") if command not in line)


def test_show_needs_no_repository_and_exits_0_on_an_oddity(tmp_path):
    folder = tmp_path / "plain"
    write(folder, {"plan.md": PLAN})
    done = subprocess.run(
        [PLANPROOF, "show", "--json"], cwd=folder, capture_output=True, text=True, check=True
    )
    document = json.loads(done.stdout)
    assert [(entry["files"], entry["depends_on"]) for entry in document["tasks"][:2]] == [
        (["shop/tax.py"], []),
        (None, ["T1"]),
    ]
    assert (document["runnable"], document["warnings"][0]["line"]) == (False, 12)
    assert [path.name for path in folder.iterdir()] == ["plan.md"]
