"""Mutants tried in a second by `planproof verify` and by irradiate, on the same code and tests."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workload import PYTEST, environment

MODULES, FUNCTIONS = 10, 6
_FUNCTION = """
def fee{n}(cents, express):
    if cents <= 0:
        raise ValueError("nothing to ship")
    cost = 0 if cents >= 5000 else {n} + cents // 100
    if express and cost:
        cost += 300
    return cost
"""
_TESTS = """
@pytest.mark.parametrize(
    "cents, express, cost",
    [(1, False, {n}), (4999, False, {n} + 49), (5000, True, 0), (200, True, {n} + 302)],
)
def test_fee{n}(cents, express, cost):
    assert fees.fee{n}(cents, express) == cost


def test_fee{n}_of_nothing():
    with pytest.raises(ValueError):
        fees.fee{n}(0, False)
"""


def _files():
    for module in range(MODULES):
        numbers = range(module * FUNCTIONS + 1, (module + 1) * FUNCTIONS + 1)
        yield f"src/shop/fees{module}.py", "\n".join(_FUNCTION.format(n=n) for n in numbers)
        imports = f"import pytest\n\nfrom shop import fees{module} as fees\n\n"
        yield f"tests/test_fees{module}.py", imports + "\n".join(_TESTS.format(n=n) for n in numbers)


def rates():
    """Return each tool's number of mutants and its seconds, for the whole command. None without irradiate."""
    irradiate = shutil.which("irradiate") or shutil.which("irradiate", path=Path(sys.executable).parent)
    if not irradiate:
        return None
    with tempfile.TemporaryDirectory(prefix="planproof-benchmark-") as folder:
        root, env = Path(folder, "shop"), environment(Path(folder))

        def write(files):
            for name, text in files:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_text(text)

        def timed(*command):
            began = time.monotonic()
            done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, check=True)
            return done, time.monotonic() - began

        test = json.dumps(f"PYTHONPATH=src {PYTEST}")
        config = f"test = {test}\nchecks = []\nsetup = []\nmutants = 10000\ntest_jobs = 2\n"
        write([("planproof.toml", config), ("src/shop/__init__.py", ""), (".gitignore", "__pycache__/\n")])
        timed("sh", "-c", "git init -q && git add -A && git commit -qm Start")
        write(_files())
        done, our_seconds = timed(sys.executable, "-m", "planproof", "verify", "--json")
        gate = next(gate for gate in json.loads(done.stdout)["gates"] if gate["name"] == "strength")
        ours = int(re.search(r"notice \d+ of (\d+)", gate["detail"])[1])
        _, seconds = timed(
            irradiate, "run", "--python", sys.executable, "--report", "json", "-o", "report.json"
        )
        files = json.loads((root / "report.json").read_text())["files"].values()
        return (ours, our_seconds), (sum(len(file["mutants"]) for file in files), seconds)
