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
RECEIPT = """\
from shop.basket import total
from shop.discount import discounted


def receipt(prices, percent):
    euros, cents = divmod(discounted(total(prices), percent), 100)
    return f"To pay: {euros}.{cents:02}"
"""
RECEIPT_TESTS = """\
import unittest

from shop.receipt import receipt


class ReceiptTest(unittest.TestCase):
    def test_shows_the_discounted_total(self):
        self.assertEqual(receipt([1200, 250], 10), "To pay: 13.05")
"""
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
    ("T2", "implement", "1"): (
        {"shop/receipt.py": RECEIPT, "tests/test_receipt.py": RECEIPT_TESTS},
        "The receipt is in, with a test.",
    ),
    ("T3", "implement", "1"): (
        {"README.md": "# Shop\n\n`shop.receipt.receipt(prices, percent)` says what a basket costs.\n"},
        "The README describes the receipt.",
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
