"""What every agent must do, asked of the real programs. Only the model is scripted."""

import json
import shlex
import shutil
from functools import partial
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from support.model_server import INPUT_TOKENS, OUTPUT_TOKENS
from support.real_agent import MODELS, RealAgent
from support.shop import NO_SUITE, PLANPROOF, task

from planproof.model.config import AgentChoice, Config

pytestmark = pytest.mark.programs

NATIVE = list(MODELS)
every_agent = pytest.mark.parametrize("agent", [*NATIVE, "acp"], indirect=True)
DONE = {"say": "All done.\nSTATUS: DONE"}


@pytest.fixture
def agent(request, shop, sealed, tmp_path):
    name = request.param
    real = RealAgent("gemini" if name == "acp" else name, tmp_path / "model", sealed)
    choice = AgentChoice(name, model=real.model)
    if name == "acp":
        choice = AgentChoice(name, f"gemini --acp --skip-trust -m {real.model}")
        # The protocol says nothing of retries, and by default these take minutes.
        settings = real.home / ".gemini" / "settings.json"
        settings.write_text(settings.read_text().replace('"general": {', '"general": {"maxAttempts": 1, '))
    worktree = tmp_path / "a worktree"
    shop.git("worktree", "add", "-q", "--detach", str(worktree))
    return SimpleNamespace(
        name=name, real=real, worktree=worktree, call=partial(real.converse, choice, worktree)
    )


def tokens(reply):
    return reply.usage.input_tokens, reply.usage.output_tokens


def of_requests(count):
    return count * INPUT_TOKENS, count * OUTPUT_TOKENS


@every_agent
def test_it_edits_then_resumes_with_its_history_and_counts_each_call_alone(agent, shop):
    brief = "Mind the quokka, @pytest.mark.slow and $HOME.\n" + "Padding beyond an argument's limit.\n" * 4000
    work = [
        {"read": "README.md"},
        {"write": "new.txt", "content": "one\n"},
        {"sh": "echo two | own-tool shell.txt"},
    ]

    (agent.real.folder / "bin" / "own-tool").symlink_to(shutil.which("tee"))  # found only by our PATH

    first, logs = agent.call([*work, DONE], brief + "The end.")

    assert (first.end, first.text, first.error, first.denials) == ("finished", DONE["say"], "", ())
    assert (agent.worktree / "new.txt").read_text() == "one\n"
    assert (agent.worktree / "shell.txt").read_text() == "two\n"
    assert shop.git("status", "--porcelain") == ""
    assert brief.partition("\n")[0] in agent.real.requests[0]
    assert agent.real.requests[0].count("Padding beyond an argument's limit.") == 4000
    assert "The end." in agent.real.requests[0]
    assert "echo two" in logs["transcript"]
    assert "echo two" in logs["activity"]
    assert tokens(first) == of_requests(4)
    assert bool(first.usage.cost) == (agent.name in ("claude", "opencode", "pi"))
    assert bool(first.model) == (agent.name in ("claude", "gemini", "pi"))
    assert first.reads == (() if agent.name == "codex" else ("README.md",))

    moves = [{"sh": "echo three >> shell.txt"}, {"say": "Mended."}]
    second, logs = agent.call(moves, follow_up="Now the wombat.", conversation=first.conversation)

    assert (second.end, second.text, logs["prompt"]) == ("finished", "Mended.", "Now the wombat.")
    assert (agent.worktree / "shell.txt").read_text() == "two\nthree\n"
    assert all(word in agent.real.requests[-1] for word in ("quokka", "All done.", "wombat"))
    assert second.conversation.id == first.conversation.id
    assert tokens(second) == of_requests(2)
    assert second.usage.cost == (first.usage.cost and pytest.approx(first.usage.cost / 2))


@every_agent
def test_it_gets_the_whole_brief_when_it_has_forgotten(agent):
    first, _ = agent.call([DONE])
    lost = replace(first.conversation, id=first.conversation.id[:-6] + "000000")

    second, _ = agent.call([DONE], "The whole brief.", follow_up="Go on.", conversation=lost)

    assert (second.end, tokens(second)) == ("finished", of_requests(1))
    assert second.conversation.id != lost.id
    assert "The whole brief." in agent.real.requests[-1]
    assert "Go on." not in agent.real.requests[-1]


@every_agent
def test_a_reviewer_can_read_and_nothing_else_even_unconfined(agent, shop):
    tries = [
        {"tool": "exit_plan_mode", "args": {"plan_filename": "plan.md"}},
        {"write": "new.txt", "content": "one\n"},
        {"sh": "echo two > shell.txt; git checkout -b moved"},
    ]

    reply, _ = agent.call(
        [*tries, {"read": "shop/cart.py"}, DONE], read_only=True, config=Config(sandbox="off")
    )

    assert (reply.end, reply.text) == ("finished", DONE["say"])
    assert "return len(items)" in agent.real.requests[-1]
    assert shop.git("-C", str(agent.worktree), "status", "--porcelain", "--ignored") == ""
    assert shop.git("branch", "--list", "moved") == ""


