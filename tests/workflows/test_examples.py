import subprocess
from pathlib import Path

import pytest

RUN = Path(__file__).parents[2] / "examples/run.sh"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "subject", "report"),
    [
        ("optimizer", "test(fees) build the loans once", "# Applied 1 of 1"),
        ("improve", "fix: cap late fees at ten dollars", "# Plan 001: APPROVE"),
        ("tasks-json", "Show a fee as dollars", "## Completed T001"),
        ("pwk", "A renewal adds two weeks", "/skill:pwk-finalizing"),
    ],
)
def test_an_example_lands_its_work(tmp_path, name, subject, report):
    ran = subprocess.run(
        [RUN, name, tmp_path / "library"], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    shown, _, log = ran.stdout.rpartition("log --oneline")
    assert "scripted" in shown
    assert report in shown
    assert subject in log
