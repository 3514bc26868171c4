"""Four one-slot workers against one, on 16 tasks whose agent waits 10 s. The target is 3x.

Needs the `cluster` extra, and the `temporal` program on PATH. Everything runs on this machine.
"""

import os
import re
import resource
import shlex
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from workload import Workload

TASKS, JOBS = 16, 8


def start(stack, project, command, cwd, ready):
    """Start a program that stays, and wait for the line that says it is ready."""
    with tempfile.NamedTemporaryFile(dir=project.folder, delete=False) as log:
        process = subprocess.Popen(command, cwd=cwd, env=project.env, stdout=log, stderr=log)
    stack.callback(process.wait)
    stack.callback(process.terminate)
    while ready not in (said := Path(log.name).read_text()):
        if process.poll() is not None:
            raise SystemExit(said)
        time.sleep(0.1)


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(temporal, workers):
    """The run's seconds, and the CPU seconds of the coordinator with its git commands."""
    with Workload(TASKS, agent="sleep 10").checkout() as project, ExitStack() as stack:
        config = project.root / "planproof.toml"
        config.write_text(re.sub(r"test_jobs = \d+", f"test_jobs = {workers}", config.read_text()))
        project.call("git commit -qam Configure && git clone -q --bare . ../remote.git")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = str(probe.getsockname()[1])
        server = [temporal, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port]
        start(stack, project, server, project.folder, port)
        flags = ["--cluster", f"127.0.0.1:{port}", "--remote", str(project.folder / "remote.git")]
        for n in range(workers):
            project.call(f"git clone -q ../remote.git ../worker{n}")
            start(stack, project, ["planproof", "worker", *flags], project.folder / f"worker{n}", "is ready")
        run = ["planproof", "run", "plan.md", "--yes", "--jobs", str(JOBS), "--agent-cmd", project.agent]
        began, cpu = time.monotonic(), cpu_of_children()
        project.call(shlex.join([*run, *flags]))
        seconds, cpu = time.monotonic() - began, cpu_of_children() - cpu
        if int(project.call("git rev-list --count main..planproof/plan")) != TASKS:
            raise SystemExit("Not every task landed.")
        return seconds, cpu


def main():
    temporal = shutil.which("temporal")
    if not temporal:
        raise SystemExit("The `temporal` program is not on PATH. It is conda-forge's temporalio-cli.")
    seconds = {}
    for workers in (4, 1):
        before = os.getloadavg()[0]
        seconds[workers], cpu = measure(temporal, workers)
        print(
            f"  {workers} worker(s): {seconds[workers]:.1f} s; the coordinator's CPU {cpu:.2f} s, "
            f"{cpu / TASKS * 1000:.0f} ms a task; load {before:.1f} before, {os.getloadavg()[0]:.1f} after",
            flush=True,
        )
    gain = seconds[1] / seconds[4]
    print(f"  {gain:.2f} x on {os.cpu_count()} cores, at least 3 x: {'met' if gain >= 3 else 'MISSED'}")


if __name__ == "__main__":
    main()
