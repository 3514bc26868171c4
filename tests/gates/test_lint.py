"""What the project's checks say of tests before they are frozen."""

import pytest
from support.judging import Judge
from support.shop import CONFIG, TAX, TEST_TAX, UNATTENDED, task

LONG_LINE = TEST_TAX + f"    assert taxed(0, 20) == 0, {'nothing is due on nothing, ' * 4!r}\n"
MAKEFILE = "lint:\n\truff check --select E,F,I .\n\ntypes:\n\tmypy .\n"
# Until `tax` exists, Ruff takes it for a third party's, and wants it beside pytest.
NEW_PACKAGE = (
    "import pytest\n\nfrom tax import taxed\n\n\n"
    "def test_taxed():\n    assert taxed(250, 20) == pytest.approx(300)\n"
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("check", "test", "complaint"),
    [
        ("make lint", LONG_LINE, "E501"),
        ("ruff format --check tests/test_tax.py", TEST_TAX.replace("250, 20", "250,20"), "test_tax.py"),
        ("make lint", NEW_PACKAGE, None),
        ("make types", TEST_TAX, None),
    ],
)
def test_only_complaints_that_an_implementation_would_not_mend_are_flagged(shop, check, test, complaint):
    shop.commit({"Makefile": MAKEFILE, "shop/old.py": "import os\n"})
    judged = Judge(shop, checks=[check])({"tests/test_tax.py": test}, stage="red", tests="first")
    assert judged.objections == ({"lint": "flag"} if complaint else {}), judged
    if complaint:
        (finding,) = judged["lint"].findings
        assert complaint in finding.text


@pytest.mark.slow
def test_a_long_line_in_a_red_test_costs_no_attempt(shop):
    config = CONFIG.replace("checks = []", 'checks = ["ruff check --select E501 ."]')
    shop.plan(task("T1", "Tests: first"), config=config)
    tests = [{"write": {"tests/test_tax.py": text}} for text in (LONG_LINE, TEST_TAX)]
    shop.script({"T1:tests": tests, "T1:implement": [{"write": {"shop/tax.py": TAX}}]})
    ran = shop.run(*UNATTENDED, "--attempts", "1")
    assert (ran.code, ran.json["tasks"][0]["attempts"], ran.gate("checks")["result"]) == (0, 1, "pass"), ran
    assert "Line too long" in shop.calls("tests")[1]["prompt"]
