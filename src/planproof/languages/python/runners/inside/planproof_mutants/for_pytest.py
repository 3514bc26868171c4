"""The pytest plugin that tries mutants. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

import pytest

from .session import FOLDER, ORDERS, Framework, Observer, Session

_ORDERING_MARKS = ("order", "run", "dependency", "depends", "incremental")


class Plugin(Framework):
    def __init__(self) -> None:
        self._session = Session()
        self._release: Callable[[], None] = lambda: None
        self._observer: Observer | None = None
        self._results: set[str] = set()
        if not ORDERS["after_the_suite"]:
            self._session.watch_imports()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, None, None]:
        if not ORDERS["after_the_suite"] and hasattr(config.option, "numprocesses"):
            config.option.numprocesses, config.option.dist = 0, "no"
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        plugins = session.config.pluginmanager
        if plugins.has_plugin("dsession") or hasattr(session.config, "workerinput"):
            return None
        files = {item.path for item in session.items}
        names = {file: os.path.relpath(file.resolve(), ORDERS["directory"]) for file in files}
        self.tests = {f"{names[item.path]}::{item.nodeid.partition('::')[2]}": item for item in session.items}

        def mute() -> None:
            for plugin in plugins.get_plugins():
                if type(plugin).__module__ == "planproof_pytest_plugin":
                    plugins.unregister(plugin)

        if ORDERS["after_the_suite"]:
            self._release = self._session.after_the_suite(self, mute)
            return None
        mute()
        self._session.instead_of_the_suite(self)
        return True

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self._release()

    def has_fixed_place(self, id: str) -> bool:
        return any(mark.name in _ORDERING_MARKS for mark in self.tests[id].iter_markers())

    def prepare(self, ids: list[str]) -> None:
        for id in ids:
            _ = self.tests[id].location  # slow to find, and then cached

    def run(self, ids: list[str], observer: Observer) -> None:
        self._observer = observer
        items = [self.tests[id] for id in ids]
        factory = getattr(items[0].config, "_tmp_path_factory", None)
        if factory:  # or each fork would push an earlier run's folder out of the system's
            factory._given_basetemp, factory._basetemp = FOLDER.resolve() / "tmp", None
        for index, item in enumerate(items):
            # Describing a failure takes longer than most tests do.
            item.repr_failure = item._repr_failure_py = lambda *_, **__: "failed"
            self._results.clear()
            following = items[index + 1] if index + 1 < len(items) else None
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            result = next((each for each in ("failed", "passed") if each in self._results), "skipped")
            if not observer.test_ended(ids[index], result):
                break
        with suppress(Exception):
            items[0].session._setupstate.teardown_exact(None)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed or report.when == "call":
            self._results.add(report.outcome)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, None, None]:
        yield
        if self._observer and fixturedef.scope != "function":
            self._observer.shared_setup_ended()
