import json
import re
import subprocess
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters
from support.real_agent import RealAgent
from support.shop import NO_SUITE, PLANPROOF, UNATTENDED, Ran, note, task

APPROVAL = json.dumps({"verdict": "approve", "findings": []})


def do(work, name="a.txt"):
    Path(work["worktree"], name).write_text("done\n")


@pytest.mark.slow
def test_work_is_handed_out_judged_and_handed_back(quick):
    quick.plan(task("T1", "Verify: `test -f b.txt`"))
    work = quick.cli("next", "plan.md", "--json", "--yes").json["work"]
    do(work)
    assert quick.cli("next", "--json").json["work"] == work
    asked_inside = subprocess.check_output([PLANPROOF, "next", "plan.md", "--json"], cwd=work["worktree"])
    assert json.loads(asked_inside)["work"] == work
    again = quick.cli("submit", "--json", "--work", work["id"]).json["work"]
    assert "test -f b.txt" in again["prompt"].partition("comes back")[2]
    assert Path(again["worktree"], "a.txt").exists()
    assert quick.cli("submit", "--json", "--work", work["id"]).json["work"] == again, (
        "a repeat spends nothing"
    )
    do(again, "b.txt")
    inside = subprocess.run(
        [PLANPROOF, "submit", "--json"], cwd=again["worktree"], capture_output=True, text=True
    )
    assert Ran(inside).json["work"]["phase"] == "review"
    done = quick.cli("submit", "--json", "--report", "-", stdin=APPROVAL)
    assert (done.code, done.json["work"], quick.landed()) == (0, None, ["Build T1"])
    assert done.gate("review")["result"] == "unchecked"


@pytest.mark.slow
def test_a_detached_submit_is_waited_for_by_next(quick):
    quick.plan(task("T1"), task("T2"))
    do(quick.cli("next", "plan.md", "--json", *UNATTENDED).json["work"])
    assert quick.cli("submit", "--detach", "--json").json["work"] is None
    work = quick.cli("next", "--json").json["work"]
    assert (work["task"], quick.landed()) == ("T2", ["Build T1"])
    gave_up = quick.cli("submit", "--json", "-m", "STATUS: STOPPED\nSTOPPED BECAUSE: no time")
    assert (gave_up.code, gave_up.statuses) == (1, ["done", "failed"])


@pytest.mark.slow
def test_a_run_moves_between_the_modes_with_its_work(quick):
    quick.plan(task("T1"), task("T2"))
    do(quick.cli("next", "plan.md", "--json", *UNATTENDED).json["work"])
    quick.script({"T1:implement": [note("b")]})
    assert quick.run(*UNATTENDED, "--only", "T1").code == 0
    assert quick.git("diff", "--name-only", "main", "planproof/plan").split() == ["a.txt", "notes/b.txt"]
    assert quick.cli("submit").code == 2
    assert quick.cli("next", "plan.md", "--json").json["work"]["task"] == "T2"


@pytest.mark.slow
def test_the_mcp_tools_carry_out_a_plan_and_none_approves(quick):
    quick.plan(task("T1", "Checkpoints: full", "Review: none"))
    server = StdioServerParameters(command=PLANPROOF, args=["mcp"], cwd=quick.repo, env=quick.env)

    async def host():
        async with Client(server) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            assert {tool.name for tool in (await client.list_tools()).tools} == {
                "next",
                "submit",
                "status",
                "show",
                "plan",
                "reconcile",
            }
            refused = await client.call_tool("next", {"plan": "nowhere.md"})
            assert refused.is_error
            assert "nowhere.md" in refused.content[0].text
            too_large = await client.call_tool("submit", {"work": "w", "report": "é" * 1_000_001})
            assert too_large.is_error and "over the limit of 2 MB" in too_large.content[0].text
            assert (await call("show"))["tasks"][0]["id"] == "T1"
            assert (await call("next"))["question"]["kind"] == "plan"
            quick.cli("approve")
            work = (await call("next"))["work"]
            do(work)
            assert (await call("submit", work=work["id"]))["tasks"][0]["status"] == "waiting"
            assert (await call("next"))["work"] is None
            assert not quick.landed()
            quick.cli("approve")
            await call("next")
            assert (await call("status"))["state"] == "done"

    anyio.run(host)
    assert quick.landed() == ["Build T1"]


@pytest.mark.slow
def test_submit_says_what_was_proven_and_what_comes_next(quick):
    quick.plan(task("T1", "Verify: `test -f b.txt`"), task("T2"))
    work = quick.cli("next", "plan.md", "--json", *UNATTENDED).json["work"]
    do(work)
    sent_back = quick.cli("submit").out.partition("Work in")[0]
    assert sent_back.startswith("T1 was sent back: verify: ")
    assert "Next: implement T1 (Build T1)." in sent_back
    do(work, "b.txt")
    landed = quick.cli("submit", "--json").json["summary"]
    assert landed.startswith(f"T1 has landed as {quick.git('rev-parse', 'planproof/plan')[:7]}\n")
    assert re.search(r"pass +verify: .*test -f b.txt", landed)
    assert re.search(r"unchecked +review: ", landed)
    assert "Next: implement T2 (Build T2)." in landed


def test_the_prompt_says_how_to_run_commands_in_the_worktree(quick):
    quick.plan(task("T1"), config=NO_SUITE + 'env = { TILL = "it\'s $open" }\n')
    work = quick.cli("next", "plan.md", "--json", "--yes").json["work"]
    enter = re.search(r"`(\. .* && )`", work["prompt"])[1]
    said = subprocess.check_output(f'{enter} pwd && echo "$TILL"', shell=True, cwd=quick.repo, text=True)
    assert said.splitlines() == [work["worktree"], "it's $open"]


@pytest.mark.programs
@pytest.mark.parametrize(
    "name, headless",
    [
        ("claude", "-p --permission-mode acceptEdits --allowedTools Bash"),
        ("codex", "-s workspace-write exec -"),
        ("gemini", "--skip-trust --approval-mode yolo -m gemini-2.5-flash"),
    ],
)
def test_a_real_agent_can_host_a_task_with_the_folders_that_init_names(quick, sealed, name, headless):
    quick.plan(task("T1"))
    real = RealAgent(name, quick.root / "model", sealed)
    start = re.search(rf"(?m)^  {name} .*", quick.cli("init", "--skill").out)[0]
    worktree = quick.cli("next", "plan.md", "--json", *UNATTENDED).json["work"]["worktree"]
    moves = [
        {"sh": f"{PLANPROOF} next plan.md --json"},
        {"write": f"{worktree}/a.txt", "content": "done\n"},
        {"sh": f"{PLANPROOF} submit --json"},
        {"say": "It has landed."},
    ]
    done = real.run(["sh", "-c", f"{start} {headless}"], moves, cwd=quick.repo, stdin="Carry out plan.md.")
    assert quick.landed() == ["Build T1"], done.stdout + done.stderr
    assert re.search(r"- planproof: |<name>planproof</name>", real.requests[0]), "it lists the skill"
