"""A task that is easy to misread, two ways to carry it out, and an examiner's tests of it."""

TEXT = (
    "Add `fee(cents)` in `shop/fee.py`.\n\n1. It is one percent.\n2. It is at most 50.\n3. It is documented."
)
RIGHT = {"shop/fee.py": "def fee(cents):\n    return min(cents // 100, 50)\n"}
MISREAD = {"shop/fee.py": "def fee(cents):\n    return cents // 100\n"}
OWN_TESTS = "from shop.fee import fee\n\n\ndef test_own():\n    assert fee(300) == 3\n"
WORK = RIGHT | {"tests/test_fee.py": OWN_TESTS}
EXAM = (
    "from shop.fee import fee\n\n\n"
    "def test_percent():\n    assert fee(1000) == 10\n\n\n"
    "def test_limit():\n    assert fee(10000) == 50\n"
)
CLAIMS = "COVERS 1: tests/test_exam.py::test_percent\n- **COVERS 2:** `tests/test_exam.py::test_limit`"


def ledger(ran, task=0):
    return [criterion["result"] for criterion in ran.json["tasks"][task]["criteria"]]
