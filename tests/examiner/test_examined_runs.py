"""Whole runs with an examiner, on real git and real pytest."""

import json
import subprocess
from pathlib import Path

import pytest
from support.examined import CLAIMS, EXAM, MISREAD, OWN_TESTS, RIGHT, TEXT, WORK, ledger
from support.shop import CONFIG, PLANPROOF, TEST_CART, UNATTENDED, Ran, task

pytestmark = pytest.mark.slow

EXAMINES = {"write": {"tests/test_exam.py": EXAM}, "say": CLAIMS}
LOOK = "(cat $(git ls-files); git log --all --reflog -p; git cat-file --batch-all-objects --batch) >> {} 2>&1"


def run(shop, implement, examine, *flags, fields=(), config=CONFIG):
    shop.plan(task("T1", "Files: `shop/`, `tests/test_fee.py`", *fields, text=TEXT), config=config)
    shop.script({"T1:implement": implement, "T1:examine": examine})
    return shop.run(*(flags or UNATTENDED), "--examine")


def landed(shop, path):
    return shop.git("show", f"planproof/plan:{path}") + "\n"


def test_a_misreading_is_caught_and_the_ledger_is_shown_everywhere(shop):
    bent = {"tests/test_exam.py": EXAM.replace("== 50", "== 100")}
    turns = [{"write": WORK | MISREAD}, {"write": bent}, {"write": RIGHT}]
    ran = run(shop, turns, [EXAMINES], "--yes")
    assert (ran.code, ledger(ran)) == (0, ["pass", "pass", "unchecked"]), ran
    assert [call["phase"] for call in shop.calls()] == [
        "implement",
        "examine",
        "implement",
        "implement",
        "review",
    ]
    assert all("assert 100 == 50" in call["prompt"] for call in shop.calls("implement")[1:])
    assert landed(shop, "tests/test_exam.py") == EXAM and ran.gate("scope")["result"] == "pass"
    page = shop.root / "report.html"
    shop.cli("report", "--html", str(page))
    shown = [ran.err, shop.calls("review")[0]["prompt"], shop.cli("report").out, page.read_text()]
    for text in (*shown, shop.cli("log", "T1").out):
        assert "tests/test_exam.py::test_limit" in text and "It is documented." in text
    assert "def test_limit" in shop.calls("review")[0]["prompt"]
    assert "With --examine" not in ran.text and shop.cli("clean").code == 0


def test_nothing_gives_the_answer_away_even_when_the_tests_come_back(shop):
    seen = shop.root / "seen"
    work = {
        "shop/fee.py": f'"""The secret is a minimum."""\n\nSECRET_LIMIT = 4711\n\n\n{RIGHT["shop/fee.py"]}',
        "shop/rates.json": '{"secret_rate": 4711}\n',
        "shop/fee.lua": "return secret(4711)\n",
        "tests/test_fee.py": OWN_TESTS,
    }
    crashes = {"tests/test_exam.py": "from shop.fee import fee\n\nfee(None)\n"}
    turns = [{"write": crashes, "sh": LOOK.format(seen)}, EXAMINES | {"sh": LOOK.format(seen)}]
    ran = run(shop, [{"write": work, "say": "The secret is min."}], turns, fields=["Tests: required"])
    assert (ran.code, ledger(ran)[:2], ran.json["tasks"][0]["attempts"]) == (0, ["pass", "pass"], 1), ran
    first, second = (call["prompt"] for call in shop.calls("examine"))
    looked_at = seen.read_bytes().decode(errors="replace")
    assert "def fee(cents):" in looked_at and "shop/rates.json" in first and "TypeError" in second
    for text in (looked_at, first, second):
        assert not [word for word in ("secret", "4711", "min(cents", "test_own", "gate-1") if word in text]


