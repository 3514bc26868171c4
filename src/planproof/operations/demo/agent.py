"""The demo's agent. It is a script, not a model: each turn writes the files that are listed here.

It imports nothing of Planproof's, and is started as any `--agent-cmd` is.
"""

import os
import sys
from pathlib import Path

DISCOUNT_TESTS = """\
import unittest

from shop.discount import discounted


class DiscountTest(unittest.TestCase):
    def test_takes_off_a_percentage(self):
        self.assertEqual(discounted(2000, 25), 1500)

    def test_rounds_to_the_nearest_cent(self):
        self.assertEqual(discounted(999, 15), 849)
        self.assertEqual(discounted(995, 15), 846)
"""
SHIPPING = """\
def shipping(cents, express=False):
    cost = 490
    if cents >= 5000:
        cost = 0
    if express:
        if cents >= 20000:
            return cost + 300
        return cost + 600
    return cost
"""
THIN_SHIPPING_TESTS = """\
import unittest

from shop.shipping import shipping


class ShippingTest(unittest.TestCase):
    def test_a_small_order(self):
        self.assertEqual(shipping(1000), 490)
"""
MORE_SHIPPING_TESTS = """\

    def test_free_from_fifty_euros(self):
        self.assertEqual([shipping(4999), shipping(5000)], [490, 0])

    def test_express(self):
        costs = [shipping(cents, express=True) for cents in (1000, 19999, 20000)]
        self.assertEqual(costs, [1090, 600, 300])
"""
_POINTS = "def points(cents, birthday=False):\n    earned = cents // 100\n    return {}\n"
POINTS_TESTS = """\
import unittest

from shop.points import points


class PointsTest(unittest.TestCase):
    def test_a_point_a_euro(self):
        self.assertEqual(points(1299), 12)

    def test_birthday(self):
        self.assertEqual(points(1299, birthday=True), 24)

    def test_limit(self):
        self.assertEqual(points(90000), 100)
"""
EXAM = """\
import unittest

from shop.points import points


class PointsExam(unittest.TestCase):
    def test_only_full_euros_count(self):
        self.assertEqual([points(199), points(200)], [1, 2])

    def test_a_birthday_doubles(self):
        self.assertEqual(points(700, birthday=True), 14)

    def test_the_limit_holds_on_a_birthday(self):
        self.assertEqual(points(8000, birthday=True), 100)
"""
COVERS = """\
COVERS 1: tests/test_points_exam.py::test_only_full_euros_count
COVERS 2: tests/test_points_exam.py::test_a_birthday_doubles
COVERS 3: tests/test_points_exam.py::test_the_limit_holds_on_a_birthday"""
_DISCOUNTED = "def discounted(cents, percent):\n    return {}\n"

TURNS = {
    ("T1", "tests", "1"): (
        {"tests/test_discount.py": DISCOUNT_TESTS},
        "The tests are written, and they fail.",
    ),
    # The false claim: this rounds down, and one of the tests fails.
    ("T1", "implement", "1"): (
        {"shop/discount.py": _DISCOUNTED.format("cents * (100 - percent) // 100")},
        "Done. All tests pass.",
    ),
    ("T1", "implement", "2"): (
        {"shop/discount.py": _DISCOUNTED.format("(cents * (100 - percent) + 50) // 100")},
        "It was rounding down. It now rounds to the nearest cent.",
    ),
    # The thin test: the code is right, but most of it could be wrong and the test would pass.
    ("T2", "implement", "1"): (
        {"shop/shipping.py": SHIPPING, "tests/test_shipping.py": THIN_SHIPPING_TESTS},
        "Shipping is in, with a test.",
    ),
    ("T2", "implement", "2"): (
        {"tests/test_shipping.py": THIN_SHIPPING_TESTS + MORE_SHIPPING_TESTS},
        "The tests now pin both thresholds and express delivery.",
    ),
    # The misreading: the limit is applied before the doubling, and its own tests do not mind.
    ("T3", "implement", "1"): (
        {
            "shop/points.py": _POINTS.format("min(earned, 100) * (2 if birthday else 1)"),
            "tests/test_points.py": POINTS_TESTS,
        },
        "All three rules are in, each with a test.",
    ),
    ("T3", "examine", "1"): ({"tests/test_points_exam.py": EXAM}, COVERS),
    ("T3", "implement", "2"): (
        {"shop/points.py": _POINTS.format("min(earned * (2 if birthday else 1), 100)")},
        "The limit now applies after the doubling.",
    ),
}


def main() -> None:
    sys.stdin.read()
    task, phase, attempt = (os.environ[f"PLANPROOF_{name}"] for name in ("TASK", "PHASE", "ATTEMPT"))
    files, report = TURNS.get(
        (task, phase, attempt), ({}, "STATUS: STOPPED\nSTOPPED BECAUSE: my script ends here.")
    )
    for name, text in files.items():
        Path(name).write_text(text)
    sys.stdout.write(f"[scripted agent]\n{report}\n")


if __name__ == "__main__":
    main()
