"""Measures Planproof against its targets. docs/performance.md explains each figure."""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import large_changes
import prompt_sizes
import python_mutants
from workload import FixedSize, Packages, Workload, environment

HERE = Path(__file__).parent
_LINES = "yes 'one of very many lines of output, as from a build that talks too much' | head -c {}000000"


def show(what, figure, target=None, unit="", *, least=False):
    line = f"  {what:<58}{figure:>8.{0 if unit in ('ms', 'MB') else 2}f} {unit:<3}"
    if target is not None:
        met = figure >= target if least else figure <= target
        line += f" {'at least' if least else 'at most'} {target} {unit}: {'met' if met else 'MISSED'}"
    print(line.rstrip(), flush=True)


def profile(run):
    show("the runner's CPU time per task", run.cpu * 1000, unit="ms")
    for name, (calls, seconds) in run.git.items():
        show(f"git {name}, started {calls:.1f} times per task", seconds * 1000, unit="ms")


@cache
def instant(tasks):
    return Workload(tasks).planproof()


def _around(short, long):
    """Two short runs before a long one and two after it, since a machine's speed drifts."""
    before, middle = [short(), short()], long()
    return [*before, short(), short()], middle


def quick_tasks():
    """20 instant tasks that each add a module and its test."""
    loop, run = Workload(20).plain_loop(), instant(20)
    show(f"{run.seconds:.1f} s against the loop's {loop:.1f} s", run.seconds / loop, 2.0, "x")


def slow_suite():
    """10 such tasks on a suite that takes 5 s."""
    workload = Workload(10, test="time.sleep(5)")
    loop, run = workload.plain_loop(), workload.planproof()
    show(f"{run.seconds:.1f} s against the loop's {loop:.1f} s", run.seconds / loop, 1.25, "x")


def own_time():
    """Planproof's own time per task, in the run of 20."""
    show("own time per task", instant(20).own * 1000, 90, "ms")
    profile(instant(20))


def parallel():
    """8 independent tasks of 10 s, with 8 jobs against 1."""
    workload = Workload(8, agent="sleep 10")
    short, long = _around(lambda: workload.planproof("--jobs", "8"), workload.planproof)
    one, eight = long.seconds, statistics.median(run.seconds for run in short)
    show(f"{eight:.1f} s against {one:.1f} s", one / eight, 5.5, "x", least=True)


def ahead():
    """A chain of 8 tasks with --ahead: the agent takes 6 s, the suite 5 s and the reviewer 3 s."""
    workload = Workload(8, agent="sleep 6", test="time.sleep(5)", reviewer="sleep 3", chain=True)
    loop, run = workload.plain_loop(), workload.planproof("--ahead")
    show(f"{run.seconds:.1f} s against the loop's {loop:.1f} s", run.seconds / loop, 0.75, "x")


def affected():
    """12 tasks on 10 packages with a suite of 2 s each, under `suite = "affected"`. Needs npm."""
    loop, run = Packages(12).plain_loop(), Packages(12).planproof()
    show(f"{run.seconds:.1f} s against the loop's {loop:.1f} s", run.seconds / loop, 0.5, "x")


def prompts():
    """The characters of all prompts in one fixed run, against the first release."""
    with tempfile.TemporaryDirectory() as folder:
        programs = (
            Path(sys.executable).with_name("planproof"),
            prompt_sizes.install_first_release(Path(folder)),
        )
        for packages, target in ((20, 0.55), (0, None)):
            now, then = (sum(prompt_sizes.characters(each, packages).values()) for each in programs)
            show(f"{now:,} against {then:,}, with {packages} packages newly locked", now / then, target, "x")


def many_tasks():
    """200 tasks against 20, in a project of a fixed size."""
    short, many = _around(FixedSize(20).planproof, FixedSize(200).planproof)
    few = statistics.median(run.own for run in short)
    show(f"own time per task, {many.own * 1000:.0f} ms against {few * 1000:.0f}", many.own / few, 1.1, "x")
    show("the runner's peak memory", many.megabytes, 100, "MB")
    profile(many)


