"""Reads the results of Node's own test runner through a reporter named in NODE_OPTIONS."""

from pathlib import Path

from planproof.languages.node.runners.node_hook import run_under_node
from planproof.model.suite_run import SuiteRun
from planproof.testing.reports import ReportReader
from planproof.testing.runner import Runner, SuiteRequest
from planproof.testing.scripts import Call, calls, small_text

_REPORTER = "node-reporter.cjs"
_TO_STDOUT = "--test-reporter-destination=stdout"


def claims(command: str, directory: Path) -> bool:
    # One NODE_OPTIONS has to suit every start.
    return len(_own_output(command, directory)) == 1


def run(request: SuiteRequest) -> SuiteRun:
    reader = ReportReader(request, RUNNER.name)
    ours = (f"--test-reporter={(reader.folder / _REPORTER).as_uri()}", _TO_STDOUT)
    (theirs,) = _own_output(request.command, request.directory)
    return run_under_node(request, reader, _starts, _REPORTER, (*ours, *theirs))


def _own_output(command: str, directory: Path) -> set[tuple[str, ...]]:
    """Return, for each start of the runner, the options that keep its output beside a second reporter."""
    needs: set[tuple[str, ...]] = set()
    for call in filter(_starts, calls(command, directory)):
        options = [word.partition("=")[0] for word in call.words]
        if "--test-reporter" not in options:
            needs.add(("--test-reporter=spec", _TO_STDOUT))
        else:
            needs.add(() if "--test-reporter-destination" in options else (_TO_STDOUT,))
    return needs


def _starts(call: Call) -> bool:
    words = call.after(r"node|tsx") or ()
    return "--test" in words or any("node:test" in small_text(call.directory / word) for word in words)


RUNNER = Runner("node:test", claims, run)
