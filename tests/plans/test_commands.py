import pytest

from planproof.markdown.document import parse
from planproof.plans.inference.checks import checks_in
from planproof.plans.inference.instructions import commit_step, read_instructions
from planproof.plans.inference.paths import paths_in, read_scope


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("`make lint` → exit 0", [("make lint", "success")]),
        ("`pytest -q` passes with 0 failures", [("pytest -q", "success")]),
        ("`pytest -q` → the failing test now passes", [("pytest -q", "success")]),
        ("`python app.py --bad` exits 2", [("python app.py --bad", "failure")]),
        ("`./check.sh broken` should fail", [("./check.sh broken", "failure")]),
        ("`grep -rn TODO src` returns no matches", [("grep -rn TODO src", "nothing")]),
        ("`grep -c TODO a.py` → 0", [("grep -c TODO a.py", "failure")]),
        ("`! grep -q TODO a.py` finds nothing", [("! grep -q TODO a.py", "success")]),
        ("`tsc` is clean; `rg old` prints nothing", [("tsc", "success"), ("rg old", "nothing")]),
        ("`grep -rn old src` has no matches outside the tests", []),
        ("`src/app.py` exports `make_thing()` and `go = 1`", []),
        ("`npm run dev` starts", []),
        ("`jest --watch`", []),
        ("`git add . && git commit -m x`", []),
        ("`pytest <your test>` passes", []),
        ("`cd /home/dev/shop && pytest` passes", []),
        ("`cd /tmp/my-clone && pytest` and `pytest /workspaces/shop` pass", []),
        ("`npm run db:migrate` succeeds", []),
        ("`git status` is as it was", []),
        ("`grep tax a.py` gives non-empty output", [("grep tax a.py", "success")]),
        ("`python count.py` reports non-zero rows", [("python count.py", "success")]),
        ("`python count.py` exits non-zero here", [("python count.py", "failure")]),
        ("`grep -r old src` → no matches in `src/`", [("grep -r old src", "nothing")]),
        ("`grep -r old src` → no matches in the parser", []),
        ("`grep -r old src` → no hits (comments are allowed)", []),
        ("`npm run build 2>&1 | tail -n 5` succeeds", [("npm run build", "success")]),
        ('`make test; echo "status=$?"` passes', [("make test", "success")]),
        ("`grep -r old src | wc -l` → 0", [("grep -r old src", "nothing")]),
        ("`cargo test | grep -E 'result|FAILED'` passes", []),
        ("`make build | grep missing`, and add `None` there", [("make build | grep missing", "success")]),
        ('`bash "$WRAPPER" test` passes', []),
        ("`PYTHONPATH=$PWD/src pytest` passes", [("PYTHONPATH=$PWD/src pytest", "success")]),
        ("`docker build` each image", []),
        ("`ls docs | wc -l` → 30", []),
    ],
)
def test_a_command_and_its_expected_result(text, expected):
    assert [(check.command, check.expect) for check in checks_in(text)] == expected


def test_output_is_demanded_only_where_it_is_given_literally():
    assert checks_in("`python -m shop` prints `42`")[0].output == "42"
    assert checks_in("`python -m shop` shows the `total` column")[0].output is None


def steps(*bodies):
    return read_instructions(parse("".join(f"- [ ] {body}\n\n" for body in bodies)).whole)


RED = "**Step 2: Run it**\n\nRun: `pytest tests/test_a.py`\nExpected: FAIL with no module named a"


def test_a_red_step_is_no_check_of_the_finished_tree():
    found = steps("Write the test", RED, "Implement it", "Run: `pytest tests`\nExpected: PASS")
    assert [(check.command, check.expect) for check in found.checks] == [("pytest tests", "success")]
    assert (found.sees_red, found.ends_red) == (True, False)


def test_a_task_may_end_red():
    found = steps("Write the test", RED, "Commit")
    assert (found.checks, found.ends_red) == ([], True)


def test_a_command_may_be_meant_to_fail_in_the_end():
    (check,) = steps("Implement it", "Try it\n\nRun: `python -m shop --bad`\nExpected: exit code 2").checks
    assert (check.expect, check.line) == ("failure", 5)


