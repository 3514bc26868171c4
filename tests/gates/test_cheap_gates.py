import shlex
import sys
from dataclasses import replace

import pytest
from support.judging import Judge
from support.shop import CART, PYTEST, TEST_CART

from planproof.changes.diff import ChangedFile
from planproof.gates import change, rules, scope
from planproof.gates.inputs import Subject
from planproof.languages.table import is_test_path
from planproof.model.plan import Check, Plan, Remark, Task
from planproof.model.policy import Policy
from planproof.model.rules import Rules
from planproof.model.steps import Seal
from planproof.steps.commit.seal import seal

PLAN = Plan(
    "docs/plan.md", "native", "plan", "", (), documents=("docs/design.md",), status_files=("log.txt",)
)
CONFLICT = "\n".join(["<" * 7 + " ours", "a = 1", "=" * 7, "a = 2", ">" * 7 + " theirs", ""])
NOTES = {"notes.md": "Notes.\n"}


def subject(*changed, policy=None, **task):
    files = [ChangedFile(each, None, b"new\n") if isinstance(each, str) else each for each in changed]
    return Subject(Task("T1", "Build", **task), tuple(files), PLAN, Policy(**policy or {}))


def result_of(gate, subject):
    results = gate.judge(subject, None).gates
    return results[0] if results else None


def test_added_lines_are_those_that_the_old_file_lacks():
    assert ChangedFile("a", b"1\r\n2\r\n3\r\n", b"0\n1\n3\n3\n").added_lines in ({1, 3}, {1, 4})
    long = b"".join(b"%d\n" % n for n in range(5000))
    assert ChangedFile("a", b"x\n" + long + b"y\n", b"z\n" + long).added_lines == {1}
    assert ChangedFile("a", None, b"\0\n").added_lines == set()


def test_test_files_are_known_by_their_paths():
    tests = (
        "tests/data.json",
        "a/test_b.py",
        "conftest.py",
        "src/a.spec.tsx",
        "a_test.go",
        "a/__mocks__/b.js",
    )
    assert all(map(is_test_path, tests))
    assert not any(map(is_test_path, ("src/contest.py", "latest/a.py", "lib/testing/a.py", "specs/plan.md")))


@pytest.mark.parametrize(("kind", "result"), [("change", "fail"), ("check", "pass"), ("acceptance", "pass")])
def test_only_some_kinds_of_task_may_change_nothing(kind, result):
    assert result_of(change, subject(kind=kind)).result == result


@pytest.mark.parametrize(
    ("path", "text", "result"),
    [
        ("a.py", CONFLICT, "fail"),
        ("a.md", f"```\n{CONFLICT}```\n", "pass"),
        ("a.rst", "Title\n=======\n", "pass"),
    ],
)
def test_conflict_markers_fail(path, text, result):
    assert result_of(change, subject(ChangedFile(path, None, text.encode()))).result == result


@pytest.mark.parametrize(
    ("changed", "options", "result"),
    [
        (["a/b/c.py", "app/[id].tsx"], {"files": ("a", "app/[id].tsx")}, "pass"),
        (["src/a/b.py", "app/[id]/x.ts"], {"files": ("src/**/*.py", "app/[id]/*.ts")}, "pass"),
        (["a/setup.txt"], {"files": ("setup.txt",)}, "fail"),
        (["ab.py"], {"files": ("a",)}, "fail"),
        (["a.py"], {"files": ()}, "fail"),
        (["a.py"], {}, "unchecked"),
        (["b.py"], {"files": ("a.py",), "files_complete": False}, "flag"),
        (["pyproject.toml", "uv.lock"], {"files": ("a.py",)}, "flag"),
        (["requirements/dev.txt"], {"files": ("a.py",)}, "flag"),
        (["shop/Shop.csproj"], {"files": ("a.py",)}, "flag"),
        (["mix.exs", "mix.lock"], {"files": ("a.py",)}, "flag"),
        ([".npmrc"], {"files": ("a.py",)}, "fail"),
        (["pyproject.toml"], {"files": ("a.py",), "policy": {"strict_scope": True}}, "fail"),
        (["web/package.json", "pnpm-lock.yaml"], {"files": ("web/package.json",)}, "pass"),
        (["docs/lessons.md"], {"files": (), "policy": {"lessons": "docs/lessons.md"}}, "pass"),
        (["tests/test_a.py"], {"files": ("a.py",)}, "fail"),
        (["tests/test_a.py"], {"files": ("a.py",), "policy": {"new_tests_in_scope": True}}, "pass"),
        (["tests/test_a.py"], {"files": ("a.py",), "tests": "required"}, "pass"),
        (["tests/test_b.py"], {"files": ("a.py", "tests/test_a.py"), "tests": "required"}, "fail"),
        (["tests/test_a.py"], {"files": (), "changes_tests": ("tests/test_a.py::test_x",)}, "pass"),
    ],
)
def test_scope(changed, options, result):
    assert result_of(scope, subject(*changed, **options)).result == result


