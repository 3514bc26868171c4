import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.programs import TOOLS
from support.shop import GOOD, NO_SUITE, TEST_CART, UNATTENDED, WRONG, Ran, task

from planproof.model.judgement import Finding, GateResult
from planproof.views import ci


def results(ran):
    return {gate["name"]: gate["result"] for gate in ran.json["gates"]}


def test_a_branch_is_judged_from_where_it_left_its_base(shop):
    shop.git("switch", "-qc", "work")
    shop.commit(GOOD)
    shop.git("switch", "-q", "main")
    shop.commit({"tests/test_more.py": TEST_CART})
    ran = shop.cli("verify", "main..work", "--json")
    assert (ran.code, ran.json["red_to_green"]) == (0, ["tests/test_tax.py::test_taxed"]), ran
    assert not (shop.repo / ".git/planproof").exists()


def test_uncommitted_work_is_judged_and_left_as_it_is(shop):
    shop.write(WRONG)
    (shop.root / "config").write_text("[user]\nuseConfigOnly = true\n")
    shop.env["GIT_CONFIG_GLOBAL"] = str(shop.root / "config")
    ran = shop.cli("verify")
    assert ran.code == 1, ran
    assert "assert 250 == 300" in ran.out, ran
    assert shop.git("status", "--porcelain").splitlines() == ["?? shop/tax.py", "?? tests/test_tax.py"]


def test_an_edit_to_the_settings_is_a_flag(shop):
    shop.commit({"planproof.toml": NO_SUITE})
    ran = shop.cli("verify", "HEAD~1...HEAD", "--json")
    assert (ran.code, results(ran)["rules"]) == (3, "flag"), ran


def test_nothing_to_judge_is_no_failure_and_no_pass(shop):
    ran = shop.cli("verify", "HEAD..HEAD", "--json")
    assert (ran.code, results(ran)) == (0, {"change": "unchecked"})


def test_an_unknown_revision_is_refused(shop):
    ran = shop.cli("verify", "mian..HEAD")
    assert ran.code == 2
    assert "'mian'" in ran.err


def test_a_setup_that_was_broken_before_is_not_blamed_on_the_change(shop):
    shop.commit({"planproof.toml": 'test = "true"\nsetup = ["test ! -e requirements.txt"]\n'})
    shop.commit({"requirements.txt": ""})
    shop.commit(GOOD)
    assert [shop.cli("verify", f"{head}^..{head}").code for head in ("HEAD^", "HEAD")] == [1, 2]


def test_a_sibling_folder_is_there_with_no_run_before(shop):
    shop.write({"../common/rates.txt": ""})
    shop.commit({"planproof.toml": NO_SUITE.replace("[]", '["test -f ../common/rates.txt"]', 1)})
    shop.write({"notes.txt": "done\n"})
    assert results(shop.cli("verify", "--json"))["checks"] == "pass"


def test_staged_work_is_judged_without_the_rest(shop):
    shop.commit({"planproof.toml": NO_SUITE.replace('"true"', '"test ! -e broken"')})
    shop.write({"notes.txt": "", "broken": ""})
    shop.git("add", "notes.txt")
    assert results(shop.cli("verify", "--staged", "--json"))["suite"] == "pass"


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_github_actions_gets_annotations_and_a_summary_and_no_command_from_the_change(shop, flags):
    shop.commit({"planproof.toml": NO_SUITE.replace('"true"', '"! cat broken"')})
    shop.write(
        {
            "broken": "::add-mask::a\n##[set-output name=a]b\n",
            "::a,b%0A.py": 'KEY = "AKIA' + 'Q7RT4MZX2KD5WB6N"\n',
        }
    )
    summary, log = shop.root / "summary.md", shop.root / "log.sarif"
    summary.write_text("An earlier tool's text")
    shop.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}

    ran = shop.cli("verify", "--sarif", str(log), *flags)

    commands = [line for line in ran.text.splitlines() if line.lstrip().startswith("::")]
    assert all(re.match("::(error|warning|notice) title=Planproof ", line) for line in commands), ran
    assert any("secrets,file=%3A%3Aa%2Cb%250A.py,line=1::" in line for line in commands), ran
    assert ran.code == 1 and "set-output" in ran.out and "##[" not in ran.text, ran
    assert not flags or any("##[set-output" in gate["output"] for gate in ran.json["gates"])
    assert summary.read_text().startswith("An earlier tool's text\n### Planproof\n\n**2 gates failed.**")
    found = {each["ruleId"]: each for each in json.loads(log.read_text())["runs"][0]["results"]}
    place = found["secrets"]["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]) == ("%3A%3Aa%2Cb%250A.py", {"startLine": 1})
    assert found["suite"]["level"] == "error" and found["suite"]["locations"]


def test_a_finding_stays_within_its_annotation():
    gate = GateResult("suite", "flag", findings=(Finding("50%\n::error::x ##[error]", "a\n::error::b", 3),))
    assert list(ci.annotations([gate, GateResult("scope", "pass")])) == [
        "::warning title=Planproof suite,file=a%0A%3A%3Aerror%3A%3Ab,line=3::50%25 ::error::x ##[error]"
    ]


@pytest.mark.programs
def test_the_hook_for_pre_commit_stops_a_wrong_commit_and_stays_out_of_a_run(shop):
    source, root = shop.root / "planproof", Path(__file__).parents[2]
    shutil.copytree(root / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / name, source)
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Release"], ["tag", "v1"]):
        shop.git("-C", str(source), *command)
    hooks = {"repos": [{"repo": str(source), "rev": "v1", "hooks": [{"id": "planproof-verify"}]}]}
    config = NO_SUITE.replace('"true"', '"python -m pytest -q"')  # the user's Python, not the hook's
    shop.commit({".pre-commit-config.yaml": json.dumps(hooks), "planproof.toml": config})
    shop.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(TOOLS / "pre-commit/wheels"), "PIP_COMPILE": "0"}
    shop.env["VIRTUALENV_NO_PERIODIC_UPDATE"] = "1"

    def ran(*command):
        return Ran(subprocess.run(command, cwd=shop.repo, env=shop.env, capture_output=True, text=True))

    assert ran(TOOLS / "pre-commit/bin/pre-commit", "install").code == 0
    shop.write(GOOD)
    shop.git("add", "-A")
    shop.write(WRONG)
    refused = ran("git", "commit", "-am", "Add tax")
    assert refused.code == 1 and "assert 250 == 300" in refused.text, refused
    taken = ran("git", "commit", "-m", "Add tax")
    assert taken.code == 0 and re.search(r"Planproof\.+Passed", taken.text), taken

    shop.write({"plan.md": task("T1", "Changes tests: `tests/test_cart.py`"), "planproof.toml": NO_SUITE})
    shop.script(
        {"T1:implement": [{"write": {"tests/test_cart.py": TEST_CART.partition("def test_none")[0]}}]}
    )
    assert shop.run(*UNATTENDED).code == 0