@pytest.mark.parametrize(
    ("bodies", "commands"),
    [
        (["Run `go test ./...` - must pass"], ["go test ./..."]),
        (["Run `/home/dev/venv/bin/pytest`"], ["/home/dev/venv/bin/pytest"]),
        (["From `web/`, run `npm test`"], ["cd web/ && npm test"]),
        (["`make test` and `make lint` pass"], ["make test", "make lint"]),
        (["Run:\n\n```sh\nmake test\ngit commit -m x\n```"], ["make test"]),
        (["Run:\n\n```sh\ncd web\nnpm test\n```"], ["set -e\ncd web\nnpm test"]),
        (["Run: `grep -q old a.py`\nExpected: exit 0", "Remove it"], []),
        (["Document `make test` in the guide", "`pytest` is a test runner", "Do not run `make test`"], []),
        (["Add this to the guide:\n\n```sh\nmake test\n```"], []),
        (["Run `ruff check --fix .`"], []),
        (["Run:\n\n```sh\nmake test\ncargo run\n```\n\nExpected: tests pass; it aborts"], ["make test"]),
        (["Run:\n\n```sh\nmake test\n# Expected: FAIL\n```", "Implement it"], []),
        (["Run it. \nIf you have a database, also run:\n\n```sh\nmake test\n```"], []),
        (["Test data:\n\n```sh\n#!/bin/sh\nmake test\n```"], []),
        (["Run: `make build`\nExpected: FAIL, as the type is missing"], []),
    ],
)
def test_only_what_the_plan_says_to_run_is_a_check(bodies, commands):
    assert [check.command for check in steps(*bodies).checks] == commands


def test_of_several_commands_the_last_prints_what_is_expected():
    found = steps("Run:\n\n```sh\nuv sync\npython -m shop\n```\n\nExpected: prints `1.0`")
    assert [(check.command, check.output) for check in found.checks] == [("python -m shop", "1.0")]


def test_what_is_expected_may_have_slipped_onto_the_next_line():
    (check,) = steps("Run `grep -r old src`\n  → no matches").checks
    assert check.expect == "nothing"


def test_a_commit_that_is_only_an_example_gives_no_message():
    assert commit_step(parse('- Verify that `git commit -m "x"` is allowed').whole) == (None, [])


def test_a_result_that_no_exit_status_settles_is_shown_as_unchecked():
    found = steps("Run: `npm run build`\nExpected: PASS or only the known type errors")
    assert not found.checks
    assert "npm run build" in found.unchecked[0].text


def test_the_commit_step_gives_the_message_and_the_files():
    message = "feat: a\n\nWhy.\n\nCo-Authored-By: X"
    script = f"git add a.py \\\n b/c.py\ngit commit -m \"$(cat <<'EOF'\n{message}\nEOF\n)\""
    assert commit_step(parse(f"```bash\n{script}\n```\n").whole) == ("feat: a\n\nWhy.", ["a.py", "b/c.py"])


@pytest.mark.parametrize(
    ("entry", "files", "complete"),
    [
        ("`./a.py:12-30`, `src\\b.py` and `docs`", ("a.py", "src/b.py", "docs"), True),
        ("a.py, src/**/*.py; Makefile", ("a.py", "src/**/*.py", "Makefile"), True),
        ("`a.py` (rename `old` there) — see `helper`", ("a.py",), True),
        ("`app/(shop)/[id].tsx`, `my file.txt`", ("app/(shop)/[id].tsx", "my file.txt"), True),
        ("`lib/a.{c,h}`", ("lib/a.c", "lib/a.h"), True),
        ("Modify: src/a.py", ("src/a.py",), True),
        ("Makefile: add a target", ("Makefile",), True),
        ("Test: `uv run pytest tests/test_a.py::test_b -q`", ("tests/test_a.py",), True),
        ("None (only checks)", (), True),
        ("`a.py` and its callers", ("a.py",), False),
        ("a.py, whatever else is needed", ("a.py",), False),
    ],
)
def test_a_list_of_files(entry, files, complete):
    assert read_scope([entry]) == (files, complete)


def test_prose_names_files_but_not_symbols_routes_or_addresses():
    prose = "Use Node.js and/or os.path at /api/users (src/a.py), e.g. `b.ts`, https://example.invalid/c.md."
    assert paths_in(prose) == ("src/a.py", "b.ts")


def test_a_red_step_asks_for_tests_even_if_its_command_runs_on_one_machine_only():
    assert steps(RED.replace("pytest", "cd /home/dev/shop && pytest"), "Implement it").sees_red