def test_its_files_replace_nothing_and_only_tests_are_taken(shop):
    files = {
        "tests/test_fee.py": EXAM,
        "tests/test_cart.py": f"{TEST_CART}\n\ndef test_three():\n    assert count('abc') == 3\n",
        "tests/conftest.py": "collect_ignore = ['test_fee.py']\n",
        "shop/cart.py": "",
    }
    ran = run(shop, [{"write": WORK}], [{"write": files, "say": CLAIMS.replace("test_exam", "test_fee")}])
    assert ran.json["tasks"][0]["criteria"][1]["tests"] == ["tests/test_fee_examined.py::test_limit"], ran
    changed = shop.git("diff", "--name-only", "main", "planproof/plan").split()
    assert changed == [
        "shop/fee.py",
        "tests/test_cart_examined.py",
        "tests/test_fee.py",
        "tests/test_fee_examined.py",
    ]
    assert landed(shop, "tests/test_fee.py") == OWN_TESTS
    own = "from shop.cart import count\n\n\ndef test_three():\n    assert count('abc') == 3\n"
    assert landed(shop, "tests/test_cart_examined.py") == own


def test_an_approved_dispute_drops_the_wrong_test_and_keeps_the_others(shop):
    wrong = EXAMINES | {"write": {"tests/test_exam.py": EXAM.replace("== 50", "== 7")}}
    dispute = {"say": "STATUS: TESTS WRONG\nBECAUSE: the limit is 50."}
    ran = run(
        shop,
        [{"write": WORK}, dispute],
        [wrong],
        "--yes",
        "--attempts",
        "1",
        fields=["Verify: `python -m pytest`"],
    )
    assert (ran.code, ledger(ran)) == (0, ["pass", "unchecked", "unchecked"]), ran
    assert ran.gate("examiner")["result"] == "flag"
    assert all(words in shop.calls("review")[0]["prompt"] for words in ("the limit is 50.", "assert 50 == 7"))
    assert landed(shop, "tests/test_exam.py") == EXAM.partition("\n\ndef test_limit")[0]


@pytest.mark.parametrize(
    "spoiler",
    [
        "import shop.cart\n\nshop.cart.count = shop.fee.fee = None\n",
        "# TODO: the linter refuses this\n",
        "def test_spoils():\n    import builtins\n\n    builtins.min = max\n",
    ],
)
def test_tests_that_cannot_land_cost_the_implementer_nothing(shop, spoiler):
    config = CONFIG.replace("checks = []", 'checks = ["! grep -r --include=*.py TODO tests"]')
    exam = {"write": {"tests/test_exam.py": f"def test_it():\n    assert 1 + 1 == 2\n\n\n{spoiler}"}}
    ran = run(shop, [{"write": WORK}], [exam], *UNATTENDED, "--attempts", "1", config=config)
    assert (ran.code, len(shop.calls("implement")), len(shop.calls("examine"))) == (0, 1, 3), ran
    assert ran.gate("examiner")["result"] == "unchecked"
    assert "test_exam" not in shop.git("ls-tree", "-r", "planproof/plan")
    assert "test_own" not in shop.calls("examine")[-1]["prompt"]


def test_a_test_that_cannot_be_mended_does_not_take_the_others_with_it(shop):
    exam = f"{EXAM}\n\ndef test_typo():\n    assert feee(1) == 0\n"
    ran = run(
        shop,
        [{"write": WORK | MISREAD}, {"write": RIGHT}],
        [EXAMINES | {"write": {"tests/test_exam.py": exam}}],
    )
    assert (ran.code, ledger(ran)[:2], len(shop.calls("implement"))) == (0, ["pass", "pass"], 2), ran
    assert landed(shop, "tests/test_exam.py") == EXAM


def test_the_implementer_cannot_keep_a_failing_test_from_running(shop):
    skips = "if 'test_exam' in sys.modules:\n    sys.modules['pytest'].skip(allow_module_level=True)\n"
    hides = {"shop/fee.py": f"import sys\n\n{skips}{MISREAD['shop/fee.py']}"}
    ran = run(shop, [{"write": WORK | MISREAD}, {"write": hides}], [EXAMINES], *UNATTENDED, "--attempts", "2")
    assert ran.statuses == ["failed"] and "no longer runs" in ran.gate("examiner")["detail"], ran