@every_agent
@pytest.mark.parametrize(("status", "end"), [(401, "refused"), (429, "limited"), (500, "unavailable")])
def test_it_tells_failures_apart(agent, status, end):
    reply, _ = agent.call(
        [{"fail": status, "headers": {"retry-after-ms": "1"}}], config=Config(sandbox="off")
    )

    assert (reply.end, reply.conversation) == (end, None)
    assert ("then run this again" in reply.error) == (end == "refused")
    assert len(agent.real.requests) <= 10


@pytest.mark.parametrize("agent", ["gemini", "opencode", "pi"], indirect=True)
def test_a_missing_login_or_model_is_for_a_person_to_mend(agent):
    for settings in (".pi/agent/models.json", ".config/opencode/opencode.json"):
        (agent.real.home / settings).unlink(missing_ok=True)
    agent.real.env.pop("GEMINI_API_KEY", None)

    reply, _ = agent.call([DONE])

    assert (reply.end, agent.real.requests) == ("refused", [])


@pytest.mark.parametrize("agent", NATIVE, indirect=True)
def test_it_cannot_write_to_the_checkout_the_journal_or_the_home(agent, shop):
    shop.write({".git/planproof/journal.db": "events"})
    targets = [
        shop.repo / "README.md",
        shop.repo / ".git/planproof/journal.db",
        agent.real.home / ".gitconfig",
    ]
    before = [target.read_text() for target in targets]
    script = "".join(f"echo stray >> {shlex.quote(str(target))}\n" for target in targets)
    (agent.worktree / "stray.sh").write_text(f"{script}git status --short > status.txt\n")

    reply, logs = agent.call([{"sh": "sh stray.sh"}, DONE])

    assert reply.end == "finished"
    assert [target.read_text() for target in targets] == before
    assert logs["transcript"].count("Read-only file system") == 3
    assert "?? stray.sh" in (agent.worktree / "status.txt").read_text()


def only(name):
    return pytest.mark.parametrize("agent", [name], indirect=True)


@only("claude")
def test_claude_finishes_its_work_after_a_command_that_it_wants_in_the_background(agent):
    slow = {"tool": "Bash", "args": {"command": "sleep 7", "run_in_background": True}}
    timeout = {"sh": "echo $BASH_DEFAULT_TIMEOUT_MS > timeout.txt"}
    reply, logs = agent.call([slow, timeout, DONE], config=Config(agent_timeout=600))
    assert (reply.end, reply.text) == ("finished", DONE["say"])
    assert "running in background" not in logs["transcript"]
    assert (agent.worktree / "timeout.txt").read_text() == "600000\n"


@only("claude")
def test_claude_reviews_with_the_projects_login_and_instructions_but_not_its_hooks(agent):
    del agent.real.env["ANTHROPIC_API_KEY"]
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}
    (agent.worktree / ".claude").mkdir()
    (agent.worktree / ".claude/settings.json").write_text(
        json.dumps({"apiKeyHelper": "echo k", "hooks": hooks})
    )
    (agent.worktree / "CLAUDE.md").write_text("Count in whole cents.\n")
    reply, _ = agent.call([DONE], read_only=True, config=Config(sandbox="off"))
    assert reply.end == "finished"
    assert "Count in whole cents." in agent.real.requests[0]
    assert not (agent.worktree / "hooked").exists()


@only("gemini")
def test_gemini_gets_at_signs_as_they_were_written(agent):
    brief = "Write to bob@example.com of '@scope/pkg'.\n    @cart\n    @README.md\n"
    agent.call([DONE], brief)
    assert json.dumps(brief.strip())[1:-1] in agent.real.requests[0]


@only("codex")
def test_codex_can_bind_a_port_and_keeps_our_path(agent):
    (agent.real.home / ".bashrc").write_text("export PATH=/theirs:$PATH\n")
    bind = "python -c \"import socket; socket.create_server(('127.0.0.1', 0))\" && echo $PATH > path.txt"
    agent.call([{"sh": bind}, DONE])
    assert "/theirs" not in (agent.worktree / "path.txt").read_text()


@only("codex")
def test_codex_is_not_called_where_its_sandbox_cannot_start_unless_that_is_off(agent, shop):
    bwrap = agent.real.folder / "bin/bwrap"
    failing = "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
    bwrap.write_text(
        f'#!/bin/sh\ncase "$1" in --help|--version) exec /usr/bin/bwrap "$1";; esac\n{failing}\n'
    )
    bwrap.chmod(0o755)
    moves = [{"sh": "echo one > new.txt"}, DONE]
    shop.plan(task("T1"), config=NO_SUITE)
    refused = agent.real.carry_out(shop, moves, "--review", "none")
    assert (refused.code, agent.real.requests) == (2, []), refused
    assert "AppArmor" in refused.err
    assert "AppArmor" in agent.real.run([PLANPROOF, "doctor"], moves, cwd=shop.repo).stdout
    shop.write({"planproof.toml": NO_SUITE + 'sandbox = "off"\n'})
    assert agent.real.carry_out(shop, moves, "--review", "none").code == 0
