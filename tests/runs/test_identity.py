"""A run believes only the commits that are on its branch, and only those that its own plan made."""

import json
import os
import shlex

import pytest
from support.shop import UNATTENDED, note, task

pytestmark = pytest.mark.slow


def notes_on(shop, branch):
    return shop.git("ls-tree", "--name-only", f"{branch}:notes").split()


@pytest.mark.parametrize("forget", [False, True], ids=["journal", "trailers"])
def test_each_plan_at_one_path_has_its_own_branch(quick, forget):
    def run(name):
        quick.commit({"plan.md": f"# Plan: {name}\n\n" + task("T1", text=f"Describe {name}.")})
        quick.script({"T1:implement": [note(name)]})
        if forget:
            quick.cli("clean", "--all")
        return quick.run(*UNATTENDED).json["branch"]

    assert [run("tax"), run("shipping")] == ["planproof/plan", "planproof/plan-shipping"]
    assert notes_on(quick, "planproof/plan-shipping") == ["shipping.txt"]
    assert (run("tax"), len(quick.calls())) == ("planproof/plan", 2)


@pytest.mark.parametrize(("answer", "calls"), [("keep", 1), ("redo", 2)])
@pytest.mark.parametrize("forget", [False, True], ids=["journal", "trailers"])
def test_an_edit_to_a_finished_task_is_asked_about_once(quick, forget, answer, calls):
    quick.plan(task("T1", text="Charge 20% on every cart."))
    quick.script({"T1:implement": [note("a")]})
    quick.run(*UNATTENDED)
    if forget:
        quick.cli("clean", "--all")
    quick.plan(task("T1", text="Charge 25% on every cart."))
    quick.script({"T1:implement": [note("b")]})
    refused = quick.run(*UNATTENDED)
    assert refused.code == 2
    assert "--if-changed keep" in refused.err and "--if-changed redo" in refused.err
    assert quick.run(*UNATTENDED, "--if-changed", answer).code == 0
    assert quick.run(*UNATTENDED).code == 0
    assert len(quick.calls()) == len(quick.landed()) == calls


@pytest.mark.parametrize(
    ("committed", "text", "code", "calls"),
    [
        (True, "On tax.", 0, 0),
        (True, "On parcels.", 0, 1),
        (False, "On tax.", 0, 0),
        (False, "On parcels.", 2, 0),
    ],
)
def test_a_trailer_of_release_0_1_0_counts_for_the_plan_that_wrote_it(quick, committed, text, code, calls):
    if not committed:
        quick.write({".git/info/exclude": "plan.md\n"})
    quick.write({"plan.md": "# Tax\n\n" + task("T1", text="On tax.")})
    quick.commit({"notes/a.txt": ""}, "Build T1\n\nPlanproof-Task: plan.md#T1 Build T1")
    if text != "On tax.":
        quick.commit({"plan.md": "# Parcels\n\n" + task("T1", text=text)})
        os.utime(quick.repo / "plan.md", (2**32, 2**32))
    quick.script({"T1:implement": [note("b")]})
    assert (quick.run(*UNATTENDED).code, len(quick.calls())) == (code, calls)


def test_linked_worktrees_run_one_plan_apart(quick):
    quick.plan(task("T1"))
    main, linked = quick.repo, quick.root / "linked"
    quick.git("worktree", "add", "-q", str(linked))
    quick.script({"T1:implement": [note("main")]})
    assert quick.run(*UNATTENDED).code == 0
    quick.repo = linked
    assert quick.cli("status", "plan.md", "--json").statuses == ["pending"]
    quick.script({"T1:implement": [note("linked")]})
    assert notes_on(quick, quick.run(*UNATTENDED).json["branch"]) == ["linked.txt"]
    quick.repo = main
    assert quick.cli("status", "--json").json["branch"] == "planproof/plan"
    assert (quick.run(*UNATTENDED).code, len(quick.calls())) == (0, 2)


def test_after_a_rebase_by_hand_nothing_is_proven_until_the_offered_command_has_run(quick):
    quick.plan(task("T1"), "## Acceptance\n- `test ! -e forbidden`\n")
    quick.script({"T1:implement": [note("a")]})
    quick.run(*UNATTENDED, "--only", "T1")
    quick.commit({"forbidden": ""})
    quick.git("rebase", "-q", "main", "planproof/plan")
    quick.git("checkout", "-q", "main")
    status = quick.cli("status", "--json").json
    assert (status["state"], status["final_gates"]) == ("unfinished", [])
    assert status["tasks"][0]["commit"] == quick.git("rev-parse", "planproof/plan")
    assert not any("git merge" in command or "--only" in command for command in status["next"])
    quick.cli("report", "--html", str(quick.root / "page.html"))
    for text in (quick.cli("report").out, (quick.root / "page.html").read_text()):
        assert "Nothing has been proven" in text and "The final tree" not in text
    assert quick.cli(*shlex.split(status["next"][0])[1:]).code == 1
    assert len(quick.calls()) == 1


@pytest.mark.parametrize("undo", ["reset --hard HEAD~", "revert --no-edit HEAD"])
def test_a_task_whose_commit_is_undone_is_done_again_though_we_ticked_it(quick, undo):
    quick.write({"plan.md": task("T1", text="- [ ] one")})
    quick.script({"T1:implement": [note("a")]})
    quick.run(*UNATTENDED, "--land", "current")
    quick.git(*undo.split())
    assert quick.cli("status", "--json").statuses == ["pending"]
    assert quick.run(*UNATTENDED, "--land", "current").code == 0
    assert notes_on(quick, "main") == ["a.txt"]


def test_a_commit_taken_off_during_the_final_gate_is_made_again(quick):
    once = quick.root / "once"
    drop = f"test -e {once} || git branch -f planproof/plan main; touch {once}"
    quick.plan(task("T1"), f"## Acceptance\n- `{drop}`\n")
    quick.script({"T1:implement": [note("a")]})
    assert quick.run(*UNATTENDED).code == 0
    assert (notes_on(quick, "planproof/plan"), len(quick.calls())) == (["a.txt"], 2)


def test_a_squash_is_recognised_under_later_edits(quick):
    quick.plan(task("T1"))
    quick.script({"T1:implement": [note("a")]})
    quick.run(*UNATTENDED)
    quick.git("merge", "--squash", "planproof/plan")
    squash = quick.commit({}, "All of it")
    quick.commit({"notes/a.txt": "edited\n"})
    quick.git("branch", "-D", "planproof/plan")
    assert quick.run(*UNATTENDED).json["tasks"][0]["commit"] == squash


def test_a_story_that_gains_a_criterion_during_its_turn_is_not_marked(quick):
    def prd(*criteria):
        story = {"id": "US-1", "title": "Tax", "acceptanceCriteria": criteria, "passes": False}
        return json.dumps({"userStories": [story]})

    quick.write({"prd.json": prd("Tax is added")})
    edit = f"echo {shlex.quote(prd('Tax is added', 'Refunds work'))} > '{quick.repo}/prd.json'"
    quick.script({"US-1:implement": [note("a") | {"sh": edit}]})
    assert "edited during the run" in quick.run(*UNATTENDED, plan="prd.json").json["notes"][-1]
    assert '"passes": false' in quick.read("prd.json")
