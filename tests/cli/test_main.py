import subprocess
import sys

import pytest
from support.shop import PLANPROOF, Ran

from planproof.cli.main import COMMANDS, planproof

NAMES = [name for section in COMMANDS.values() for name in section]


def modules_after(*args, cwd=None):
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    code = f"{listing}; from planproof.cli.main import main; main()"
    return set(
        subprocess.run(
            [sys.executable, "-c", code, *args], cwd=cwd, capture_output=True, text=True
        ).stderr.split()
    )


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_version_and_help_load_next_to_nothing(flag):
    loaded = modules_after(flag)
    assert "planproof.cli.main" in loaded
    assert not loaded & {"msgspec", "rich", "psutil", "markdown_it", "sqlite3", "importlib.metadata"}


def test_a_local_run_loads_no_extra(shop):
    shop.plan("## Task T1: Touch\n- Run: `touch a.txt`\n", config='test = "true"\nchecks = []\nsetup = []\n')
    loaded = modules_after("run", "plan.md", "--yes", "--review", "none", cwd=shop.repo)
    assert shop.landed() == ["Touch"]
    assert not loaded & {"temporalio", "mcp", "acp", "starlette", "apprise", "rich", "jinja2"}


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help_with_an_example(name):
    assert "Example" in planproof.get_command(None, name).help


def test_a_mistyped_command_gets_a_suggestion(shop):
    assert "planproof status" in shop.cli("stauts").err


def test_the_shell_completes_commands_and_flags(shop):
    for words, wanted in (("planproof appr", "approve"), ("planproof run --rev", "--review")):
        asking = {
            "_PLANPROOF_COMPLETE": "bash_complete",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        offered = subprocess.run([PLANPROOF], env=shop.env | asking, capture_output=True, text=True).stdout
        assert f"plain,{wanted}" in offered.split()


def test_the_demo_catches_a_false_claim_a_thin_test_and_a_misreading_and_lands_three_commits(
    tmp_path, sealed
):
    (tmp_path / "home").mkdir()
    no_identity = sealed | {"HOME": str(tmp_path / "home")}
    demo = Ran(
        subprocess.run(
            [PLANPROOF, "demo", tmp_path / "demo"], env=no_identity, capture_output=True, text=True
        )
    )
    assert demo.code == 0, demo
    assert "scripted" in demo.out, demo
    assert "test_rounds_to_the_nearest_cent" in demo.out, demo
    assert "the tests miss" in demo.out and "the tests notice" in demo.out, demo
    assert "test_the_limit_holds_on_a_birthday fails" in demo.text and "3 of 3 criteria proven" in demo.out, (
        demo
    )
    count = ["git", "-C", tmp_path / "demo", "rev-list", "--count", "main..planproof/plan"]
    assert subprocess.check_output(count, text=True) == "3\n"
