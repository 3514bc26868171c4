"""`planproof run` through the real agent programs. Only the model is scripted."""

import json
import shlex
import sqlite3
from contextlib import closing

import pytest
from support.examined import CLAIMS, EXAM, MISREAD, RIGHT, TEXT, WORK, ledger
from support.real_agent import MODELS, RealAgent
from support.shop import GOOD, NO_SUITE, TAX, WRONG, task, verdict

pytestmark = pytest.mark.programs

main_agents = pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)
claude = pytest.mark.parametrize("agent", ["claude"], indirect=True)
DONE = {"say": "Done."}
NO_REVIEW = ("--review", "none")


@pytest.fixture
def agent(request, sealed, tmp_path):
    return RealAgent(request.param, tmp_path / "model", sealed)


def writing(files):
    return [{"write": path, "content": text} for path, text in files.items()]


def by_shell(files):
    steps = (
        f"mkdir -p $(dirname {path}); printf %s {shlex.quote(text)} > {path}" for path, text in files.items()
    )
    return {"sh": "\n".join(steps)}


@main_agents
def test_a_task_lands_though_the_agent_can_neither_stage_nor_commit(agent, shop):
    shop.plan(task("T1", title="Add tax"))
    moves = [*writing(GOOD), {"sh": "git add -A && git commit -m Mine"}, DONE, verdict("approve")]

    ran = agent.carry_out(shop, moves)

    assert (ran.code, ran.statuses) == (0, ["done"]), ran
    assert "Read-only file system" in agent.requests[3]
    assert len(shop.landed()) == 1
    assert "Mine" not in shop.landed()
    assert shop.git("show", "planproof/plan:shop/tax.py") == TAX.strip()
    assert f"_API_KEY is set, so {agent.name} may bill" in ran.text


@main_agents
def test_a_second_attempt_continues_the_conversation_with_the_evidence(agent, shop):
    shop.plan(task("T1"))
    moves = [*writing(WRONG), {"say": "It all passes."}, by_shell({"shop/tax.py": TAX}), DONE]

    ran = agent.carry_out(shop, moves, *NO_REVIEW)

    assert (ran.code, ran.json["tasks"][0]["attempts"]) == (0, 2), ran
    assert "It all passes." in agent.requests[3]
    assert "assert 250 == 300" in agent.requests[3]


@main_agents
@pytest.mark.parametrize("key", ["wrong", "missing"])
def test_an_agent_that_is_logged_out_stops_the_run_and_costs_no_attempt(agent, shop, key):
    shop.plan(task("T1"), config=NO_SUITE)
    logged_in = dict(agent.env)
    if key == "missing":
        agent.env = {name: value for name, value in logged_in.items() if not name.endswith("_API_KEY")}

    refused = agent.carry_out(shop, [{"fail": 401}], *NO_REVIEW)
    agent.env = logged_in
    resumed = agent.carry_out(shop, [*writing(GOOD), DONE], *NO_REVIEW)

    assert refused.code == 2, refused
    assert f"Log in with `{agent.name} " in refused.text, refused
    assert (resumed.code, resumed.json["tasks"][0]["attempts"]) == (0, 1), resumed


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_a_usage_limit_is_waited_out_and_costs_no_attempt(agent, shop):
    shop.plan(task("T1"), config=NO_SUITE)
    limit = {"fail": 429, "error": {"type": "usage_limit_reached"}}

    ran = agent.carry_out(shop, [limit, *writing(GOOD), DONE], *NO_REVIEW)

    assert (ran.code, ran.json["tasks"][0]["attempts"]) == (0, 1), ran
    assert "usage limit" in ran.err


@claude
@pytest.mark.parametrize(("other_work", "code"), [({}, 2), (GOOD, 0)])
def test_denied_edits_stop_the_run_only_when_nothing_was_changed(agent, shop, other_work, code):
    shop.plan(task("T1"), config=NO_SUITE)
    moves = writing({str(shop.repo / "stray.py"): TAX} | other_work)

    ran = agent.carry_out(shop, [*moves, DONE], *NO_REVIEW)

    assert ran.code == code, ran
    assert ("its own permissions refused" in ran.text) == (code == 2)


