"""The manual's plans, configs, commands and links are real."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from support.shop import GOOD, NO_SUITE, note, task

import planproof
from planproof.cli.main import planproof as group
from planproof.gates.table import ROUNDS
from planproof.project.config import load_config
from planproof.project.settings import TOP

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TEXTS = {
    str(page.relative_to(ROOT)): page.read_text() for page in [*PAGES, ROOT / "src/planproof/skill/SKILL.md"]
}
CONTEXT = click.Context(group, **group.context_settings)  # click keeps the first help option that it makes


def blocks(language, text):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text)


def all_blocks(language):
    return [pytest.param(block, id=page) for page, text in TEXTS.items() for block in blocks(language, text)]


def flags_of(name):
    command = group.get_command(CONTEXT, name)
    assert command, f"there is no command {name}"
    return {
        flag for parameter in command.get_params(CONTEXT) for flag in parameter.opts if flag.startswith("-")
    }


@pytest.mark.parametrize("page", TEXTS)
def test_every_command_and_flag_that_a_page_names_exists(page):
    text = TEXTS[page]
    typed = re.findall(
        r"(?m)(?:^|`)planproof ([a-z]+)([^`#|>&\n]*)",
        "\n".join([*blocks("sh", text), *re.findall("`[^`\n]+`", text)]),
    )
    for name, rest in typed:
        assert set(re.findall(r"(?<=[ \[])--?[a-z][a-z-]*", re.sub(r"'.*?'|\".*?\"", "", rest))) <= flags_of(
            name
        ), rest


def test_the_reference_has_every_command_and_every_flag_of_run():
    named = set(re.findall(r"`([a-z-]+)", TEXTS["docs/cli.md"]))
    assert {*group.list_commands(CONTEXT), *(flag for flag in flags_of("run") if len(flag) > 2)} - {
        "--help"
    } <= named


def test_every_gate_has_a_section():
    modules = {sys.modules[gate.__module__] for stage in ROUNDS.values() for round in stage for gate in round}
    gates = {
        name
        for module in modules
        for constant, name in vars(module).items()
        if constant == "NAME" or constant.endswith("_GATE")
    }
    assert len(gates) >= len(modules)
    assert gates <= set(re.findall(r"(?m)^### (.*)", TEXTS["docs/gates.md"]))


def test_the_configuration_page_has_every_key():
    assert set(TOP) <= set(re.findall(r"`(\w+)`", TEXTS["docs/config.md"]))


def test_the_readme_links_to_every_page():
    pages = {page for page in TEXTS if page.startswith("docs/")}
    assert pages <= set(re.findall(r"\]\((.*?)\)", TEXTS["README.md"]))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in {
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            }


@pytest.mark.parametrize("block", all_blocks("markdown"))
def test_plans_are_read_without_a_warning(block, tmp_path):
    (tmp_path / "plan.md").write_text(block)
    plan = planproof.load_plan("plan.md", cwd=tmp_path)
    assert plan.tasks and not plan.warnings + plan.faults


@pytest.mark.parametrize("block", all_blocks("toml"))
def test_configs_load(block, shop):
    folders = {f"{name}/keep": "" for name in re.findall(r'dir = "(.*)"', block)}
    shop.write({"planproof.toml": block} | folders)
    assert load_config(shop.repo).check_timeout > 0


def test_show_prints_what_the_page_on_plans_quotes(shop):
    text = TEXTS["docs/plans.md"]
    shop.write({"plan.md": blocks("markdown", text)[0]})
    assert shop.cli("show", "plan.md").out.split() == blocks("text", text)[0].split()


def test_the_first_run_goes_as_described(shop):
    shop.commit({"planproof.toml": None})
    shop.write({"plan.md": task("T1")})
    shop.script({"T1:implement": [{"write": GOOD}]})
    for line in blocks("sh", TEXTS["docs/running.md"])[0].splitlines():
        words = shlex.split(line, comments=True)[1:]
        ran = shop.cli(*words, *(["--yes"] if words[0] == "run" else []))
        assert ran.code == 0, ran
        if words == ["init"]:
            shop.write({"planproof.toml": f"agent_cmd = '''{shop.agent} '''\n{shop.read('planproof.toml')}"})
    assert shop.landed() == ["Build T1"]


def test_the_python_example_runs(shop):
    shop.plan(task("T1"), config=f"{NO_SUITE}agent_cmd = '''{shop.agent} '''\n")
    shop.script({"T1:implement": [note("a")]})
    (example,) = blocks("python", TEXTS["docs/cli.md"])
    assert subprocess.check_output([sys.executable, "-c", example], cwd=shop.repo, text=True).startswith(
        "T1 done"
    )


def test_the_architecture_page_names_files_that_exist():
    named = re.findall(r"`(\w+/[\w/.]*)`", TEXTS["docs/architecture.md"])
    paths = [path for path in named if not path.startswith("refs/")]
    assert paths
    assert [p for p in paths if not (ROOT / p).exists() and not (ROOT / "src/planproof" / p).exists()] == []
