"""Runs as `sitecustomize` in the project's own Python, 3.6 or later, and writes a report for reports.py.

It listens to the result object of the outermost suite, so it works under any runner built on unittest.
"""

import importlib
import json
import os
import re
import sys
import time
import traceback
import unittest
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
REPORT = HERE.parent / f"{int(time.time() * 1000)}-{os.getpid()}.jsonl"
INSIDE = "PLANPROOF_INSIDE_RUNNER"
LONGEST_MESSAGE = 8000
# Two or more in a row, of which the group is the last.
LIBRARY_FRAMES = re.compile(r'(  File "[^"\n]*/lib(?:64)?/(?:python|pypy)\d.*\n(?:    .*\n)*){2,}')
RANK = {"passed": 0, "skipped": 1, "failed": 2}


def write(**entry: Any) -> None:
    with REPORT.open("ab") as report:
        report.write((json.dumps(entry, ensure_ascii=False) + "\n").encode("utf-8", "replace"))


class Unloadable(unittest.TestCase):
    """Stands for a module that raised on import, so that the other modules still run."""

    def __init__(self, module: str, error: BaseException) -> None:
        super().__init__("fail_to_load")
        self.module, self._error = module, error

    def fail_to_load(self) -> None:
        raise ImportError(f"Failed to import test module: {self.module}") from self._error


def module_file(name: str) -> str:
    """Also for a module that could not be imported, and for a name that goes on into the module."""
    known = getattr(sys.modules.get(name), "__file__", None)
    parts = name.split(".")
    stems = [Path(folder, *parts[:end]) for end in range(len(parts), 0, -1) for folder in sys.path]
    guesses = (path for stem in stems for path in (Path(f"{stem}.py"), stem / "__init__.py"))
    return os.path.realpath(known or next(filter(Path.is_file, guesses), name))


class Case:
    def __init__(self, test: Any, files: "dict[str, str]") -> None:
        self.test = test  # a suite lets go of finished tests, and their ids must not be used again
        kind = type(test)
        self.groups = (kind.__module__, f"{kind.__module__}.{kind.__qualname__}")
        self.result: Any = None
        self.name = getattr(test, "_testMethodName", None)
        self.titles = [*kind.__qualname__.split("."), self.name or str(test)]
        module = kind.__module__
        if isinstance(test, Unloadable) or module == "unittest.loader":
            module, self.name, self.titles = str(getattr(test, "module", self.name)), None, []
        elif hasattr(test, "_dt_test"):
            module, self.name, self.titles = test._dt_test.filename, None, [f"{test._dt_test.name} (doctest)"]
            files[module] = os.path.realpath(module)
        elif isinstance(test, unittest.FunctionTestCase):
            function: Any = vars(test)["_testFunc"]
            module, self.name, self.titles = function.__module__, function.__name__, [function.__name__]
        if module not in files:
            files[module] = module_file(module)
        self.file = files[module]


def failure(error: Any) -> "dict[str, str]":
    kind, value, trace = error
    text = "".join(traceback.format_exception(kind, value, trace))
    text = re.sub(r'  File "[^"\n]*(?:/unittest/|<frozen |/sitecustomize\.py).*\n(?:    .*\n)*', "", text)
    text = LIBRARY_FRAMES.sub(r"  [library frames left out]\n\1", text)
    lacks_name = kind is AttributeError and re.match(r"(module|type object) ", str(value))
    cause = "load" if issubclass(kind, (ImportError, SyntaxError)) or lacks_name else "crash"
    if issubclass(kind, AssertionError):
        cause = "assertion"
    half = LONGEST_MESSAGE // 2
    message = text if len(text) <= LONGEST_MESSAGE else f"{text[:half]}\n…\n{text[-half:]}"
    return {"outcome": "failed", "cause": cause, "message": message}


LISTENERS: "dict[str, Any]" = {
    "addSuccess": lambda: {"outcome": "passed"},
    "addSkip": lambda reason: {"outcome": "skipped", "message": str(reason)[:LONGEST_MESSAGE]},
    "addExpectedFailure": lambda error: {"outcome": "skipped", "message": "expected failure"},
    "addUnexpectedSuccess": lambda: {
        "outcome": "failed",
        "cause": "assertion",
        "message": "unexpected success",
    },
    "addFailure": failure,
    "addError": failure,
    "addSubTest": lambda subtest, error: error and failure(error),
}