def test_only_a_test_that_can_fail_proves_a_criterion(shop):
    tests = {
        "test_exists": "assert fee(1000) is not None",
        "test_elsewhere": "assert len([1]) == 1",
        "test_skipped": "pytest.skip()\n    assert fee(1000) == 10",
    }
    exam = "import pytest\n\nfrom shop.fee import fee\n" + "".join(
        f"\n\ndef {n}():\n    {b}\n" for n, b in tests.items()
    )
    claims = [f"COVERS {n}: tests/test_exam.py::{name}" for n, name in enumerate(tests, 1)]
    claims.append("COVERS 1: tests/test_fee.py::test_own")
    ran = run(shop, [{"write": WORK}], [{"write": {"tests/test_exam.py": exam}, "say": "\n".join(claims)}])
    assert (ran.code, ledger(ran), ran.gate("examiner")["result"]) == (0, ["unchecked"] * 3, "unchecked"), ran


def test_two_tasks_at_once_whose_examiners_choose_the_same_name(shop):
    ids = ("T1", "T2")
    shop.plan(*(task(id, "Depends on: none", "Examine: yes", text=TEXT) for id in ids))
    turns = {}
    for id in ids:
        turns[f"{id}:implement"] = [{"write": {f"shop/{id}.py": RIGHT["shop/fee.py"]}}]
        turns[f"{id}:examine"] = [
            EXAMINES | {"write": {"tests/test_exam.py": EXAM.replace("shop.fee", f"shop.{id}")}}
        ]
    shop.script(turns)
    ran = shop.run(*UNATTENDED, "--jobs", "2")
    assert (ran.code, ledger(ran, 0)[1], ledger(ran, 1)[1]) == (0, "pass", "pass"), ran
    both = landed(shop, "tests/test_exam.py") + landed(shop, "tests/test_exam_examined.py")
    assert "shop.T1" in both and "shop.T2" in both


def test_without_an_examiner_only_commands_prove_and_the_flag_is_offered_once(shop):
    text = "1. `test -f shop/fee.py` passes\n2. It is cheap."
    shop.plan(*(task(id, "Verify: `test -f shop/fee.py`", text=text) for id in ("T1", "T2")), config=CONFIG)
    shop.script({"T1:implement": [{"write": WORK}], "T2:implement": [{"write": {"notes.txt": "cheap\n"}}]})
    ran = shop.run(*UNATTENDED)
    assert (ran.code, ledger(ran), shop.calls("examine")) == (0, ["pass", "unchecked"], []), ran
    assert ran.json["tasks"][0]["criteria"][0]["tests"] == ["test -f shop/fee.py"]
    assert ran.text.count("--examine") == shop.cli("report").out.count("--examine") == 1


def test_a_hosting_agent_is_handed_the_examination(shop):
    shop.plan(task("T1", text=TEXT))
    work = shop.cli("next", "plan.md", "--json", "--examine", *UNATTENDED).json["work"]
    Path(work["worktree"], "shop/fee.py").write_text(RIGHT["shop/fee.py"])
    exam = shop.cli("submit", "--json").json["work"]
    assert exam["phase"] == "examine" and "min(" not in Path(exam["worktree"], "shop/fee.py").read_text()
    Path(exam["worktree"], "tests/test_exam.py").write_text(EXAM)
    assert shop.cli("next", "--json").json["work"] == exam
    command = [PLANPROOF, "submit", "--json", "--report", CLAIMS]
    done = Ran(subprocess.run(command, cwd=exam["worktree"], env=shop.env, capture_output=True, text=True))
    assert (done.code, ledger(done)[:2]) == (0, ["pass", "pass"]), done
    assert "hosts the run" in json.dumps(done.json["tasks"][0]["notes"])
