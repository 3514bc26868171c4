"""Runs inside the project's pytest, and writes what happens there as lines of JSON.

It is copied out of Planproof, so it needs only the standard library, Python 3.8 and pytest 7.
PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections import Counter
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from types import CodeType, FrameType, TracebackType
from typing import Any

import pytest

_FOLDER = Path(os.environ["PLANPROOF_PYTEST"])
_ORDERS = json.loads((_FOLDER / "orders.json").read_bytes())
_WANTED = {Path(name) for name in _ORDERS["files"]}
_ON_THE_WAY = {folder for path in _WANTED for folder in path.parents}
# Taken now, as tests replace the file system and the json module with fakes. A file object would be
# reported as unclosed at exit, after the error of a pytest that cannot start.
_append = partial(os.write, os.open(_FOLDER / "events.jsonl", os.O_WRONLY | os.O_APPEND | os.O_CREAT))
_encode = json.JSONEncoder().encode
_LACKS_A_NAME = re.compile(r"has no attribute|is not defined|unexpected keyword|positional argument")
_LIBRARY = re.compile(r"(^|/)lib(64)?/(python|pypy)\d|^<frozen ")
_MOST_TRACEBACKS_IN_A_FILE = 10
_ENVIRONMENT = os.environ.get("TOX_ENV_NAME", "")


def _tell(event: str, **facts: object) -> None:
    _append(_encode({"event": event, "environment": _ENVIRONMENT, **facts}).encode() + b"\n")


_IS_WORKER = os.environ.get("PYTEST_XDIST_TESTRUNUID") not in (None, _ORDERS["outer_run"])
if not _IS_WORKER:
    _tell("started")


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    # The earliest hook, so that mutants can be followed through what the conftest files import.
    if (_FOLDER.parent / "planproof_mutants").exists() and not _IS_WORKER:
        sys.path.append(str(_FOLDER.parent))
        mutants = import_module("planproof_mutants.for_pytest")
        sys.path.remove(str(_FOLDER.parent))
        pluginmanager.register(mutants.Plugin())


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    if _ORDERS["serial"] and hasattr(config.option, "numprocesses"):
        config.option.numprocesses, config.option.dist = 0, "no"
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # One failure must not hide the outcomes of the tests after it.
    config.option.continue_on_collection_errors = True
    config.option.maxfail = 0
    config.pluginmanager.register(_Witness(config))


def _leave_the_environment() -> None:
    """Take the plugin out of the environment, so that a pytest which the tests start runs without it."""
    os.environ.pop("PLANPROOF_PYTEST", None)
    for name, separator, ours in (
        ("PYTEST_PLUGINS", ",", __name__),
        ("PYTHONPATH", os.pathsep, str(_FOLDER)),
    ):
        rest = [part for part in os.environ.pop(name, ours).split(separator) if part != ours]
        if rest:
            os.environ[name] = separator.join(rest)


class _Witness:
    """Records what pytest reports."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._failures: Counter[str] = Counter()
        self._traceback_style = config.getoption("tbstyle", "auto")
        self._bodies: dict[pytest.Item, CodeType | None] = {}

    def pytest_sessionstart(self) -> None:
        _tell("root", text=str(self._config.rootpath))
        if not self._config.pluginmanager.has_plugin("dsession"):  # xdist's workers have yet to load us
            _leave_the_environment()

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if not _WANTED or collection_path.name == "__init__.py":
            return None
        path = collection_path.resolve()
        return None if path in _WANTED or path in _ON_THE_WAY else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if isinstance(item, pytest.Function):
            self._bodies[item] = _code(item.obj)

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if _WANTED:  # a file that the command names is collected whatever we say
            items[:] = [item for item in items if item.path.resolve() in _WANTED]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        _tell("collected", ids=[item.nodeid for item in session.items])
        # Registered after every conftest, so that no other wrapper stands between it and a test.
        self._config.pluginmanager.register(_Bystander(self._config, self._bodies))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._report(report, "collect")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        # For each traceback pytest parses the test's whole file, which takes minutes if thousands fail.
        has_many = self._failures[nodeid.partition("::")[0]] >= _MOST_TRACEBACKS_IN_A_FILE
        self._config.option.tbstyle = "line" if has_many else self._traceback_style

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self._report(report, report.when)

    def _report(self, report: pytest.CollectReport | pytest.TestReport, when: str) -> None:
        if report.failed:
            self._failures[report.nodeid.partition("::")[0]] += 1
        if _IS_WORKER:
            return
        is_subtest = hasattr(report, "context")
        if is_subtest and not report.failed:
            return
        outcome = "skipped" if hasattr(report, "wasxfail") and not report.failed else report.outcome
        for traceback, _, _ in getattr(report.longrepr, "chain", ()):
            _drop_library_frames(traceback)
        text = report.longreprtext[-20_000:].encode(errors="replace").decode() if report.failed else ""
        _tell("report", id=report.nodeid, when=when, outcome=outcome, text=text)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not _IS_WORKER:
            _tell("finished")
            if _WANTED:  # in `pytest a && pytest b`, the wanted files may be the second one's
                session.exitstatus = 0
            elif self._failures and session.exitstatus and _ORDERS["held_back"]:  # see keep_going.py
                with Path(_ORDERS["held_back"]).open("a") as codes:
                    codes.write(f"{int(session.exitstatus)}\n")
                session.exitstatus = 0