def test_leave_to_add_tests_is_none_to_edit_other_test_files():
    edited = ChangedFile("tests/test_cart.py", TEST_CART.encode(), TEST_CART.replace("2", "3").encode())
    assert result_of(scope, subject(edited, files=(), policy={"new_tests_in_scope": True})).result == "fail"


def test_a_promised_file_that_is_untouched_is_reported():
    gate = result_of(scope, subject("a.py", files=("a.py", "b.py"), hints=("c.py",)))
    assert (gate.result, [finding.file for finding in gate.findings]) == ("pass", ["b.py", "c.py"])


@pytest.mark.parametrize("path", ["planproof.toml", "docs/plan.md", "docs/design.md", "log.txt"])
def test_the_rules_may_be_edited_only_by_name(path):
    assert result_of(rules, subject(path, files=("docs/", "*"))).result == "fail"
    assert result_of(rules, subject(path, files=(path,))) is None


def test_a_task_may_ask_for_an_edit_to_a_document_but_not_to_the_plan():
    assert result_of(rules, subject("docs/design.md", hints=("design.md",))) is None
    assert result_of(rules, subject("docs/plan.md", hints=("plan.md",))).result == "fail"


def test_of_pyproject_only_our_table_is_a_rule():
    old = b'[tool.planproof]\ntest = "pytest"\n'
    assert result_of(rules, subject(ChangedFile("pyproject.toml", old, old + b"[tool.ruff]\n"))) is None
    assert (
        result_of(rules, subject(ChangedFile("pyproject.toml", old, b'tool.planproof.test = "true"'))).result
        == "fail"
    )


def test_commands_give_what_the_plan_expects(shop):
    expected = {
        Check("test -f notes.md"): "pass",
        Check("test -f other.md"): "fail",
        Check("test -f other.md", "failure"): "pass",
        Check("no-such-program", "failure"): "fail",
        Check("kill -KILL $$", "failure"): "fail",
        Check("grep TODO notes.md", "nothing"): "pass",
        Check("grep Notes notes.md", "nothing"): "fail",
        Check("grep TODO other.md", "nothing"): "fail",
        Check("cat notes.md", output="Notes."): "pass",
        Check("cat notes.md", output="Other"): "fail",
        Check("echo 'TODO: verify; later'"): "unchecked",
        Check("false || true"): "unchecked",
        Check("false 2>&1 | tail -5"): "unchecked",
        Check("test -f notes.md && ls | wc -l"): "pass",
        Check("cat notes.md | tail -1 | grep -q Notes"): "pass",
        Check("false; echo done"): "unchecked",
        Check("test -f notes.md && echo yes || echo no"): "unchecked",
        Check("test -f notes.md && echo yes || echo no", output="yes"): "pass",
        Check("echo one && test -f notes.md"): "pass",
        Check("test -f notes.md || exit 1; echo fine"): "pass",
    }
    judged = Judge(shop, test=None)(NOTES, verify=tuple(expected), criteria=(Remark("It reads well"),))
    results = [gate.result for gate in judged.proof.gates if gate.name == "verify"]
    assert dict(zip(expected, results, strict=True)) == expected
    assert judged.results["criteria"] == "unchecked"
    assert "It reads well" in judged["criteria"].detail


@pytest.mark.slow
def test_a_command_whose_tests_are_all_skipped_proves_nothing(shop):
    shop.commit({"tests/test_db.py": "import pytest\n@pytest.mark.skip\ndef test_db():\n    assert 0\n"})
    checks = (Check("touch built"), Check(f"{PYTEST} -k db"), Check(f"{PYTEST} -k two"), Check("ls built"))
    judged = Judge(shop, test=None)(NOTES, verify=checks)
    results = [gate.result for gate in judged.proof.gates if gate.name == "verify"]
    assert results == ["pass", "unchecked", "pass", "pass"]
    as_the_suite = Judge(shop, test=checks[1].command)({"more.md": "More."}, verify=checks[1:2])
    assert as_the_suite.results["verify"] == "unchecked"


def test_a_huge_log_is_trimmed_and_masked(shop):
    key = "AKIA" + "Q3ZJ7K2M5XW4T6LN"
    noisy = Check(f"yes noise | head -c 4000000; echo; echo {key[:4]}''{key[4:]} last words; false")
    output = Judge(shop, test=None)(NOTES, verify=(noisy,))["verify"].output
    assert len(output) < 7000
    assert output.endswith("last words")
    assert key not in output


def test_a_check_that_failed_at_the_base_blocks_only_new_errors(shop):
    judge = Judge(shop, test=None, checks=["! grep -rn TODO shop --include=*.py"])
    assert judge({"shop/a.py": "A = 1  # TODO\n"}).results["checks"] == "fail"
    assert judge({"shop/a.py": "\nA = 1  # TODO\n"}).results["checks"] == "unchecked"
    gate = judge({"shop/a.py": "\nA = 1  # TODO\nB = 2  # TODO too\n"})["checks"]
    assert (gate.result, [each.text for each in gate.findings]) == ("fail", ["shop/a.py:3:B = 2 # TODO too"])


