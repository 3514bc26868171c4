"""Runs Vitest, Jest, Mocha and node:test, each with a reporter of ours beside the user's."""

from planproof.languages.node.runners.node_hook import run_under_node
from planproof.model.suite_run import SuiteRun
from planproof.testing.reports import ReportReader
from planproof.testing.runner import Runner, SuiteRequest
from planproof.testing.scripts import Call, calls, packages_behind, small_text

_TO_STDOUT = "--test-reporter-destination=stdout"


def _runner(name: str, program: str, reporter: str) -> Runner:
    def starts(call: Call) -> bool:
        return call.after(program) is not None

    return Runner(
        name,
        claims=lambda reached: any(map(starts, reached)),
        run=lambda request: run_under_node(request, ReportReader(request, name), starts, reporter),
        may_run=lambda reached: name in packages_behind(reached),
    )


def _run_node_test(request: SuiteRequest) -> SuiteRun:
    reader, reporter = ReportReader(request, NODE_TEST.name), "node-reporter.cjs"
    ours = (f"--test-reporter={(reader.folder / reporter).as_uri()}", _TO_STDOUT)
    (theirs,) = _own_output(calls(request.command, request.directory))
    return run_under_node(request, reader, _starts_node_test, reporter, (*ours, *theirs))


def _own_output(reached: list[Call]) -> set[tuple[str, ...]]:
    """Return, for each start of the runner, the options that keep its output beside a second reporter."""
    needs: set[tuple[str, ...]] = set()
    for call in filter(_starts_node_test, reached):
        options = [word.partition("=")[0] for word in call.words]
        if "--test-reporter" not in options:
            needs.add(("--test-reporter=spec", _TO_STDOUT))
        else:
            needs.add(() if "--test-reporter-destination" in options else (_TO_STDOUT,))
    return needs


def _starts_node_test(call: Call) -> bool:
    words = call.after(r"node|tsx") or ()
    return "--test" in words or any("node:test" in small_text(call.directory / word) for word in words)


VITEST = _runner("vitest", r"vitest(\.mjs|@.+)?", "vitest-reporter.mjs")
JEST = _runner("jest", r"jest(\.js|@.+)?", "jest-reporter.cjs")
MOCHA = _runner("mocha", r"_?mocha(\.js|@.+)?|ts-mocha", "mocha-reporter.cjs")
# One NODE_OPTIONS has to suit every start.
NODE_TEST = Runner("node:test", lambda reached: len(_own_output(reached)) == 1, _run_node_test)
