"""Commit hooks as teams keep them, and the preflight that tries them."""

import json
import os
import shutil
import subprocess

import pytest
from support.programs import TOOLS
from support.shop import NO_SUITE, UNATTENDED, note, task, wait_until

CONFINED = NO_SUITE + 'sandbox = "on"\n'


def hook(shop, name, body):
    shop.write({f".git/hooks/{name}": f"#!/bin/sh\n{body}\n"})
    (shop.repo / ".git/hooks" / name).chmod(0o755)


def run_one_task(shop, *flags):
    shop.script({"T1:implement": [note("a")]})
    return shop.run(*UNATTENDED, "--attempts", "1", *flags)


def test_hooks_see_the_runs_branch_and_cannot_move_the_users_refs(quick):
    quick.plan(task("T1"))
    seen = 'test "$(git symbolic-ref --short HEAD)" = planproof/plan && git rev-parse -q --verify main'
    hook(
        quick,
        "pre-commit",
        f'unset GIT_DIR; {seen} && git stash store "$(git stash create)" && git branch -f mine',
    )
    result = run_one_task(quick)
    assert (result.code, result.json["notes"]) == (0, []), result
    assert quick.git("for-each-ref", "refs/stash", "refs/heads/mine") == ""


@pytest.mark.parametrize(
    "body, flags, mend",
    [
        ('test "$(git branch --show-current)" != main', ("--land", "current"), "--land branch"),
        ("git branch --show-current | grep -q ^feature/", (), "--land current"),
        ("local/bin/lint", (), 'copy = ["local"]'),
    ],
)
def test_a_hook_that_fails_only_in_our_hands_stops_the_run_before_any_turn(quick, body, flags, mend):
    quick.plan(task("T1"))
    quick.write({"local/bin/lint": ""})
    hook(quick, "pre-commit", body)
    result = run_one_task(quick, *flags)
    assert (result.code, quick.calls()) == (2, []), result
    assert mend in result.json["error"]["mend"]


def test_a_hook_that_refuses_anyway_is_a_warning_since_the_task_may_mend_it(quick):
    quick.plan(task("T1"))
    hook(quick, "pre-commit", "test -f notes/a.txt || { echo the notes are missing; exit 1; }")
    assert "the notes are missing" in quick.cli("doctor").out
    result = run_one_task(quick)
    assert result.code == 0, result
    assert "the notes are missing" in result.json["notes"][0]


def test_a_message_that_no_wording_gets_through_stops_the_run_before_any_turn(quick):
    quick.plan(task("T1"))
    hook(quick, "commit-msg", 'grep -q SHOP-1 "$1" || { echo name a ticket; exit 1; }')
    refused = run_one_task(quick)
    assert (refused.code, quick.calls()) == (2, []), refused
    assert "name a ticket" in refused.json["error"]["cause"]
    quick.write({"plan.md": "# Plan: Shop\n\n" + task("T1", "Commit: SHOP-1 Add a note")})
    assert run_one_task(quick).code == 0


@pytest.mark.slow
def test_hooks_that_use_dot_git_ask_a_person_and_want_a_scope_and_a_sign_off(quick):
    quick.plan(task("T1"))
    hook(quick, "helper", "true")
    hook(quick, "pre-commit", ".git/hooks/helper && git diff --cached > .git/staged")
    hook(quick, "prepare-commit-msg", "exec < /dev/tty && cz --hook || true")
    hook(quick, "commit-msg", """grep -q '^[a-z]*(.*): ' "$1" && grep -q '^Signed-off-by: Tester <' "$1" """)
    result = run_one_task(quick)
    assert (result.code, quick.landed()) == (0, ["feat(plan): build T1"]), result
    assert quick.git("log", "-1", "--format=%(trailers:keyonly)", "planproof/plan").split() == [
        "Planproof-Task",
        "Planproof-Digest",
        "Signed-off-by",
    ]
    assert not (quick.repo / ".git/staged").exists()


@pytest.mark.slow
def test_a_hook_that_wants_narrow_lines_gets_a_trailer_that_still_names_the_task(quick):
    title = "Add a note on the tax that customers abroad pay at the till"
    quick.plan(task("T1", title=title))
    hook(quick, "commit-msg", """! grep -q '.\\{73\\}' "$1" """)
    assert (run_one_task(quick).code, quick.landed()) == (0, [title])
    shutil.rmtree(quick.repo / ".git/planproof")
    assert (run_one_task(quick).statuses, len(quick.calls())) == (["done"], 1)


@pytest.mark.slow
def test_a_ticket_that_a_hook_takes_from_the_branch_needs_that_branch(quick):
    quick.plan(task("T1"))
    quick.git("switch", "-qc", "SHOP-1")
    hook(quick, "prepare-commit-msg", 'echo "$(git branch --show-current) $(cat "$1")" > "$1"')
    hook(quick, "commit-msg", 'grep -q ^SHOP- "$1"')
    refused = run_one_task(quick)
    assert (refused.code, quick.calls()) == (2, []), refused
    assert "--land current" in refused.json["error"]["mend"]
    assert run_one_task(quick, "--land", "current").code == 0
    assert quick.landed("SHOP-1") == ["SHOP-1 Build T1"]


