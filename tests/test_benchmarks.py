"""The benchmarks still run. How fast is for them to say."""

import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.mark.slow
def test_each_benchmark_loads_and_a_small_workload_lands():
    modules = ", ".join(path.stem for path in BENCHMARKS.glob("*.py"))
    script = f"import {modules}; print(len(workload.FixedSize(2).planproof()._landings))"
    done = subprocess.run([sys.executable, "-c", script], cwd=BENCHMARKS, capture_output=True, text=True)
    assert done.stdout == "2\n", done.stderr
