"""Tries mutants with the tests of a unittest suite."""

from __future__ import annotations

import os
import unittest
from collections.abc import Callable
from typing import Any

from .session import ORDERS, Framework, Observer, Session


class Suite(Framework):
    def __init__(self) -> None:
        self._session = Session()
        if not ORDERS["after_the_suite"]:
            self._session.watch_imports()

    def around(self, cases: list[tuple[Any, str, list[str]]], run_suite: Callable[[], object]) -> None:
        """Try the mutants after `run_suite` or in its place. A case is a test, its file and its titles."""
        self.tests = {
            "::".join((os.path.relpath(file, ORDERS["directory"]), *titles)): test
            for test, file, titles in cases
        }
        if ORDERS["after_the_suite"]:
            release = self._session.after_the_suite(self, lambda: None)
            run_suite()
            release()
        else:
            self._session.instead_of_the_suite(self)

    def run(self, ids: list[str], observer: Observer) -> None:
        result = _Result({id(self.tests[name]): name for name in ids}, observer)
        unittest.TestSuite(self.tests[name] for name in ids).run(result)


class _Result(unittest.TestResult):
    def __init__(self, names: dict[int, str], observer: Observer) -> None:
        super().__init__()
        self._names, self._observer = names, observer
        self._result = "skipped"

    def startTest(self, test: unittest.TestCase) -> None:
        self._observer.shared_setup_ended()
        self._result = "skipped"

    def addSuccess(self, test: unittest.TestCase) -> None:
        self._result = "passed"

    def addFailure(self, test: unittest.TestCase, err: Any = None) -> None:
        self._result = "failed"
        if not isinstance(test, unittest.TestCase):  # a class's or a module's fixture
            self.stopTest(test)

    addError = addUnexpectedSuccess = addFailure

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self._result = "failed"

    def stopTest(self, test: unittest.TestCase) -> None:
        if not self._observer.test_ended(self._names.get(id(test), str(test)), self._result):
            self.stop()
