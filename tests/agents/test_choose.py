import sys

import pytest

from planproof.agents.choose import billing_warnings, choose_agent, confines, is_agent_setting, tiers
from planproof.model.config import AgentChoice, Config
from planproof.model.errors import PlanproofError
from planproof.workspace.processes import sandbox


def test_the_first_known_agent_on_path_is_taken_unless_a_command_is_given(install):
    install("pi")
    install("codex")

    assert choose_agent(None, None, "m") == AgentChoice("codex", model="m")
    assert choose_agent("pi", "./mine", None) == AgentChoice("pi")
    assert choose_agent(None, "./mine", "m") == AgentChoice("command", "./mine", "m")
    assert choose_agent("acp", "./mine", None) == AgentChoice("acp", "./mine")


@pytest.mark.parametrize(
    ("name", "command", "mend"),
    [
        (None, None, "--agent-cmd"),
        ("claude", None, "npm install -g @anthropic-ai/claude-code"),
        ("Claude-Code", None, "Did you mean claude?"),
        ("acp", None, "--agent-cmd"),
        (None, " ", "--agent-cmd"),
    ],
)
def test_an_agent_that_is_not_there_is_refused_with_the_mend(name, command, mend):
    with pytest.raises(PlanproofError) as refusal:
        choose_agent(name, command, None)

    assert mend in refusal.value.mend


def test_acp_without_its_extra_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "acp", None)

    with pytest.raises(PlanproofError, match=r"\.\[acp\]"):
        choose_agent("acp", "./mine", None)


def test_only_a_key_that_the_agent_would_use_is_warned_of_and_never_shown():
    environment = {"ANTHROPIC_API_KEY": "hush", "OPENAI_API_KEY": "", "GEMINI_API_KEY": "hush"}

    (warning,) = billing_warnings(AgentChoice("claude"), environment)

    assert "ANTHROPIC_API_KEY" in warning
    assert "hush" not in warning
    assert billing_warnings(AgentChoice("codex"), environment) == []


def test_tiers_are_cheapest_first_or_unknown():
    assert tiers("claude")[0] == "haiku"
    assert tiers("command") == tiers("nonesuch") == ()


@pytest.mark.parametrize(
    ("setting", "obstacle", "confined"),
    [
        ("auto", None, ["claude"]),
        ("on", None, ["claude", "command"]),
        ("off", None, []),
        ("auto", "absent", []),
    ],
)
def test_a_command_is_confined_only_on_request(monkeypatch, setting, obstacle, confined):
    monkeypatch.setattr(sandbox, "unavailable", lambda: obstacle)

    assert [
        name for name in ("claude", "command") if confines(AgentChoice(name), Config(sandbox=setting))
    ] == confined


def test_agent_settings_are_known_at_any_depth_and_in_any_case():
    steering = [
        "CLAUDE.md",
        "src/agents.md",
        ".claude",
        "a/.gemini/settings.json",
        ".agents/skills/x/SKILL.md",
        ".env",
    ]
    others = ["docs/claude.py", "agents/table.py", ".env.example", ".env/bin/python", "README.md"]

    assert list(filter(is_agent_setting, steering + others)) == steering
