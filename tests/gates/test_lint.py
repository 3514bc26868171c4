"""What the project's checks say of tests before they are frozen."""

import pytest
from support.judging import Judge
from support.shop import TEST_TAX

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
    assert judged.objections == ({"checks": "flag"} if complaint else {}), judged
    if complaint:
        (finding,) = judged["checks"].findings
        assert complaint in finding.text
