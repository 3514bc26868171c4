"""`planproof plan` and `planproof reconcile`, through the command line and as MCP tools."""

import asyncio
import shlex
import signal
import subprocess

import pytest
from mcp import Client, StdioServerParameters
from support.model_server import OUTPUT_TOKENS
from support.real_agent import MODELS, RealAgent
from support.shop import NO_SUITE, PLANPROOF, UNATTENDED, Ran, alive, note, task, wait_until
from support.workflows import IMPROVE, INDEX, SECRET, improve, index

HEAD = "# Plan: Shop\n\n"
SOUND = HEAD + task("T1", "Files: `notes/`", "Tests: optional", text="1. There is a note.")
STOP = {"say": "STATUS: STOPPED\nSTOPPED BECAUSE: there is no till."}
SECOND = task("T2", "Verify: `test -f notes/b.txt`", text="Extend the till.")


def draft(text, then="true"):
    return {"sh": f'printf %s {shlex.quote(text)} > "$PLANPROOF_OUTPUT"; {then}'}


def ask(shop, *args, **options):
    return shop.cli(*args, "--agent-cmd", shop.agent, **options)


def stuck(shop):
    shop.plan(task("T1"), SECOND)
    shop.script({"T1:implement": [note("a")], "T2:implement": [STOP]})
    assert shop.run(*UNATTENDED).statuses == ["done", "failed"]


def test_a_goal_on_stdin_becomes_a_plan_and_nothing_else_changes(quick):
    leaky = f"{SOUND}Log in with {SECRET}.\n"
    quick.script({"plan:plan": [draft(leaky), draft(SOUND, "rm shop/cart.py; git commit -qam Mine")]})
    head = quick.git("rev-parse", "HEAD")
    ran = ask(quick, "plan", "--from", "-", stdin="Keep notes, {please}.")
    assert (ran.code, quick.read("plan.md")) == (0, SOUND), ran
    assert ran.out.startswith(quick.cli("show", "plan.md").out)
    assert "planproof run plan.md --agent-cmd" in ran.out
    assert (quick.git("status", "--porcelain"), quick.git("rev-parse", "HEAD")) == ("?? plan.md", head)
    first, second = (call["prompt"] for call in quick.calls())
    assert "Keep notes, {please}." in first
    assert "Tests: `true`" in first
    assert "AWS access key" in second


@pytest.mark.slow
def test_three_faulty_drafts_write_nothing_and_the_last_is_kept(quick):
    faulty = HEAD + task("T1", "Depends on: T9")
    quick.script({"plan:plan": [draft(faulty)]})
    ran = ask(quick, "plan", "Keep notes", "--json")
    assert (ran.code, len(quick.calls()), quick.git("status", "--porcelain")) == (1, 3, ""), ran
    assert quick.read(ran.json["reason"].rpartition("kept in ")[2]) == faulty


@pytest.mark.slow
@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_leaves_no_file_and_no_finished_draft_is_paid_for_again(quick, sent):
    begun = quick.root / "begun"
    half = draft(SOUND[:30], f"touch {begun}; exec sleep 600")
    quick.script({"plan:plan": [draft("No tasks.\n"), half]})
    command = [PLANPROOF, "plan", "Keep notes", "--agent-cmd", quick.agent]
    with subprocess.Popen(command, cwd=quick.repo, env=quick.env) as process:
        wait_until(begun.exists)
        process.send_signal(sent)
    assert quick.git("status", "--porcelain", "--ignored") == ""
    agent = quick.calls()[1]["pid"]
    assert sent == signal.SIGKILL or not alive(agent)
    quick.script({"plan:plan": [draft(SOUND)]})
    assert ask(quick, "plan", "Keep notes").code == 0
    assert [call["attempt"] for call in quick.calls()] == ["1", "2", "2"]
    assert not alive(agent)


