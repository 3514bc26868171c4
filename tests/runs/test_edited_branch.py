"""The final gate, on a branch that a person has edited."""

import pytest
from support.shop import CART, CONFIG, TEST_CART, UNATTENDED, note, task

pytestmark = pytest.mark.slow
OLD_FAILURE = {"tests/test_old.py": "def test_old():\n    assert 0\n"}
TEST_PAIR = "from shop.cart import count\n\n\ndef test_pair():\n    assert count('ab') == 2\n"


def final_suite(ran):
    return next(gate for gate in ran.json["final_gates"] if gate["name"] == "suite")


def test_what_a_rebase_broke_is_not_excused_when_the_run_is_forgotten(shop):
    shop.commit(OLD_FAILURE)
    shop.plan(task("T1"), config=f'{CONFIG}sandbox = "off"\n')
    shop.script({"T1:implement": [{"write": {"tests/test_pair.py": TEST_PAIR}}]})
    first = shop.cli("run", "plan.md", "--agent-cmd", shop.agent, *UNATTENDED)
    assert first.code == 0 and "also run in your checkout" in " ".join(first.text.split()), first
    shop.commit({"shop/cart.py": CART.replace("len(items)", "len(items) * isinstance(items, list)")})
    shop.git("rebase", "-q", "main", "planproof/plan")
    shop.git("checkout", "-q", "main")
    assert shop.cli("clean", "--all").code == 0
    ran = shop.run(*UNATTENDED)
    assert (ran.code, final_suite(ran)["detail"]) == (1, "1 new failure: tests/test_pair.py::test_pair"), ran


def test_a_test_that_was_amended_away_is_missed(shop):
    shop.plan(task("T1"))
    shop.script({"T1:implement": [note("a")]})
    assert shop.run(*UNATTENDED).code == 0
    shop.git("checkout", "-q", "planproof/plan")
    shop.write({"tests/test_cart.py": TEST_CART.replace("test_none", "check_none")})
    shop.git("commit", "-qa", "--amend", "--no-edit")
    shop.git("checkout", "-q", "main")
    suite = final_suite(shop.run(*UNATTENDED))
    assert suite["result"] == "unchecked" and "tests/test_cart.py::test_none" in suite["detail"]