class _Bystander:
    """Records what each test really did, before any hook can change the outcome."""

    def __init__(self, config: pytest.Config, bodies: dict[pytest.Item, CodeType | None]) -> None:
        self._bodies = bodies
        hooks = (config.hook.pytest_pyfunc_call, config.hook.pytest_runtest_call)
        callers = [hook.function for caller in hooks for hook in caller.get_hookimpls()]
        self._project_calls_tests = not all(map(_is_installed, callers))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        body = self._bodies.get(item)
        probe = _Probe(body) if body and self._is_diverted(item, body) and not sys.getprofile() else None
        outcome = yield
        fate = probe.end() if probe else "returned"
        # For unittest's cases pytest notes the exception instead of raising it.
        noted = getattr(item, "_excinfo", None)
        error = outcome.excinfo[1] if outcome.excinfo else noted[0].value if noted else None
        _tell("called", id=item.nodeid, outcome=fate if error is None else _cause(error, item))

    def _is_diverted(self, item: Any, body: CodeType) -> bool:
        """Whether the project's own code has a say in how this test is called."""
        swapped = _code(item.obj) is not body and not _is_installed(item.obj)
        return self._project_calls_tests or swapped or not _is_installed(item.runtest)


class _Probe:
    """Catches the frame of a test's body as it starts, and costs nothing from then on."""

    def __init__(self, body: CodeType) -> None:
        self._body = body
        self._frame: FrameType | None = None
        sys.setprofile(self._watch)
        self._threading = sys.modules.get("threading")
        if self._threading:
            self._threading.setprofile(self._watch)

    def _watch(self, frame: FrameType, event: str, _: object) -> None:
        if self._frame is None and event == "call" and frame.f_code is self._body:
            self._frame = frame
        if self._frame is not None:
            sys.setprofile(None)

    def end(self) -> str:
        from opcode import opname

        sys.setprofile(None)
        if self._threading:
            self._threading.setprofile(None)
        if self._frame is None:
            return "bypassed"
        return "returned" if "RETURN_" in opname[self._body.co_code[self._frame.f_lasti]] else "crash"


def _drop_library_frames(traceback: Any) -> None:
    """Keep the project's own frames and, if a library raised the error, where it did and what it said."""

    def is_own(entry: Any) -> bool:
        return not _LIBRARY.search(getattr(getattr(entry, "reprfileloc", None), "path", ""))

    entries = list(traceback.reprentries)
    if entries and not is_own(last := entries[-1]):
        last.lines = [line for line in last.lines if line.startswith("E ")]
        last.style, last.reprfuncargs, last.reprlocals = "short", None, None
    kept = [*filter(is_own, entries[:-1]), *entries[-1:]]
    if len(kept) < len(entries):
        traceback.reprentries = kept
        traceback.extraline = traceback.extraline or "[library frames left out]"


def _code(function: object) -> CodeType | None:
    return getattr(function, "__code__", None)


def _is_installed(function: object) -> bool:
    code = _code(function)
    if code is None:
        return False
    return "-packages" in code.co_filename or function.__module__.startswith("_pytest.")


def _cause(error: BaseException, item: pytest.Item) -> str:
    if isinstance(error, (AssertionError, pytest.fail.Exception)) or "DocTestFailure" in type(error).__name__:
        return "assertion"
    if isinstance(error, ImportError):
        return "load"
    if isinstance(error, (AttributeError, NameError, TypeError)):
        with suppress(Exception):  # an exception of the project's may not even print
            text = str(error)
            asked_by_test = _last_file(error.__traceback__) == str(item.path) and "'NoneType'" not in text
            if "does not have the attribute" in text or (asked_by_test and _LACKS_A_NAME.search(text)):
                return "load"
    return "crash"


def _last_file(trace: TracebackType | None) -> str | None:
    while trace and trace.tb_next:
        trace = trace.tb_next
    return trace.tb_frame.f_code.co_filename if trace else None