@pytest.mark.slow
def test_an_edit_made_meanwhile_is_not_overwritten(quick):
    quick.script({"plan:plan": [draft(SOUND, f"echo Mine > '{quick.repo}/plan.md'")]})
    ran = ask(quick, "plan", "Keep notes")
    assert (ran.code, quick.read("plan.md")) == (2, "Mine\n"), ran
    assert quick.read(ran.err.rpartition("kept in ")[2].strip()) == SOUND


@pytest.mark.slow
def test_a_task_put_before_a_failed_one_gives_that_a_new_start(quick):
    stuck(quick)
    assert "planproof reconcile plan.md" in quick.cli("status").out
    mended = HEAD + task("T1") + task("T1b", text="Add the till.") + SECOND
    drafts = [draft(mended.replace("Build T1\n", "Build T1\n\nAnd more.\n")), draft(mended)]
    quick.script({"plan:plan": drafts, "T1b:implement": [note("till")], "T2:implement": [note("b")]})
    ran = ask(quick, "reconcile")
    assert (ran.code, quick.read("plan.md")) == (0, mended), ran
    assert "+Add the till." in ran.out
    first, second = quick.calls("plan")
    assert "there is no till" in first["prompt"]
    assert "Task T1 is finished" in second["prompt"]
    assert quick.run(*UNATTENDED).statuses == ["done"] * 3
    assert quick.landed() == ["Build T1", "Build T1b", "Build T2"]
    assert (ask(quick, "reconcile").code, len(quick.calls("plan"))) == (0, 2)


@pytest.mark.slow
def test_a_lowered_bar_waits_for_a_person_whatever_comes_between(quick):
    stuck(quick)
    for text in ("Add a note.", "Add any note."):
        quick.script(
            {"plan:plan": [draft(HEAD + task("T1") + task("T2", text=text))], "T2:implement": [note("c")]}
        )
        assert "test -f notes/b.txt" in ask(quick, "reconcile", "--json").json["consents"][0]["text"]
    quick.write({"plan.md": quick.read("plan.md") + "Be brief.\n"})
    assert "drops or changes the command" in quick.cli("show", "plan.md").out
    assert [quick.run(*UNATTENDED, *flags).code for flags in (["--dry-run"], [])] == [3, 3]
    assert quick.cli("approve").code == 0
    assert quick.run(*UNATTENDED).statuses == ["done", "done"]
    assert quick.cli("show", "plan.md", "--json").json["consents"] == []


@pytest.mark.slow
def test_an_improve_plan_is_refreshed_unblocked_and_verified(shop):
    improve(shop)
    old = shop.read(IMPROVE)
    planned = old.split("commit `")[1][:8]
    now = shop.commit({"shop/cart.py": "def count(items):\n    return sum(1 for _ in items)\n"})[:8]
    assert "planproof reconcile 001" in shop.run("--yes", plan="001").text
    redated = old.replace(planned, now)
    refreshed = redated.replace("len(items)", "sum(1 for _ in items)")
    shop.script({"plan:plan": [draft(redated), draft(refreshed)], "001:implement": [STOP]})
    assert ask(shop, "reconcile", "001").code == 0
    assert shop.read(IMPROVE) == refreshed
    assert "has drifted" in shop.calls("plan")[0]["prompt"]

    assert shop.run(*UNATTENDED, plan="001").code == 1
    unblock = {"sh": 'sed -i "s/Write .taxed./Write the module/" "$PLANPROOF_OUTPUT"'}
    shop.script({"plan:plan": [unblock], "001:implement": [{"write": {"shop/tax.py": "RATE = 20\n"}}]})
    assert ask(shop, "reconcile", "001").code == 0
    assert "there is no till" in shop.calls("plan")[-1]["prompt"]
    assert (shop.read(INDEX), "Blocked" in shop.read(IMPROVE)) == (index(), False)

    assert shop.run(*UNATTENDED, plan="001").code == 0
    assert "git merge improve/001-tax" in shop.cli("reconcile", "001").out
    shop.commit({})
    shop.git("merge", "-q", "--no-edit", "improve/001-tax")
    shop.commit({"shop/tax.py": None})
    assert (shop.cli("reconcile", "001").code, "verified" in shop.read(INDEX)) == (1, False)
    shop.git("revert", "--no-edit", "HEAD")
    assert (shop.cli("reconcile", "001").code, "DONE (verified on" in shop.read(INDEX)) == (0, True)


