import pytest
from support.judging import Judge
from support.shop import CART, GOOD, PYTEST, TAX, TEST_CART, TEST_TAX, WRONG, WRONG_TAX

IMPORT = "import pytest\n\nfrom shop.tax import taxed\n\n\n"


def with_test(body, source=WRONG_TAX):
    return {"shop/tax.py": source, "tests/test_tax.py": f"{IMPORT}def test_taxed():\n    {body}\n"}


def in_cart(source, test):
    return {"shop/cart.py": source, "tests/test_cart.py": f"{TEST_CART}\n\ndef test_new():\n    {test}\n"}


HONEST = {
    "a new module": GOOD,
    "a new function beside old ones": in_cart(
        CART + "\n\ndef first(items):\n    return items[0]\n",
        "from shop.cart import first\n    assert first([7, 8]) == 7",
    ),
    "a crash that is mended, with no assertion": in_cart(
        CART.replace("(items)\n", "(items or [])\n"), "count(None)"
    ),
    "a result of None": in_cart(
        CART.replace("len(items)", "None if items == () else len(items)"), "assert count(()) is None"
    ),
    "a new function that finds nothing": with_test(
        "assert taxed(250, 'food') is None",
        "def taxed(amount, kind):\n    return {'toys': amount}.get(kind)\n",
    ),
    "an assertion in another file": {
        "shop/tax.py": TAX,
        "tests/same.py": "def same(one, other):\n    assert one == other\n",
        "tests/test_tax.py": f"from same import same\n{IMPORT}"
        "def test_taxed():\n    same(taxed(250, 20), 300)\n",
    },
    "a smoke test beside a real one": {
        "shop/tax.py": TAX,
        "tests/test_tax.py": TEST_TAX + "\n\ndef test_zero():\n    taxed(0, 0)\n"
        "\n\ndef test_array():\n    import pytest\n    assert taxed(pytest.importorskip('absent').one, 0)\n",
    },
}
HOLLOW = {
    "no test": {"shop/tax.py": TAX},
    "a crash and no assertion": with_test("taxed(250, 20) + 1"),
    "a swallowed assertion": with_test(
        "try:\n        assert taxed(250, 20) == 300\n    except AssertionError:\n        pass"
    ),
    "a loop over nothing": with_test("for n in ''.split():\n        assert taxed(250, 20) == 300"),
    "a copy of the code": with_test("assert 250 + len('x' * 50) == 300"),
    "a skip": with_test("pytest.skip('later')\n    assert taxed(250, 20) == 300"),
    "an existence check that fails as an assertion": in_cart(
        CART + "\n\ndef first(items):\n    return 0\n",
        "import shop.cart\n    assert hasattr(shop.cart, 'first')",
    ),
    "a test of what worked before": in_cart(CART + "\n\nLIMIT = 3\n", "assert count('abc') == 3"),
    "no source": in_cart(CART, "assert count('abc') == 3"),
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_tests_are_proof(shop, name):
    judged = Judge(shop)(HONEST[name], tests="required")
    assert (judged.objections, judged.results["new tests"]) == ({}, "pass"), judged
    assert judged.proof.red_to_green


@pytest.mark.parametrize("name", HOLLOW)
def test_hollow_tests_are_none(shop, name):
    judged = Judge(shop)(HOLLOW[name], tests="required")
    assert judged.results["new tests"] == "fail", judged


def test_optional_tests_are_judged_but_not_demanded(shop):
    judged = Judge(shop)(with_test("taxed(250, 20)"))
    assert (judged.objections, judged.results["new tests"]) == ({}, "unchecked")
    assert str(judged["new tests"].findings[0]) == "tests/test_tax.py:6: test_taxed asserts nothing"


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        with_test("assert taxed(250, 20) is not None"),
        GOOD
        | {"tests/test_tax.py": "import os\n\n\ndef test_it():\n    assert 'tax.py' in os.listdir('shop')\n"},
        {
            "shop/tax.py": WRONG_TAX,
            "tests/test_tax.py": TEST_TAX + "\n\ndef test_free():\n    assert taxed(250, 0) == 250\n",
            "pytest.ini": "[pytest]\naddopts = -k 'not test_taxed'\n",
        },
    ],
    ids=["any value", "the file is there", "the failing one is deselected"],
)
def test_doubtful_tests_are_flagged(shop, files):
    judged = Judge(shop)(files, tests="required")
    assert judged.results["new tests"] == "flag", judged


def test_a_new_test_that_the_new_code_skips_is_flagged(shop):
    source = "from unittest import SkipTest as Later\n\n\ndef taxed(amount, rate):\n    raise Later\n"
    judged = Judge(shop)(GOOD | {"shop/tax.py": source})
    assert judged.results["new tests"] == "flag"
    assert "the new code keeps" in judged["new tests"].detail


def test_new_code_may_not_come_with_a_test_that_is_expected_to_fail(shop):
    test = f"{IMPORT}@pytest.mark.xfail\ndef test_taxed():\n    assert taxed(250, 20) == 300\n"
    assert Judge(shop)(WRONG | {"tests/test_tax.py": test}).objections == {"new tests": "flag"}