def many_files():
    """A repository of 20,000 files."""
    run = Workload(5, files=20_000).planproof()
    show("own time per task after the first", run.own * 1000, 2000, "ms")
    profile(run)


def much_output():
    """The runner's peak memory under a flood of output."""
    for megabytes in (1, 10, 100):
        flood = _LINES.format(megabytes)
        for who, workload in (
            ("the agent", Workload(1, agent=flood)),
            ("a test", Workload(1, test=f"os.system({flood!r})")),
        ):
            run = workload.planproof()
            show(f"{megabytes} MB from {who}, in {run.seconds:.1f} s", run.megabytes, unit="MB")


def bundles():
    """`verify` with eight vendored bundles of 900 kB, against 90 kB."""
    _ten_times(large_changes.bundles, 90)


def edited_tests():
    """`verify` with an argument added in each of 2,000 tests, against 200."""
    _ten_times(large_changes.edited_tests, 200)


def _ten_times(change, size):
    usual, large = (large_changes.verify(*change(each)) for each in (size, 10 * size))
    show(f"{large.seconds:.1f} s against {usual.seconds:.1f} s", large.seconds / usual.seconds, 12, "x")
    show("peak memory", large.megabytes, 200, "MB")


def start_up():
    """`planproof --version` over a bare interpreter: medians of 21."""
    commands = ([sys.executable, "-c", "pass"], [Path(sys.executable).with_name("planproof"), "--version"])
    with tempfile.TemporaryDirectory() as home:
        env = environment(Path(home))
        rounds = [[_timed(command, env) for command in commands] for _ in range(21)]
    bare, ours = map(statistics.median, zip(*rounds, strict=True))
    show(f"{ours * 1000:.0f} ms against {bare * 1000:.0f}", (ours - bare) * 1000, 100, "ms")


def _timed(command, env):
    began = time.monotonic()
    subprocess.run(command, env=env, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - began


def mutants():
    """Mutants a second in Python, against irradiate on the same code and tests."""
    if not (rates := python_mutants.rates()):
        print("  skipped: install irradiate from PyPI")
        return
    (ours, our_seconds), (theirs, seconds) = rates
    what = f"{ours} in {our_seconds:.1f} s against {theirs} in {seconds:.1f} s"
    show(what, ours / our_seconds / (theirs / seconds), 1, "x", least=True)


def reading():
    """Reading plans of 10,000 tasks."""
    subprocess.run([sys.executable, HERE / "reading_plans.py"], check=True)


def stryker():
    """Mutants a second in TypeScript, against Stryker. Needs npm, and runs only when named."""
    subprocess.run([sys.executable, HERE / "against_stryker.py"], check=True)


def cluster():
    """Workers on a cluster. Needs the `temporal` program, and runs only when named."""
    subprocess.run([sys.executable, HERE / "cluster.py"], check=True)


_ALL = (
    quick_tasks,
    own_time,
    slow_suite,
    parallel,
    ahead,
    affected,
    prompts,
    many_tasks,
    many_files,
    much_output,
    start_up,
    mutants,
    bundles,
    edited_tests,
    reading,
)
CASES = {case.__name__.replace("_", "-"): case for case in (*_ALL, stryker, cluster)}


def main():
    listing = "cases:\n" + "\n".join(f"  {name:<13}{case.__doc__}" for name, case in CASES.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="by default all but stryker and cluster")
    names = parser.parse_args().cases or [name for name, case in CASES.items() if case in _ALL]
    if unknown := [name for name in names if name not in CASES]:
        parser.error(f"there is no case {unknown[0]}; see --help")
    git = subprocess.run(["git", "version"], capture_output=True, text=True, check=True).stdout.strip()
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, {git}")
    Workload(1).planproof()  # so that no case pays for compiling Planproof
    for name in names:
        print(f"\n{name}: {CASES[name].__doc__} (load {os.getloadavg()[0]:.1f})", flush=True)
        CASES[name]()


if __name__ == "__main__":
    main()