@pytest.mark.slow
def test_the_criteria_of_a_plan_that_nobody_approved_are_not_run(shop):
    improve(shop, Done_criteria="- [ ] `sh check.sh` exits 0")
    shop.commit({INDEX: index("DONE"), "check.sh": f"touch {shop.root}/ran\n"})
    ran = shop.cli("reconcile", "--json")
    assert [plan["state"] for plan in ran.json["plans"]] == ["paused", "done"], ran
    assert (ran.code, (shop.root / "ran").exists()) == (3, False)
    assert (shop.cli("reconcile", "plans", "--yes").code, (shop.root / "ran").exists()) == (0, True)


@pytest.mark.slow
def test_both_are_mcp_tools_and_neither_approves(quick):
    stuck(quick)
    arguments = ["mcp", "--yes", "--agent-cmd", quick.agent]
    server = StdioServerParameters(command=PLANPROOF, args=arguments, cwd=quick.repo, env=quick.env)

    async def host():
        async with Client(server) as client:
            quick.script({"plan:plan": [draft(SOUND)]})
            assert (await client.call_tool("plan", {"goal": "Notes", "output": "../out.md"})).is_error
            written = await client.call_tool("plan", {"goal": "Notes", "output": "docs/notes.md"})
            assert (written.structured_content["state"], quick.read("docs/notes.md")) == ("done", SOUND)
            quick.script({"plan:plan": [draft(HEAD + task("T1") + task("T2"))]})
            rewritten = await client.call_tool("reconcile", {"plan": "plan.md"})
            assert "-Extend the till." in rewritten.structured_content["diff"]
            asked = await client.call_tool("next", {"plan": "plan.md"})
            assert asked.structured_content["question"]["kind"] == "plan"

    asyncio.run(host())


def with_real_agent(agent, shop, moves, *args):
    return Ran(agent.run([PLANPROOF, *args, "--json", "--model", agent.model], moves, cwd=shop.repo))


def writes(text):
    return [{"write": "planproof-draft.md", "content": text}, {"say": "Written."}]


@pytest.mark.programs
@pytest.mark.parametrize("name", MODELS)
def test_each_agent_program_writes_a_plan_and_rewrites_it(quick, sealed, tmp_path, name):
    agent, needs_tool = RealAgent(name, tmp_path / "model", sealed), "Verify: `sh check.sh`"
    ran = with_real_agent(agent, quick, writes(SOUND), "plan", "Keep notes")
    assert (ran.code, quick.read("plan.md")) == (0, SOUND), ran
    assert ran.json["usage"]["output_tokens"] > 0
    quick.write({"plan.md": SOUND + task("T2", needs_tool.replace("sh ", "no-such-runner "))})
    edit = [{"sh": "sed -i s/no-such-runner/sh/ planproof-draft.md"}, {"say": "Mended."}]
    ran = with_real_agent(agent, quick, edit, "reconcile", "plan.md")
    assert (ran.code, quick.read("plan.md")) == (0, SOUND + task("T2", needs_tool)), ran
    assert quick.git("status", "--porcelain") == "?? plan.md"


@pytest.mark.programs
def test_drafts_count_against_the_budget_of_the_run(quick, sealed, tmp_path):
    stuck(quick)
    quick.write({"planproof.toml": f"{NO_SUITE}max_tokens = 1000\n"})
    agent, before = RealAgent("pi", tmp_path / "model", sealed), quick.read("plan.md")
    for _ in range(2):
        ran = with_real_agent(agent, quick, writes("No tasks.\n"), "reconcile", "--agent", "pi")
        assert (ran.code, quick.read("plan.md")) == (3, before), ran
        assert "max_tokens is 1000" in ran.json["reason"]
        assert quick.cli("status", "--json").json["usage"]["output_tokens"] == 2 * OUTPUT_TOKENS
