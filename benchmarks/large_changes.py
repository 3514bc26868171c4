"""Runs `planproof verify` on a generated change that is large in one way."""

import json
import shlex
import sys
import time
from pathlib import Path

from workload import Measured, Workload

_SOURCE = "def total(prices{}):\n    return sum(prices){}\n"


def bundles(kilobytes):
    """The files at the base and after it: a small module with its test, and eight vendored bundles."""
    function = 'function a{0}_{1}(e,t){{return e?t["k{1}"]+{1}:null}};'
    after = {"shop/price.py": _SOURCE.format("", "")} | _tests(1, "")
    for k in range(8):
        code = "".join(function.format(k, n) for n in range(kilobytes * 1000 // 55))
        after[f"static/vendor/lib{k}.min.js"] = code
    return {}, after


def edited_tests(count):
    """A function gains an argument, and each of its tests passes it."""
    base = {"shop/price.py": _SOURCE.format("", "")} | _tests(count, "")
    return base, {"shop/price.py": _SOURCE.format(", extra=0", " + extra")} | _tests(count, ", extra=0")


def _tests(count, more):
    cases = (f"\n\ndef test_{n}():\n    assert total([{n}, 1]{more}) == {n + 1}\n" for n in range(count))
    return {"tests/test_price.py": "from shop.price import total\n" + "".join(cases)}


def verify(base, after):
    with Workload(0).checkout() as project:
        project.write(base)
        project.call("git add -A && git commit -qm Base --allow-empty")
        project.write(after)
        report, stopwatch = project.folder / "report.json", Path(__file__).with_name("stopwatch.py")
        command = shlex.join([sys.executable, "-P", str(stopwatch), str(report), "verify", "--json"])
        began = time.monotonic()
        gates = json.loads(project.call(f"{command} || [ $? = 3 ]"))["gates"]  # 3: a gate flags
        seconds = time.monotonic() - began
        if not {"suite", "old tests", "new tests"} <= {gate["name"] for gate in gates}:
            raise SystemExit(f"This is not the run that was to be measured: {gates}")
        return Measured(seconds, **json.loads(report.read_text()))
