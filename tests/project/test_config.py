from pathlib import Path

import pytest

from planproof.model.config import Budget, Config, Project
from planproof.model.errors import PlanproofError
from planproof.model.policy import Overrides
from planproof.project import settings
from planproof.project.config import load_config

COMPLETE = 'test = "make test"\nchecks = []\nsetup = []\n'


def load(root, files, **options):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(root, **options)


def test_nothing_configured_or_detected(tmp_path):
    assert load(tmp_path, {}) == Config()


def test_flat_keys_reach_their_fields(tmp_path):
    text = 'max_cost = 2.5\nmax_task_tokens = 9\nreview = "none"\ncopy = ["./.env"]\nenv = { PORT = 80 }\n'
    assert load(tmp_path, {"planproof.toml": COMPLETE + text}) == Config(
        projects=(Project(test="make test", env=(("PORT", "80"),)),),
        copy=(".env",),
        run_budget=Budget(cost=2.5),
        task_budget=Budget(tokens=9),
        rules=Overrides(review="none"),
    )


def test_a_complete_config_needs_no_git(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert load(tmp_path, {"planproof.toml": COMPLETE}).projects[0].test == "make test"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_as_any_editor_saves_it(tmp_path, encoding, newline):
    text = (COMPLETE + 'model = "café"\n').replace("\n", newline)
    assert load(tmp_path, {"planproof.toml": text.encode(encoding)}).model == "café"


def test_utf_16_without_a_byte_order_mark_is_refused_with_the_mend(tmp_path):
    with pytest.raises(PlanproofError, match="Save the file as UTF-8"):
        load(tmp_path, {"planproof.toml": COMPLETE.encode("utf-16-le")})


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("\ntest_cmd = 'x'", 2, "Did you mean `test`?"),
        ("agent-timeout = 3", 1, "`agent_timeout`"),
        ("tests = 'pytest -q'", 1, "is `test`"),
        ("\n\njobs = 0", 3, "from 1"),
        ("jobs = true", 1, "whole number"),
        ("check_timeout = nan", 1, "above 0"),
        ("check_timeout = 1e30", 1, "up to"),
        ("review = 'inlin'", 1, 'review = "inline"'),
        ("review = []", 1, "one of"),
        ("copy = ['a/../../b']", 1, "inside the repository"),
        ("copy = ['/etc/hosts']", 1, "inside the repository"),
        ("copy = ['.git/config']", 1, "outside .git"),
        ("limit_patterns = ['(']", 1, "regular expressions"),
        ("# note\ntest = “pytest”", 2, "curly"),
        ("checks = ['ruff\u00a0check']", 1, "non-breaking"),
        ("checks = ['a'", 1, "not valid TOML"),
        ("[project]\ndir = '.'", 1, "double brackets"),
        ("[[project]]\ndir = '.'\n[[project]]\ndir = 'nowhere'", 4, "no folder"),
        ("[[project]]\ndir = '.'\n[[project]]\ntest = 'x'", 3, "no `dir`"),
        ("[[project]]\ndir = '.'\n[[project]]\ndir = './'", 4, "two projects"),
        ("[[project]]\ndir = '.'\njobs = 2", 3, "above the first"),
        ("test = 'x'\n[[project]]\ndir = '.'", 1, "cannot stand beside"),
    ],
)
def test_a_mistake_names_its_line_and_mend(tmp_path, text, line, words):
    with pytest.raises(PlanproofError) as refusal:
        load(tmp_path, {"planproof.toml": text})
    assert refusal.value.cause.startswith(f"planproof.toml:{line}: ")
    assert words in str(refusal.value)


def test_a_linked_project_cannot_leave_the_repository(tmp_path):
    (tmp_path / "out").symlink_to(tmp_path.parent)
    with pytest.raises(PlanproofError, match="leads out"):
        load(tmp_path, {"planproof.toml": "[[project]]\ndir = 'out'"})


def test_pyproject_holds_the_settings_too(tmp_path):
    assert load(tmp_path, {"pyproject.toml": "[tool.planproof]\ntest_jobs = 2"}).test_jobs == 2
    with pytest.raises(PlanproofError, match=r"pyproject.toml:4: unknown key `job`"):
        load(tmp_path, {"pyproject.toml": "[tool.other]\njob = 1\n[tool.planproof]\njob = 2"})


def test_detection_fills_what_a_table_leaves_out(tmp_path):
    text = "env = {A = '1', B = '1'}\n[[project]]\ndir = 'api/'\nchecks = []\n[project.env]\nB = '2'"
    assert load(tmp_path, {"planproof.toml": text, "api/go.mod": ""}).projects == (
        Project("api", "go test ./...", env=(("A", "1"), ("B", "2")), detected=("test",)),
    )


def test_a_test_command_at_the_root_speaks_for_nested_projects(tmp_path):
    config = load(tmp_path, {"planproof.toml": "test = 'make test'", "core/Cargo.toml": ""})
    assert [(p.dir, p.test, p.setup) for p in config.projects] == [
        (".", "make test", ()),
        ("core", None, ("cargo fetch",)),
    ]


def test_declared_commands_come_between_config_and_detection(tmp_path):
    agents = (
        "We use `pytest`. Never run `black .` here. One test: `uv run pytest tests/test_a.py::test_b`\n"
        "```sh\n$ uv run ruff format . # ok\nuv run ruff check . --fix && uv run mypy\nuv run pytest\n```\n"
    )
    (project,) = load(tmp_path, {"AGENTS.md": agents, "go.mod": ""}, declared_commands=True).projects
    assert project.test == "uv run pytest"
    assert project.checks == ("uv run ruff format --check .", "uv run ruff check .", "uv run mypy")
    assert load(tmp_path, {}).projects[0].test == "go test ./..."
    assert load(tmp_path, {"planproof.toml": "test = 'x'"}, declared_commands=True).projects[0].test == "x"


def test_the_manual_names_every_key():
    manual = (Path(__file__).parents[2] / "docs/config.md").read_text()
    assert [key for key in (*settings.TOP, *settings.PROJECT) if f"`{key}`" not in manual] == []
