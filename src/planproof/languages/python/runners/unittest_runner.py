"""Runs Python's unittest with a start-up module that listens to its results."""

from functools import partial
from pathlib import Path

from planproof.languages.python.runners.forked_mutants import with_early_mutants
from planproof.model.suite_run import SuiteRun
from planproof.testing.reports import ReportReader
from planproof.testing.runner import Runner, SuiteRequest
from planproof.testing.scripts import Call, small_text
from planproof.testing.shims import execute_with


def run(request: SuiteRequest) -> SuiteRun:
    reader = ReportReader(request, RUNNER.name)
    hook = reader.install(Path(__file__).with_name("inside") / "unittest_hook.py", "python/sitecustomize.py")
    done = execute_with(request, reader.folder, "PYTHONPATH", str(hook.parent), ("python", "python3"))
    return reader.read(done)


def _starts_unittest(call: Call) -> bool:
    django = call.after(r"manage\.py|django(-admin)?") or ()
    if "test" in django or call.after(r"(-m)?unittest") is not None:
        return True
    script = next((word for word in call.after(r"python[\d.]*") or () if not word.startswith("-")), "")
    text = small_text(call.directory / script) if script.endswith(".py") else ""
    return ("unittest" in text or "django" in text) and "pytest" not in text


RUNNER = Runner("unittest", lambda calls: any(map(_starts_unittest, calls)), partial(with_early_mutants, run))
