"""The closing report of a pytest-optimizer run, and what it offers next."""

from importlib.resources import files
from pathlib import Path

from planproof.model.display import counted
from planproof.model.judgement import Timing
from planproof.model.plan import RecordedTiming
from planproof.model.result import RunResult, TaskResult
from planproof.plans.records import fit, gates_by_result, rewrite
from planproof.plans.workflows.optimizer.memory import LogEntry

OFFERS = (
    "Scan again for further speed-ups (pytest-optimizer-00-scan)",
    "Add a git-ignored pytest plugin that records timings",
    "Stop here",
)


def closing(result: RunResult, log: list[LogEntry], recorded: RecordedTiming | None) -> str:
    if result.state not in ("done", "failed"):
        return ""
    logged = {entry.id: entry for entry in log}
    applied = [task for task in result.tasks if task.status == "done"]
    skipped = [task for task in result.tasks if task.status in ("failed", "blocked", "skipped")]
    count = f"{len(applied)} of {counted(len(result.tasks), 'speed-up')}"
    headline = f"Dry run: {count} verified, nothing committed" if result.dry_run else f"Applied {count}"
    if result.timing and result.timing.gain > 0:
        headline += f", {result.timing.gain:.2f} s recovered"
    if result.timing and result.timing.dropped:
        headline += f"; {result.timing.dropped_in_words}"
    sections = {
        "Applied": [_applied(task, logged.get(task.id)) for task in applied],
        "Skipped": [_skipped(task, logged.get(task.id)) for task in skipped],
        "Result": _result(result.timing, recorded) if result.timing else ["The suite was not timed."],
    }
    lists = (f"## {title}\n\n- " + "\n- ".join(lines or ["None."]) for title, lines in sections.items())
    return "\n\n".join([f"# {headline}", *lists]) + "\n"


def _applied(task: TaskResult, entry: LogEntry | None) -> str:
    commit = task.commit or (entry and entry.commit_sha)
    verification = gates_by_result(task)
    if task.overridden:
        verification.append(f"overridden by a person: {fit(task.overridden)}")
    name = f"`{fit(commit)[:7]}` " if commit else ""
    return f"{name}{fit(task.title)} ({fit(task.id)}); {'; '.join(verification) or 'from an earlier run'}"


def _skipped(task: TaskResult, entry: LogEntry | None) -> str:
    earlier = entry.skip_reason if entry and not task.history else None
    return f"{fit(task.id)}: {fit(earlier or task.reason or 'it lies before the resume point')}"


def _result(timing: Timing, recorded: RecordedTiming | None) -> list[str]:
    baseline = "the base commit, timed again in turns with it" if timing.base_retimed else "the baseline"
    if timing.gain > 0:
        recovered = f"{timing.gain:.2f} s ({timing.gain / timing.before:.0%})"
    elif timing.gain < 0:
        recovered = f"none; the suite is {-timing.gain:.2f} s slower"
    else:
        recovered = f"none; the difference is within the noise band of {timing.noise:.2f} s"
    median = f"median of {counted(timing.runs, 'serial run')}"
    lines = [
        f"The suite takes {timing.after:.2f} s ({median}), against {timing.before:.2f} s for {baseline}.",
        f"Total recovered: {recovered}.",
        _tests(timing),
    ]
    if timing.as_configured is not None:
        lines.append(f"With its new settings, parallel runs allowed, it takes {timing.as_configured:.2f} s.")
    if recorded and timing.base_retimed:
        where = "" if recorded.same_machine else ", timed elsewhere or with other tools"
        lines.append(f"baseline.json has {recorded.median:.2f} s{where}. No figure above rests on it.")
    return lines


def _tests(timing: Timing) -> str:
    if timing.tests is None:
        return "It is not known whether fewer tests run: there are no per-test outcomes."
    ran = f"{timing.tests[0]} ran at the base, and {timing.tests[1]} run now"
    if not timing.dropped:
        return f"No test has stopped running: {ran}."
    return f"{timing.dropped_in_words}, at least under the same name: {ran}."


def take_offer(root: Path, choice: int) -> str:
    if choice == 0:
        return "In your agent, run `pytest-optimizer-00-scan`. Then come back with `planproof run`."
    if choice != 1:
        return ""
    folder = root / ".pytest-optimizer"
    plugin = files(__package__).joinpath("timings_plugin.txt").read_bytes()
    # The folder ignores itself, so that the project's own .gitignore need not change.
    rewrite(folder / ".gitignore", lambda data: data or b"*\n")
    rewrite(folder / "record_timings.py", lambda data: data or plugin)
    return (
        "Wrote .pytest-optimizer/record_timings.py. To record timings.json beside it, run\n"
        "`PYTHONPATH=.pytest-optimizer pytest -p record_timings`."
    )
