"""Runs Python's unittest with a start-up module that listens to its results."""

from pathlib import Path

from planproof.model.suite_run import SuiteRun
from planproof.testing.reports import ReportReader
from planproof.testing.runner import Runner, SuiteRequest
from planproof.testing.scripts import Call, calls, small_text
from planproof.testing.shims import execute_with


def claims(command: str, directory: Path) -> bool:
    return any(map(_starts_unittest, calls(command, directory)))


def run(request: SuiteRequest) -> SuiteRun:
    reader = ReportReader(request, RUNNER.name)
    hook = reader.install(Path(__file__).with_name("inside") / "unittest_hook.py", "python/sitecustomize.py")
    return reader.read(
        execute_with(request, reader.folder, "PYTHONPATH", str(hook.parent), ("python", "python3"))
    )


def _starts_unittest(call: Call) -> bool:
    if call.after(r"(-m)?unittest") is not None or "test" in (
        call.after(r"manage\.py|django(-admin)?") or ()
    ):
        return True
    script = next((word for word in call.after(r"python[\d.]*") or () if not word.startswith("-")), "")
    text = small_text(call.directory / script) if script.endswith(".py") else ""
    return ("unittest" in text or "django" in text) and "pytest" not in text


RUNNER = Runner("unittest", claims, run)
