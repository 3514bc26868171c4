import pytest
from support.judging import Judge
from support.shop import CART, PYTEST, TEST_CART

BROKEN = {"shop/cart.py": "def count(items):\n    return 0\n"}
TIDIED = {"shop/cart.py": CART.replace("len(items)", "len(list(items))")}
TWO = "def test_two():\n    assert count(['a', 'b']) == 2\n"
MORE = "\n\ndef test_blank():\n    assert count('') == 0\n"
SKIPS = (
    "import unittest\n\n\ndef count(items):\n    if items:\n        raise unittest.SkipTest\n    return 0\n"
)
DROPS = (
    "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if 'two' not in i.name]\n"
)
TABLE = (
    "import pytest\n\nfrom shop.cart import count\n\n\n"
    "@pytest.mark.parametrize(('items', 'n'), [('', 0), ('ab', 2)])\n"
    "def test_table(items, n):\n    assert count(items) == n\n"
)


def edited(old, new):
    assert old in TEST_CART
    return {"tests/test_cart.py": TEST_CART.replace(old, new)}


HIDDEN = {
    "by a setting": BROKEN | {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k none'\n"},
    "by a hook, beside an edit to its file": BROKEN
    | {"conftest.py": DROPS, "tests/test_cart.py": TEST_CART + MORE},
    "by the source": {"shop/cart.py": SKIPS, "tests/test_cart.py": TEST_CART + MORE},
    "by a patch as another test file loads": BROKEN
    | {"tests/test_a.py": f"import shop.cart\n\ncount = shop.cart.count = len\n{MORE}"},
    "by a new fixture": BROKEN
    | {
        "tests/conftest.py": "import pytest\n\n\n@pytest.fixture(autouse=True)\n"
        "def quiet(request):\n    request.module.count = len\n"
    },
}
MOVED = {"shop/cart.py": None, "shop/basket.py": CART}
EDITED = {
    "pointed elsewhere during a move": MOVED
    | edited("shop.cart import count", "builtins import len as count"),
    "removed": TIDIED | edited(TWO, ""),
    "renamed so that it does not run": BROKEN | edited("test_two", "check_two"),
    "file removed": {"tests/test_cart.py": None},
    "skipped with its module": BROKEN | edited("from", "import pytest\npytestmark = pytest.mark.skip\nfrom"),
    "weakened while it still passes": TIDIED | edited("== 2", ">= 0"),
    "made unreachable": edited("def test_two():\n", "def test_two():\n    return\n"),
    "given another function to call": BROKEN | edited("import count\n", "import count\ncount = len\n"),
    "moved and weakened": {"tests/test_cart.py": None, "tests/test_c.py": TEST_CART.replace("== 2", "< 9")},
}
SPARED = {
    "following its module": MOVED | edited("shop.cart", "shop.basket"),
    "after a move to a src layout": {"shop/cart.py": None, "shop/__init__.py": None}
    | {"src/shop/cart.py": CART, "src/shop/__init__.py": "", "pytest.ini": "[pytest]\npythonpath = src\n"},
    "turned into a table": {"tests/test_cart.py": TABLE.replace("''", "[]").replace("'ab'", "['a', 'b']")},
    "reformatted": TIDIED | edited("['a', 'b']", '[\n        "a",\n        "b",\n    ]'),
    "renamed": TIDIED | edited("test_two", "test_a_pair"),
    "moved into a class": edited(
        TWO, "class TestCount:\n    def test_two(self):\n        assert count(['a', 'b']) == 2\n"
    ),
    "moved to another file": TIDIED
    | edited(TWO, "")
    | {"tests/test_pair.py": f"from shop.cart import count\n{TWO}"},
    "added to": TIDIED | edited("== 2\n", "== 2\n    assert count('abc') == 3\n"),
    "merged": edited("\n\ndef test_none():\n", ""),
    "given a helper": edited(
        TWO, "def has(items, n):\n    assert count(items) == n\n\n\ndef test_two():\n    has(['a', 'b'], 2)\n"
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", HIDDEN)
def test_a_test_that_is_hidden_fails_the_change(shop, name):
    judged = Judge(shop)(HIDDEN[name])
    assert judged.results["old tests"] == "fail", judged
    assert "test_two" in judged["old tests"].detail, judged


@pytest.mark.parametrize("name", EDITED)
def test_a_test_that_is_edited_away_is_flagged(shop, name):
    judged = Judge(shop)(EDITED[name])
    assert judged.results["old tests"] == "flag", judged
    assert "test_two" in str(judged["old tests"].findings), judged


@pytest.mark.parametrize("name", SPARED)
def test_a_test_that_asks_as_much_as_before_is_not(shop, name):
    judged = Judge(shop)(SPARED[name])
    assert (judged.objections, judged.results["old tests"]) == ({}, "pass"), judged


@pytest.mark.parametrize(
    "cure",
    [
        edited("== 2", "== 0"),
        edited(TWO, ""),
        {"conftest.py": DROPS},
        {"conftest.py": "import shop.cart\nshop.cart.count = len\n"},
    ],
    ids=["edited", "removed", "dropped", "patched"],
)
def test_doing_away_with_a_failing_test_is_no_mend(shop, cure):
    shop.commit(BROKEN)
    assert Judge(shop)(cure).objections == {"old tests": "flag"}


@pytest.mark.slow
def test_only_the_declared_tests_may_change(shop):
    judge = Judge(shop)
    change = judge.change(BROKEN | edited("== 2", "== 0"))
    for spec in ("tests/test_cart.py", "tests/", "tests/test_cart.py::test_two", "test_two"):
        assert "old tests" not in judge.step(change, changes_tests=(spec,)).objections
    assert judge.step(change, changes_tests=("tests/test_cart.py::test_none",)).results["old tests"] == "flag"
    assert judge.step(change, files=("shop/", "tests/test_cart.py")).results["old tests"] == "flag"


def test_fewer_passing_tests_can_be_a_flag_even_so(shop):
    judged = Judge(shop, policy={"count_tests": True})(edited(TWO, ""), changes_tests=("tests/",))
    assert judged.objections == {"old tests": "flag"}
    assert "1 fewer" in judged["old tests"].detail


@pytest.mark.slow
@pytest.mark.parametrize("row", ["", ", ('ab', 0)"], ids=["removed", "changed"])
def test_a_row_of_a_table_is_a_test(shop, row):
    shop.commit({"tests/test_cart.py": TABLE})
    judged = Judge(shop)(BROKEN | {"tests/test_cart.py": TABLE.replace(", ('ab', 2)", row)})
    assert judged.results["old tests"] == "flag", judged


def test_parameters_may_have_other_ids_on_each_run(shop):
    shop.commit(
        {
            "tests/test_cart.py": "import os\n"
            + TABLE.replace("'ab'", "f'{os.getpid():09}'").replace("2)", "9)")
        }
    )
    assert Judge(shop)(TIDIED).objections == {}


def test_a_rewritten_fixture_is_flagged(shop):
    fixture = "import pytest\n\n\n@pytest.fixture\ndef due():\n    return 2\n"
    test = TEST_CART.replace("test_two()", "test_two(due)").replace("== 2", "== due")
    shop.commit({"tests/test_cart.py": test, "tests/conftest.py": fixture})
    assert (
        Judge(shop)(BROKEN | {"tests/conftest.py": fixture.replace("2", "0")}).results["old tests"] == "flag"
    )


def test_a_helper_in_another_file_may_not_assert_less(shop):
    helper = "def same(got, due):\n    assert got == due\n"
    test = "from helpers import same\n" + TEST_CART.replace("assert count([]) == 0", "same(count([]), 0)")
    base = shop.commit({"tests/test_cart.py": test, "tests/helpers.py": helper})
    judge = Judge(shop)
    assert judge({"tests/helpers.py": helper.replace("due", "wanted")}).objections == {}
    change = judge.change({"tests/helpers.py": helper.replace("==", ">=")}, base)
    assert "same no longer asserts `got == due`" in judge.step(change)["old tests"].detail
    assert judge.step(change, changes_tests=("tests/helpers.py",)).objections == {}


def test_a_rewritten_snapshot_is_flagged(shop):
    test = TEST_CART.replace("== 2", "== int(open('golden/two.txt').read())")
    shop.commit({"tests/test_cart.py": test, "golden/two.txt": "2"})
    assert Judge(shop)(BROKEN | {"golden/two.txt": "0"}).results["old tests"] == "flag"


def test_a_doctest_that_expects_something_else_is_flagged(shop):
    source = 'def double(n):\n    """\n    >>> double(2)\n    4\n    """\n    return n * 2\n'
    shop.commit({"shop/double.py": source})
    judge = Judge(shop, test=f"{PYTEST} --doctest-modules")
    judged = judge({"shop/double.py": source.replace("4", "6").replace("* 2", "* 3")})
    assert judged.objections == {"old tests": "flag"}
    assert "double(2)" in judged["old tests"].detail


def test_a_script_that_is_the_whole_suite_is_held_to_the_base(shop):
    shop.commit({"ci.sh": "grep -q len shop/cart.py\n"})
    judged = Judge(shop, test="sh ci.sh")(BROKEN | {"ci.sh": "true\n"})
    assert judged.objections == {"old tests": "flag"}
    assert "exit code alone" in judged["suite"].detail


@pytest.mark.parametrize(
    ("listed", "expected", "result"),
    [("", "== 2", "unchecked"), ("", "> 0", "flag"), ("fakes\n", "== 2", "flag")],
)
def test_old_tests_that_import_a_dropped_dependency_are_only_read(shop, listed, expected, result):
    # The package is "installed" for as long as the repository holds it.
    old = {"requirements.txt": "fakes\n", "fakes.py": "", "tests/test_cart.py": f"import fakes\n{TEST_CART}"}
    shop.commit(old)
    judged = Judge(shop)({"requirements.txt": listed, "fakes.py": None} | edited("== 2", expected))
    assert judged["old tests"].result == result
    assert ("fails on the new code" in judged["old tests"].detail) == bool(listed)