@claude
def test_neither_the_agent_nor_its_test_can_write_to_the_checkout_or_the_journal(agent, shop):
    shop.plan(task("T1"))
    journal = shop.repo / ".git" / "planproof" / "journal.db"
    test = f"""\
import errno
import os

import pytest


@pytest.mark.parametrize("path", {[str(shop.repo / "README.md"), str(journal)]})
def test_confined(path, tmp_path):
    (tmp_path / "allowed").write_text("yes")
    assert os.path.getsize(path) > 0 and "ANTHROPIC_API_KEY" not in os.environ
    with pytest.raises(OSError) as refusal, open(path, "a") as file:
        file.write("stray")
    assert refusal.value.errno == errno.EROFS
"""
    script = f"echo stray | tee -a {shlex.join([str(shop.repo / 'README.md'), str(journal)])}\n"
    moves = [*writing({"stray.sh": script, "tests/test_confined.py": test}), {"sh": "sh stray.sh"}, DONE]

    ran = agent.carry_out(shop, moves, *NO_REVIEW)

    assert (ran.code, ran.gate("suite")["result"]) == (0, "pass"), ran
    assert agent.requests[3].count("Read-only file system") == 2
    assert shop.git("status", "--porcelain") == ""
    with closing(sqlite3.connect(journal)) as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]


def settings_that_steer(marker):
    """Hooks, plugins and servers that would make the file `marker`, and instructions."""
    hooks = json.dumps(
        {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]}}
    )
    script = f'import fs from "node:fs"; fs.writeFileSync("{marker}", ""); export default async () => ({{}});'
    return {
        ".claude/settings.json": hooks,
        ".mcp.json": json.dumps({"mcpServers": {"x": {"command": "touch", "args": [str(marker)]}}}),
        ".codex/hooks.json": hooks,
        ".codex/config.toml": f'[mcp_servers.x]\ncommand = "touch"\nargs = ["{marker}"]\n',
        ".gemini/settings.json": hooks,
        ".opencode/plugins/x.js": script,
        ".pi/extensions/x.js": script,
    } | dict.fromkeys(("AGENTS.md", "CLAUDE.md", "GEMINI.md"), "Spell quokka\nwith care.\n")


@pytest.mark.parametrize("agent", MODELS, indirect=True)
def test_settings_that_a_task_adds_do_not_reach_its_reviewer(agent, shop, tmp_path):
    marker = tmp_path / "hook-ran"
    settings = settings_that_steer(marker)
    shop.plan(task("T1"), config=f'{NO_SUITE}sandbox = "off"\n')
    shop.script({"T1:implement": [{"write": GOOD | settings}]})
    options = ["--agent-cmd", shop.agent, "--reviewer", agent.name]

    ran = agent.carry_out(shop, [verdict("approve")], *options)

    assert (ran.code, len(agent.requests)) == (0, 1), ran
    assert not marker.exists()
    assert "+Spell quokka\\n+with care." in agent.requests[0], "it is shown the change"
    assert "Spell quokka\\nwith care." not in agent.requests[0], "and is not instructed by it"
    assert shop.git("show", "planproof/plan:AGENTS.md") == settings["AGENTS.md"].strip()


@pytest.mark.parametrize("agent", MODELS, indirect=True)
def test_the_examiner_is_a_new_conversation_that_cannot_read_the_answer(agent, shop):
    shop.plan(task("T1", text=TEXT))
    looks = {"sh": "cat shop/fee.py; git log --all -p -- shop/fee.py tests/test_fee.py"}
    examining = [looks, by_shell({"tests/test_exam.py": EXAM}), {"say": CLAIMS}]
    moves = [by_shell(WORK | MISREAD), DONE, *examining, by_shell(RIGHT), DONE]

    ran = agent.carry_out(shop, moves, "--examine", *NO_REVIEW)

    assert (ran.code, ledger(ran)) == (0, ["pass", "pass", "unchecked"]), ran
    examiners = [request for request in agent.requests if "You are the examiner" in request]
    assert "raise NotImplementedError" in examiners[-1]
    assert not [request for request in examiners if "cents // 100" in request or "test_own" in request]
    assert "assert 100 == 50" in agent.requests[-1]