class Listener:
    """Gathers the outcomes of one suite."""

    def __init__(self, suite: Any, wanted: "list[str]") -> None:
        self._files: Any = {}
        self._cases: Any = {}
        self._narrow(suite, wanted)

    def _narrow(self, suite: Any, wanted: "list[str]") -> None:
        for test in list(suite):
            if isinstance(test, unittest.BaseTestSuite):
                self._narrow(test, wanted)
                continue
            case = Case(test, self._files)
            if wanted and case.file not in wanted:
                suite._tests[:] = [other for other in suite._tests if other is not test]
            else:
                self._cases[id(test)] = case

    def tests(self) -> "list[tuple[Any, str, list[str]]]":
        """Each test that is to run, with its file and its titles."""
        return [(case.test, case.file, case.titles) for case in self._cases.values()]

    def listen_to(self, result: Any) -> None:
        for method, reading in LISTENERS.items():
            if hasattr(result, method):
                setattr(result, method, self._overhearing(getattr(result, method), reading))

    def _overhearing(self, original: Any, reading: Any) -> Any:
        def method(test: Any, *details: Any) -> Any:
            self._note(test, reading(*details))
            return original(test, *details)

        return method

    def _note(self, test: Any, result: Any) -> None:
        if not result:
            return
        if type(test).__name__ == "_SubTest":
            # One skipped subtest does not undo the others, but unittest then reports no success.
            test, result = test.test_case, {"outcome": "skipped", "message": result.get("message", "")}
        fixture = re.fullmatch(r"(\w+) \((.+)\)", getattr(test, "description", ""))
        if fixture and id(test) not in self._cases:
            cases = self._hit_by(fixture.group(1), fixture.group(2), test)
        else:
            cases = [self._cases.get(id(test)) or self._cases.setdefault(id(test), Case(test, self._files))]
        for case in cases:
            if not case.result or RANK[result["outcome"]] > RANK[case.result["outcome"]]:
                case.result = result

    def _hit_by(self, fixture: str, group: str, holder: Any) -> "list[Case]":
        """A failed set-up is the outcome of all its tests. A failed tear-down is a case of its own."""
        members = [case for case in self._cases.values() if group in case.groups]
        if fixture.startswith("setUp") and members:
            return members
        case = self._cases[id(holder)] = Case(holder, self._files)
        case.file, case.titles = members[0].file if members else module_file(group), [holder.description]
        return [case]

    def report(self) -> None:
        for case in self._cases.values():
            if case.result:
                if not case.titles and case.result["outcome"] == "failed":
                    case.result["cause"] = "load"
                write(owner=case.file, file=case.file, titles=case.titles, name=case.name, **case.result)


def disabled_assertions() -> "list[str]":
    """Return the assertion methods that now pass where they must fail."""
    must_fail = {"assertEqual": (1, 2), "assertTrue": (False,), "assertIn": (1, ()), "assertIs": (1, None)}
    disabled = []
    for name, arguments in must_fail.items():
        test: Any = type("Canary", (unittest.TestCase,), {})
        test.runTest = lambda self, name=name, arguments=arguments: getattr(self, name)(*arguments)
        result = unittest.TestResult()
        test().run(result)
        if not (result.failures or result.errors):
            disabled.append(name)
    return disabled


def load_mutants() -> Any:
    """What tries mutants, if there are any to try."""
    folder = HERE.parents[1]
    if not (folder / "planproof_mutants").exists() or not hasattr(sys, "addaudithook"):  # before Python 3.8
        return None
    sys.path.append(str(folder))
    module = importlib.import_module("planproof_mutants.for_unittest")
    sys.path.remove(str(folder))
    return module.Suite()


def hold_back_exit_code(codes: Path) -> None:
    """Let the rest of the test command run, although a test failed: see keep_going.py."""
    leave = sys.exit

    def leave_with_0(code: Any = None) -> Any:
        if code and isinstance(code, int):
            with codes.open("a") as file:
                file.write(f"{int(code)}\n")
            code = 0
        leave(code)

    vars(sys)["exit"] = leave_with_0


def install() -> None:
    settings = json.loads((HERE.parent / "settings.json").read_text(encoding="utf-8"))
    run_suite, load_name = unittest.TestSuite.run, unittest.TestLoader.loadTestsFromName
    create_tests = unittest.TestProgram.createTests
    running: Any = []
    mutants = load_mutants()

    def create(self: Any, *arguments: Any, **options: Any) -> None:
        if not running:
            write(kind="start")
        create_tests(self, *arguments, **options)

    def load(self: Any, name: str, module: Any = None) -> Any:
        try:
            return load_name(self, name, module)
        except (Exception, SystemExit) as error:
            if running or isinstance(error, unittest.SkipTest):
                raise
            return self.suiteClass([Unloadable(name, error)])

    def run(self: Any, result: Any, debug: bool = False) -> Any:
        if running:
            return run_suite(self, result, debug)
        running.append(self)
        os.environ[INSIDE] = str(HERE)
        write(kind="start")
        listener = Listener(self, settings["files"])
        listener.listen_to(result)
        result.failfast = False
        if mutants:
            mutants.around(listener.tests(), lambda: run_suite(self, result, debug))
        else:
            run_suite(self, result, debug)
        listener.report()
        for name in disabled_assertions():
            write(kind="forged", message=f"a test whose {name} must fail did not")
        write(kind="end")
        if settings["held_back"] and not result.wasSuccessful():
            hold_back_exit_code(Path(settings["held_back"]))
        running.clear()
        return result

    for owner, name, function in (
        (unittest.TestProgram, "createTests", create),
        (unittest.TestLoader, "loadTestsFromName", load),
        (unittest.TestSuite, "run", run),
    ):
        setattr(owner, name, function)


def run_hidden_sitecustomize() -> None:
    sys.path[:] = [folder for folder in sys.path if Path(folder) != HERE]
    ours = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError:
        sys.modules[__name__] = ours


if __name__ == "sitecustomize":
    if os.environ.get(INSIDE) != str(HERE):
        install()
    run_hidden_sitecustomize()
