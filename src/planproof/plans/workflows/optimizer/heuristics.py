"""The aim of each numbered heuristic. An item holds no instruction, only such a number in its id."""

import re

TYPING = range(26, 33)
_AIMS = (
    (range(1, 8), "Act on what was measured: make the slowest tests or fixtures cheaper."),
    ((9,), "Remove only fixtures that nothing requests, by name or through `getfixturevalue`."),
    ((10,), "Widen the scope of a costly fixture, provided that no test changes what it returns."),
    ((8, 11, 12, 13, 41, 42, 43), "Tidy fixtures, so that no test pays for set-up that it does not use."),
    ((14, 22, 44), "Make collection quick and free of errors."),
    (
        range(16, 22),
        "Keep tests independent of each other, so that they can run in any order or in parallel.",
    ),
    ((24, 34, 35), "Compute a costly value once and reuse it."),
    ((15, 33, 37, 39, 40), "Keep real waits, network calls and heavy imports off the suite's usual path."),
    ((25, 36, 38), "Merge repeated test code into one helper, fixture or parametrized test."),
    (TYPING, "Type the tests, and give parametrized cases named fields and stable ids."),
    ((23,), "Shorten the developer's own loop, without changing what a full run covers."),
)


def number_of(item_id: str) -> int | None:
    found = re.match(r"H(\d\d)(?!\d)", item_id)
    return int(found[1]) if found else None


def aim_of(number: int | None) -> str:
    return next((aim for numbers, aim in _AIMS if number in numbers), "")
