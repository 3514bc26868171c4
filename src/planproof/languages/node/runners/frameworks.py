"""Runs Vitest, Jest and Mocha, each through a reporter that the Node hook adds to its arguments."""

from planproof.languages.node.runners.node_hook import run_under_node
from planproof.testing.reports import ReportReader
from planproof.testing.runner import Runner
from planproof.testing.scripts import Call, calls, packages_behind


def _runner(name: str, program: str, reporter: str) -> Runner:
    def starts(call: Call) -> bool:
        return call.after(program) is not None

    return Runner(
        name,
        claims=lambda command, directory: any(map(starts, calls(command, directory))),
        run=lambda request: run_under_node(request, ReportReader(request, name), starts, reporter),
        may_run=lambda command, directory: name in packages_behind(command, directory),
    )


VITEST = _runner("vitest", r"vitest(\.mjs|@.+)?", "vitest-reporter.mjs")
JEST = _runner("jest", r"jest(\.js|@.+)?", "jest-reporter.cjs")
MOCHA = _runner("mocha", r"_?mocha(\.js|@.+)?|ts-mocha", "mocha-reporter.cjs")
