import io
import subprocess
import sys

import pytest
from msgspec.structs import replace
from rich.console import Console
from support.results import (
    KEY,
    START,
    attempt,
    crowded,
    failed,
    hostile,
    landed,
    pending,
    run_of,
    running,
    waiting,
)

from planproof.cli.ui.progress import progress
from planproof.model.display import printable
from planproof.views.live import frame


def drawn(result, width=80, height=24, activity=None, now=START + 3100):
    console = Console(width=500, file=io.StringIO())
    console.print(frame(result, activity or {}, now, width, height))
    return console.file.getvalue().splitlines()


def follow(*results):
    with progress() as observer:
        for result in results:
            observer.changed(result)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_plain_lines_say_only_what_changed(capsys):
    rejected = (attempt("T1", rejected="suite: 1 test fails"),)
    lives = [
        pending("T1"),
        running("T1"),
        running("T1"),
        running("T1", stage="gates"),
        running("T1", history=rejected),
        waiting("T1", history=rejected),
        landed("T1", history=rejected),
    ]
    follow(*(run_of(task, notes=("A key is set.",) if n else ()) for n, task in enumerate(lives)))
    assert capsys.readouterr().err.splitlines() == [
        "T1 started: Print a receipt",
        "T1 implementing",
        "Note: A key is set.",
        "T1 running gates",
        "T1 attempt 1 rejected: suite: 1 test fails",
        "T1 implementing",
        "T1 needs you: A gate flagged this change, and there is no reviewer.",
        "T1 landed as 1a2b3c4: 1 test red to green, 3 gates passed",
    ]


def test_a_resume_replays_nothing(capsys):
    before = run_of(landed(), failed(), running(), notes=("Old news.",))
    limited = replace(before, limited_until=START)
    follow(before, limited, limited)
    opening, limit = capsys.readouterr().err.splitlines()
    assert opening == "T4 implementing"
    assert "outage; waiting until" in limit


def test_plain_lines_do_not_load_rich():
    code = (
        "import sys\nfrom planproof.cli.ui.progress import progress\n"
        "with progress():\n    sys.exit('rich' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize(("width", "height"), [(80, 24), (200, 60), (40, 10), (20, 3)])
@pytest.mark.parametrize(
    "result", [crowded(), crowded(3), hostile(), run_of()], ids=["200", "3", "hostile", "0"]
)
def test_the_live_view_fits_the_window(result, width, height):
    lines = drawn(result, width, height, {"T121": "x" * 300})
    assert len(lines) < height
    assert max(map(len, lines)) <= width


def test_of_many_tasks_those_that_matter_stay_in_view():
    screen = "\n".join(drawn(crowded(), activity={"T122": "Edit shop/tax.py"}))
    for fact in ("T17 ", "T104", "T121", "T123", "Edit shop/tax.py", "117 of 200 done", "$40.80"):
        assert fact in screen


def test_a_limit_counts_down():
    result = run_of(running(), limited_until=START + 100)
    assert any("in 1m 40s" in line for line in drawn(result, now=START))
    assert any("in 10s" in line for line in drawn(result, now=START + 90))


@pytest.mark.parametrize(
    ("variables", "redraws", "coloured"),
    [
        ({"TERM": "xterm"}, True, True),
        ({"TERM": "xterm", "NO_COLOR": "1"}, True, False),
        ({"TERM": "dumb"}, False, False),
    ],
)
def test_a_terminal_gets_what_it_asks_for_and_nothing_from_agents(monkeypatch, variables, redraws, coloured):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress() as observer:
        observer.changed(run_of())
        observer.activity("@team", hostile().title)
        observer.changed(hostile())
    written = terminal.getvalue()
    assert ("\x1b[2K" in written, "\x1b[33m" in written) == (redraws, coloured)
    assert "[red]r[/red]" in printable(written)
    assert not any(danger in written for danger in ("\x1b[2J", "\x07", KEY))