def test_the_output_of_failing_tests_that_run_as_a_check_blames_nobody(shop):
    shop.commit({"Makefile": "test:\n\t@ls shop/*.py | sed 's/$$/:1: logs a line/'; false\n"})
    judged = Judge(shop, test=None, checks=["make test"])({"shop/a.py": "A = 1\n"})
    assert judged.results["checks"] == "unchecked"


@pytest.mark.parametrize(
    ("change", "result"),
    [
        ({"requirements.txt": "ruff\n"}, "flag"),
        ({"requirements.txt": "flake8\nruff\n", "broken": ""}, "fail"),
    ],
)
def test_a_check_whose_tool_is_dropped_is_flagged_and_one_that_goes_missing_fails(shop, change, result):
    install = "test -e broken || for tool in $(cat requirements.txt); do echo > tools/$tool; done"
    setup = ["rm -rf tools; mkdir tools", install, "chmod -R +x tools"]
    shop.commit({"requirements.txt": "flake8\n", ".gitignore": "/tools/\n"})
    judged = Judge(shop, test=None, checks=["tools/flake8"], setup=setup)(change)
    assert judged.objections == {"checks": result}


def test_a_check_that_passes_by_being_loosened_is_flagged(shop):
    judge = Judge(shop, test=None, checks=["ruff check --no-cache shop"])
    lenient = '[project]\nname = "shop"\n\n[tool.ruff.lint]\nignore = ["F401"]\n'
    judged = judge({"shop/cart.py": f"import os\n\n\n{CART}", "pyproject.toml": lenient})
    assert judged.objections == {"checks": "flag"}, judged
    assert "F401" in judged["checks"].output, judged


@pytest.mark.parametrize(("text", "result"), [("n: int = 1\n", "pass"), ("n: int = ''\n", "fail")])
def test_the_type_checker_is_made_to_cover_the_files(shop, text, result):
    # Stands in for mypy, which takes many seconds to start cold.
    checker = shop.root / "mypy"
    checker.write_text(
        "import pathlib, re, sys\n"
        "wrong = [f'{name}:{n}: str is not int' for name in sys.argv[1:]\n"
        "    for n, line in enumerate(open(name), 1) if re.search('int = [\\'\"]', line)]\n"
        "sys.exit('\\n'.join(wrong) or 0)\n"
    )
    judge = Judge(shop, test=None, checks=[shlex.join([sys.executable, "-S", str(checker), "shop/cart.py"])])
    assert judge({"tests/typed.py": text}, types_cover=("tests/typed.py",)).results["types"] == result


@pytest.mark.parametrize(
    ("place", "result"),
    [
        ("a.py:4", "pass"),
        ("./a.py:4:1", "pass"),
        ("data.py:4", "unchecked"),
        ("b/a.py:4", "unchecked"),
        ("a.py:42", "unchecked"),
    ],
)
def test_only_a_complaint_at_the_planted_line_shows_that_a_file_is_covered(shop, place, result):
    judge = Judge(
        shop, test=None, checks=[f"! {{ grep -q planted a.py && echo '{place}: str is not int'; }}"]
    )
    assert judge({"a.py": "n = 1\n"}, types_cover=("a.py",)).results["types"] == result


def test_with_no_type_checker_types_are_unchecked(shop):
    assert Judge(shop, test=None)(NOTES, types_cover=("tests/test_cart.py",)).results["types"] == "unchecked"


@pytest.mark.parametrize(
    ("name", "target", "result"),
    [
        ("shop/tax.py", "/opt/tax.py", "fail"),
        ("shop/logo", "../../logo", "flag"),
        ("shop/doc", "../README.md", "pass"),
    ],
)
def test_a_link_must_stay_inside_the_repository(shop, name, target, result):
    (shop.repo / name).symlink_to(target)
    assert Judge(shop, test="true")({}).results["change"] == result


def test_a_plan_that_the_agent_left_unparsable_fails_the_rules_gate(shop):
    shop.commit({"prd.json": '{"userStories": [{"id": "T1", "title": "Build", "passes": false}]}'})
    judge, task = Judge(shop), Task("T1", "Build")
    plan = Plan("prd.json", "ralph-prd", "plan", "", (task,))
    rules = Rules(plan, Policy(), judge.context.rules.config, "planproof/plan", marks_in_commit=True)
    judge.context = replace(judge.context, rules=rules)
    work = judge.change({"prd.json": '{"userStories": ['})
    sealed = seal(Seal("seal", "T1", 0, task, (task,), work, work.base), judge.context)
    assert judge.step(sealed.candidate.change).objections == {"rules": "fail"}
