"""The base's tests follow the code to its new names."""

import pytest
from support.judging import Judge
from support.shop import CART, TEST_CART

from planproof.changes.diff import ChangedFile
from planproof.changes.renames import followed, renames

SIZE, TEST_SIZE = CART.replace("count", "size"), TEST_CART.replace("count", "size")
CART_CLASS = "class Cart:\n    def count(self):\n        return 0\n"


def carried(test, *sources):
    files = [
        ChangedFile(path, old and old.encode(), new and new.encode())
        for path, old, new in (("tests/test_cart.py", *test), *sources)
    ]
    return followed(files, renames(files))[0].old.decode()


@pytest.mark.slow
def test_a_rename_lands_and_hides_no_change_of_behaviour(shop):
    judge = Judge(shop)
    change = judge.change({"shop/cart.py": SIZE, "tests/test_cart.py": TEST_SIZE})
    assert judge.step(change, tests="required").objections == {}
    files = {
        "shop/cart.py": SIZE.replace("len(items)", "0"),
        "tests/test_cart.py": TEST_SIZE.replace("2", "0"),
    }
    assert judge.step(judge.change(files, change.base)).objections == {"old tests": "flag"}


def test_only_references_to_the_renamed_code_follow_it():
    old = "patch('shop.cart.Cart.count')\nassert Cart().count() == 'count'\nassert [].count(1) == 0\n"
    new = "patch('shop.cart.Cart.size')\nassert Cart().size() == 'size'\nassert [].count(1) == 0\n"
    source = ("shop/cart.py", CART_CLASS, CART_CLASS.replace("count", "size"))
    assert carried((old, new), source) == new.replace("'size'", "'count'")


def test_another_built_in_error_is_no_rename():
    old, code = "with raises(KeyError):\n    f()\n", "def f():\n    raise KeyError\n"
    source = ("shop/cart.py", code, code.replace("Key", "Value"))
    assert carried((old, old.replace("Key", "Value")), source) == old


@pytest.mark.parametrize(("left_behind", "home"), [("LIMIT = 3\n", "sums"), (f"{CART}LIMIT = 3\n", "cart")])
def test_imports_follow_a_move_but_not_a_copy(left_behind, home):
    test = TEST_CART, TEST_CART.replace("shop.cart", "shop.sums")
    old = carried(test, ("shop/cart.py", CART, left_behind), ("shop/sums.py", None, CART))
    assert old.startswith(f"from shop.{home} import count\n")


def test_a_patch_follows_code_that_is_both_moved_and_renamed():
    old = f"{TEST_CART}patch('shop.cart.len')\n"
    new = old.replace("shop.cart", "shop.sums").replace("count", "size")
    assert carried((old, new), ("shop/cart.py", CART, None), ("shop/sums.py", None, SIZE)) == new
