"""Turns the events of `go test -json` into a report, and back into the text that `go test` prints."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from planproof.suites.reports import Cause, Entry, Outcome
from planproof.suites.wrapping import Excerpt, Outbox, show

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FUNCTION = re.compile(r"\bfunc\s+((?:Test|Example|Fuzz)\w*)\s*\(")
_PANIC = re.compile(r"panic: |fatal error: ")
_FRAMING = re.compile(r"=== (RUN|PAUSE|CONT|NAME) |PASS$")


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    import_path: str = ""
    failed_build: str = ""


@dataclass
class Package:
    folder: Path
    test_files: list[Path]
    finished: set[str] = field(default_factory=set)

    @cached_property
    def tests(self) -> dict[str, Path]:
        """Each test function's file."""
        texts = {file: file.read_text(errors="replace") for file in self.test_files if file.is_file()}
        return {name: file for file, text in texts.items() for name in _FUNCTION.findall(text)}


@dataclass
class _Test:
    output: Excerpt = field(default_factory=Excerpt)
    paused: bool = False
    panicked: bool = False
    outcome: Outcome | None = None


@dataclass
class _Binary:
    """One start of a package's tests."""

    output: Excerpt = field(default_factory=Excerpt)
    tests: dict[str, _Test] = field(default_factory=dict)
    witnessed: bool = False


class Events:
    def __init__(
        self, outbox: Outbox, packages: dict[str, Package], word: str | None, *, as_json: bool
    ) -> None:
        """`word` is what a test binary's wrapper prints when the testing package has finished."""
        self._outbox, self._packages, self._word, self._as_json = outbox, packages, word, as_json
        self._binaries: dict[str, _Binary] = {}
        self._builds: dict[str, Excerpt] = {}
        self._interrupted: list[str] = []
        self._heard = False

    def take(self, line: str) -> None:
        try:
            event = msgspec.json.decode(line, type=_Event)
        except msgspec.DecodeError:
            event = _Event("build-output", output=line)  # as before Go 1.24
        if self._as_json:
            show(line)
        if event.action == "build-output":
            self._builds.setdefault(event.import_path, Excerpt()).add(event.output)
            self._show(event.output)
        elif event.package:
            binary = self._binaries.get(event.package) or self._binaries.setdefault(event.package, _Binary())
            if self._word and self._word in event.output:
                binary.witnessed = True
            elif event.test:
                self._about_test(event, binary)
            elif event.action == "output" and not _FRAMING.match(event.output):
                binary.output.add(event.output)
            elif event.action in _OUTCOMES:
                self._close(event, self._binaries.pop(event.package))

    def finish(self, code: int) -> int:
        """Account for a `go test` that failed before it came to any package, as on a broken go.mod."""
        if code and not self._heard:
            message = "".join(map(str, self._builds.values()))
            self._outbox.write(Entry(owner=str(Path.cwd()), cause="load", message=message))
        return code

    def take_interrupted(self) -> list[str]:
        """The packages in which a test's crash may have kept others from running."""
        interrupted, self._interrupted = self._interrupted, []
        return interrupted

    def _show(self, text: str) -> None:
        if not self._as_json:
            show(text)

    def _about_test(self, event: _Event, binary: _Binary) -> None:
        test = binary.tests.get(event.test)
        if event.action == "run" and not (test and test.outcome == "failed"):
            binary.tests[event.test] = _Test()
        elif event.action in _OUTCOMES:
            if test is None or test.outcome not in (None, "failed", _OUTCOMES[event.action]):
                self._outbox.forged(f"{event.test} has a result that no run of it gave")
            if test and test.outcome != "failed":
                test.outcome = _OUTCOMES[event.action]
                test.output = Excerpt() if test.outcome == "passed" else test.output
        elif test and event.action in ("pause", "cont"):
            test.paused = event.action == "pause"
        elif test and not _FRAMING.match(event.output):
            test.output.add(event.output)
            test.panicked = test.panicked or bool(_PANIC.match(event.output))

    def _close(self, event: _Event, binary: _Binary) -> None:
        self._heard = True
        package = self._packages.get(event.package) or Package(Path(event.package), [])
        tests = {name: test for name, test in binary.tests.items() if not name.startswith("Benchmark")}
        if event.action == "pass" and tests and self._word and not binary.witnessed:
            self._outbox.forged(f"the tests of {event.package} exited with 0 before they had finished")
            return
        crashed = _settle_crash(tests)
        for name, test in tests.items():
            if test.outcome:
                self._report(
                    package,
                    name,
                    test,
                    [each for other, each in tests.items() if _kin(name, other)]
                    if test.outcome == "failed"
                    else [],
                )
        failed = any(test.outcome == "failed" for test in tests.values())
        if failed and event.action == "pass":
            self._outbox.forged(f"the tests of {event.package} exited with 0 although some failed")
        if event.action == "fail" and not failed:
            self._report_package(package, event, binary)
        if crashed and event.package in self._packages:
            self._interrupted.append(event.package)
        self._show(str(binary.output))

    def _report(self, package: Package, name: str, test: _Test, kin: list[_Test]) -> None:
        function = name.partition("/")[0]
        file = package.tests.get(function)
        if package.test_files and not file:
            self._outbox.forged(f"{function} has a result but is in no test file")
            return
        if function == name:
            package.finished.add(name)
        cause: Cause = "crash" if any(each.panicked for each in kin) else "assertion"
        message = Excerpt()
        for each in kin or [test]:
            message.add(str(each.output) if each.outcome == test.outcome else "")
        entry = Entry(
            "case",
            str(package.folder),
            (name,),
            test.outcome or "failed",
            str(file) if file else None,
            function,
            cause,
            str(message),
        )
        self._outbox.write(entry)
        if test.outcome == "failed":
            self._show(str(test.output))

    def _report_package(self, package: Package, event: _Event, binary: _Binary) -> None:
        message = f"{self._builds.get(event.failed_build, '')}{binary.output}"
        named = (
            file
            for file in package.test_files
            if re.search(rf"(^|[ /]){re.escape(file.name)}:\d", message, re.MULTILINE)
        )
        file = next(named, None)
        cause: Cause = "crash" if binary.tests or package.finished else "load"
        self._outbox.write(
            Entry(owner=str(package.folder), file=str(file) if file else None, cause=cause, message=message)
        )


def _kin(name: str, other: str) -> bool:
    """Go prints a subtest's failure under the subtest, but its panic under the outermost test."""
    return name == other or other.startswith(f"{name}/") or name.startswith(f"{other}/")


def _settle_crash(tests: dict[str, _Test]) -> bool:
    """Blame what was running when the binary died. Returns whether the rest is worth another start."""
    if any(test.panicked and test.outcome == "failed" for test in tests.values()):
        return True
    running = [test for test in tests.values() if not test.outcome and not test.paused]
    for test in running:
        test.outcome, test.panicked = "failed", True
    return bool(running) and not any("panic: test timed out" in str(test.output) for test in running)