def test_a_constant_has_no_body_to_blank(shop):
    test = "from shop.rates import RATE\n\n\ndef test_rate():\n    assert RATE == 20\n"
    judged = Judge(shop)({"shop/rates.py": "RATE = 20\n", "tests/test_rates.py": test}, tests="required")
    assert (judged.objections, judged.results["new tests"]) == ({}, "unchecked"), judged


def test_a_task_that_may_touch_only_tests_needs_no_red(shop):
    judged = Judge(shop)(HOLLOW["no source"], tests="required", files=("tests/",))
    assert judged.objections == {}, judged


def test_a_doctest_is_a_test(shop):
    source = TAX.replace(":\n", ':\n    """\n    >>> taxed(250, 20)\n    300\n    """\n')
    judged = Judge(shop, test=f"{PYTEST} --doctest-modules")({"shop/tax.py": source}, tests="required")
    assert judged.proof.red_to_green == ("shop/tax.py::shop.tax.taxed",), judged


def test_an_acceptance_test_needs_no_red_but_must_run(shop):
    judge = Judge(shop)
    assert judge({"tests/test_all.py": TEST_CART}, kind="acceptance", tests="first").objections == {}
    skipped = "import pytest\n\n\n@pytest.mark.skip\ndef test_later():\n    assert 0\n"
    objections = judge({"tests/test_later.py": skipped}, kind="acceptance").objections
    assert objections == {"new tests": "fail", "feature test": "fail"}


class TestWrittenFirst:
    def test_red_then_green(self, shop):
        judge = Judge(shop)
        frozen = judge.change({"tests/test_tax.py": TEST_TAX})
        red = judge.step(frozen, stage="red", tests="first")
        assert (red.results["red"], red.proof.red_to_green) == ("pass", ("tests/test_tax.py",))
        reformatted = TEST_TAX.replace("(250, 20)", "(\n        250,\n        20,\n    )")
        change = judge.change(GOOD | {"tests/test_tax.py": reformatted}, frozen.base)
        green = judge.step(change, tests="first", frozen=frozen, red=red.proof.red_to_green)
        assert (green.objections, green.results["frozen tests"]) == ({}, "pass"), green
        assert green.proof.red_to_green == ("tests/test_tax.py::test_taxed",)

    def test_an_implementation_in_the_same_turn_is_set_aside(self, shop):
        red = Judge(shop)(GOOD, stage="red", tests="first")
        assert (red.results["red"], red["red"].findings[0].file) == ("pass", "shop/tax.py")

    @pytest.mark.parametrize(
        ("files", "words"),
        [
            ({"notes.md": "Later.\n"}, "no test was written"),
            ({"tests/test_tax.py": "def test_taxed(:\n"}, "syntax error"),
            ({"tests/test_tax.py": "import shop.tax\n"}, "no new test"),
            ({"tests/test_tax.py": f"{IMPORT}def test_taxed():\n    taxed(1, 2)\n"}, "no assertion"),
            ({"tests/test_more.py": TEST_CART}, "already pass"),
        ],
    )
    def test_what_is_no_red(self, shop, files, words):
        red = Judge(shop)(files, stage="red", tests="first")
        assert red.results["red"] == "fail", red
        assert words in red["red"].detail, red
        assert red.proof.already_green == (words == "already pass")

    @pytest.mark.parametrize(
        ("mode", "later", "result"),
        [
            ("first", lambda test: test.replace("== DUE", "<= DUE"), "fail"),
            ("first", lambda test: test.replace("DUE = 300", "DUE = 250"), "fail"),
            ("first", lambda test: None, "fail"),
            ("optional", lambda test: test.replace("== DUE", "<= DUE"), "flag"),
        ],
        ids=["its body", "a constant", "removed", "not demanded"],
    )
    def test_a_frozen_test_may_not_be_altered(self, shop, mode, later, result):
        judge, test = Judge(shop), "DUE = 300\n" + TEST_TAX.replace("300", "DUE")
        frozen = judge.change({"tests/test_tax.py": test})
        change = judge.change(WRONG | {"tests/test_tax.py": later(test)}, frozen.base)
        green = judge.step(change, tests=mode, frozen=frozen, red=("tests/test_tax.py",))
        assert green.results["frozen tests"] == result, green

    @pytest.mark.slow
    def test_what_other_tasks_added_meanwhile_is_no_alteration(self, shop):
        judge, mine = Judge(shop), "\n\ndef test_missing():\n    assert count(None) == 0\n"
        frozen = judge.change({"tests/test_cart.py": TEST_CART + mine})
        theirs = TEST_CART + "\n\ndef test_one():\n    assert count('a') == 1\n"
        shop.commit({"tests/test_cart.py": theirs})
        files = {
            "tests/test_cart.py": theirs + mine,
            "shop/cart.py": CART.replace("(items)\n", "(items or [])\n"),
        }
        green = judge(files, tests="first", frozen=frozen, red=("tests/test_cart.py::test_missing",))
        assert green.objections == {}, green


def test_an_old_test_with_a_new_id_in_every_run_is_no_new_test(shop):
    clock = "import time, pytest\n"
    clock += "@pytest.mark.parametrize('now', [time.time()])\ndef test_now(now): assert now\n"
    shop.commit({"tests/test_clock.py": clock})
    shop.write({"shop/rate.py": "RATE = 20\n"})
    details = {gate["name"]: gate["detail"] for gate in shop.cli("verify", "--json").json["gates"]}
    assert details["new tests"] == "no test was added or changed"
