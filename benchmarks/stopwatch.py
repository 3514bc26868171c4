"""Runs the real command line, and writes down when each child ran and each task landed.

Usage: stopwatch.py REPORT ARGUMENTS...
"""

import atexit
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

from planproof.cli.main import main
from planproof.journal.store import Journal

children = []
events = []


class Timed(subprocess.Popen):
    def __init__(self, command, **options):
        began = time.monotonic()
        super().__init__(command, **options)
        is_git = Path(command[0]).name == "git"
        name = next(word for word in command[3:] if word[0] != "-" and "=" not in word) if is_git else ""
        # Starting somebody else's program is our time, so theirs counts from here.
        self.span = {"git": name, "began": began if is_git else time.monotonic(), "ended": None}
        children.append(self.span)

    def wait(self, timeout=None):
        code = super().wait(timeout)
        self.span["ended"] = self.span["ended"] or time.monotonic()
        return code


def append(journal, run, event, original=Journal.append):
    original(journal, run, event)
    if outcome := getattr(event, "outcome", None):
        events.append({"name": type(outcome).__name__, "at": time.monotonic(), "cpu": time.process_time()})


def peak_megabytes():
    if (status := Path("/proc/self/status")).exists():  # there, the other figure starts from our parent's
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


def write(report):
    report.write_text(json.dumps({"children": children, "events": events, "megabytes": peak_megabytes()}))


if __name__ == "__main__":
    atexit.register(write, Path(sys.argv.pop(1)))
    subprocess.Popen, Journal.append = Timed, append
    main()