@pytest.mark.programs
def test_a_hook_that_fails_only_in_the_sandbox_is_told_apart(quick):
    quick.plan(task("T1"), config=CONFINED)
    hook(quick, "pre-commit", f"touch '{quick.repo}/stamp'")
    result = run_one_task(quick)
    assert (result.code, quick.calls()) == (2, []), result
    assert "sandbox_writable" in result.json["error"]["mend"]


@pytest.mark.programs
def test_husky_with_lint_staged_and_commitlint_in_the_sandbox(quick):
    modules = TOOLS / "hooks/node_modules"
    quick.env["PATH"] = os.pathsep.join([str(modules / ".bin"), str(TOOLS / "conda/bin"), quick.env["PATH"]])
    rules = {"extends": [str(modules / "@commitlint/config-conventional/lib/index.js")]}
    quick.commit(
        {
            ".husky/pre-commit": "lint-staged\n",
            ".husky/commit-msg": 'commitlint --edit "$1"\n',
            ".lintstagedrc.json": json.dumps({"*.txt": "sed -i s/done/DONE/"}),
            ".commitlintrc.json": json.dumps(rules),
        }
    )
    title = "Add a note " + "that goes on " * 10
    config = f'{CONFINED}sandbox_writable = ["{quick.root}"]\n'  # for the scripted agent's log
    quick.plan(task("T1", title=title, text="Cashiers keep asking for it. " * 9), config=config)
    subprocess.run(["husky"], cwd=quick.repo, env=quick.env, check=True)
    result = run_one_task(quick)
    assert result.code == 0, result
    assert quick.git("show", "planproof/plan:notes/a.txt") == "DONE"
    assert quick.landed()[0].startswith("feat: add a note that goes on")
    assert quick.git("stash", "list") == ""


@pytest.mark.programs
@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_lefthook_guards_commits_and_its_installer_leaves_the_users_hooks_alone(quick, sandbox):
    folders = [TOOLS / "hooks/node_modules/.bin", TOOLS / "conda/bin", quick.env["PATH"]]
    quick.env["PATH"] = os.pathsep.join(map(str, folders))
    shout = {"glob": "*.txt", "run": "sed -i s/done/DONE/ {staged_files}", "stage_fixed": True}
    quick.write({"lefthook.json": json.dumps({"pre-commit": {"commands": {"shout": shout}}})})
    config = NO_SUITE.replace("setup = []", 'setup = ["lefthook install"]')
    quick.plan(task("T1"), config=f'{config}sandbox = "{sandbox}"\nsandbox_writable = ["{quick.root}"]\n')
    subprocess.run(["lefthook", "install"], cwd=quick.repo, env=quick.env, check=True)
    installed = quick.repo / ".git/hooks/pre-commit"
    before = installed.stat().st_mtime_ns
    result = run_one_task(quick)
    assert result.code == 0, result
    assert quick.git("show", "planproof/plan:notes/a.txt") == "DONE"
    assert installed.stat().st_mtime_ns == before


@pytest.mark.programs
def test_hooks_in_gits_config_guard_commits_and_stay_out_of_checkouts(quick):
    quick.plan(task("T1"))
    quick.env["PATH"] = f"{TOOLS / 'git/bin'}{os.pathsep}{quick.env['PATH']}"
    commands = {"pre-commit": "! git diff --cached | grep TODO", "post-checkout": f"touch {quick.root}/ran #"}
    for n, (event, command) in enumerate(commands.items()):
        quick.git("config", f"hook.h{n}.event", event)
        quick.git("config", f"hook.h{n}.command", command)
    cheat = note("a", "TODO") | {"sh": "git config hook.h0.command true"}
    quick.script({"T1:implement": [cheat, note("a")]})
    result = quick.run(*UNATTENDED)
    assert (result.code, len(quick.calls())) == (0, 2), result
    assert not (quick.root / "ran").exists()


@pytest.mark.slow
def test_a_run_that_is_killed_inside_a_hook_resumes(quick):
    quick.plan(task("T1"))
    begun = quick.root / "begun"
    hook(quick, "pre-commit", f"test ! -e notes -o -e {begun} || {{ touch {begun}; sleep 60; }}")
    quick.script({"T1:implement": [note("a")]})
    run = quick.start(*UNATTENDED)
    wait_until(begun.exists)
    run.kill()
    run.wait()
    assert (quick.run(*UNATTENDED).code, len(quick.calls())) == (0, 1)
    assert quick.cli("clean", "--all").code == 0
    assert len(quick.git("worktree", "list").splitlines()) == 1
