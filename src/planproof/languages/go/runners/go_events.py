"""Turns the events of `go test -json` into a report, and back into the text that `go test` prints."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec

from planproof.testing.reports import Cause, Entry, Outcome
from planproof.testing.wrapping import ReportWriter, show
from planproof.text.excerpt import Excerpt

Style = Literal["brief", "verbose", "json"]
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

    def declares(self, test: str) -> bool:
        """Whether this is a test of the package, and not a benchmark or a name that was only printed."""
        return test.partition("/")[0] in self.tests if self.test_files else not test.startswith("Benchmark")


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
        self, writer: ReportWriter, packages: dict[str, Package], word: str | None, style: Style
    ) -> None:
        """`word` is what a test binary's wrapper prints when the testing package has finished."""
        self._writer, self._packages, self._word, self._style = writer, packages, word, style
        self._binaries: dict[str, _Binary] = {}
        self._builds: dict[str, Excerpt] = {}
        self._interrupted: list[str] = []
        self._heard = False

    def take(self, line: str) -> None:
        try:
            event = msgspec.json.decode(line, type=_Event)
        except msgspec.DecodeError:
            event = _Event("build-output", output=line)  # as before Go 1.24
        is_witness = bool(self._word and self._word in event.output)
        if self._style != "brief" and not is_witness:
            show(line if self._style == "json" else event.output)
        if event.action == "build-output":
            self._builds.setdefault(event.import_path, Excerpt()).add(event.output)
            self._show(event.output)
        elif event.package:
            binary = self._binaries.get(event.package) or self._binaries.setdefault(event.package, _Binary())
            if is_witness:
                binary.witnessed = True
            elif event.test:
                self._about_test(event, binary)
            elif event.action == "output" and not _FRAMING.match(event.output):
                binary.output.add(event.output)
            elif event.action in _OUTCOMES:
                self._close(event, self._binaries.pop(event.package))

    def finish(self, code: int) -> int:
        """Account for a `go test` that failed before it came to any package, as on a broken go.mod."""
        message = "".join(map(str, self._builds.values()))
        if code and not self._heard and not message.endswith("no packages to test\n"):
            self._writer.write(Entry(owner=str(Path.cwd()), cause="load", message=message))
        return code

    def take_interrupted(self) -> list[str]:
        """The packages in which a test's crash may have kept others from running."""
        interrupted, self._interrupted = self._interrupted, []
        return interrupted

    def _show(self, text: str) -> None:
        if self._style == "brief":
            show(text)

    def _about_test(self, event: _Event, binary: _Binary) -> None:
        test = binary.tests.get(event.test)
        if event.action == "run" and not (test and test.outcome == "failed"):
            binary.tests[event.test] = _Test()
        elif event.action in _OUTCOMES:
            if test is None or test.outcome not in (None, "failed", _OUTCOMES[event.action]):
                self._writer.forged(f"{event.test} has a result that no run of it gave")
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
        tests = {name: test for name, test in binary.tests.items() if package.declares(name)}
        if event.action == "pass" and tests and self._word and not binary.witnessed:
            self._writer.forged(f"the tests of {event.package} exited with 0 before they had finished")
            return
        crashed = _settle_crash(tests)
        for name, test in tests.items():
            # A function that a crash cut short is started again, and its subtests are reported then.
            if test.outcome and tests.get(name.partition("/")[0], test).outcome:
                self._report(package, name, test, tests)
        failed = any(test.outcome == "failed" for test in tests.values())
        if failed and event.action == "pass":
            self._writer.forged(f"the tests of {event.package} exited with 0 although some failed")
        if event.action == "fail" and not failed:
            self._report_package(package, event, binary)
        if crashed and event.package in self._packages:
            self._interrupted.append(event.package)
        self._show(str(binary.output))

    def _report(self, package: Package, name: str, test: _Test, tests: dict[str, _Test]) -> None:
        function = name.partition("/")[0]
        file = package.tests.get(function)
        package.finished.add(function)
        cause: Cause | None = None
        message = test.output
        if test.outcome == "failed":
            self._show(str(test.output))
            related = (each for other, each in tests.items() if _are_related(name, other))
            kin = [each for each in related if each.outcome == "failed"]
            cause, message = "crash" if any(each.panicked for each in kin) else "assertion", Excerpt()
            for each in kin:
                message.add(str(each.output))
        owner, place = str(package.folder), str(file) if file else None
        self._writer.write(
            Entry("case", owner, (name,), test.outcome or "failed", place, function, cause, str(message))
        )

    def _report_package(self, package: Package, event: _Event, binary: _Binary) -> None:
        message = f"{self._builds.get(event.failed_build, '')}{binary.output}"
        patterns = {str(file): rf"(?m)(^|[ /]){re.escape(file.name)}:\d" for file in package.test_files}
        cause: Cause = "crash" if binary.tests or package.finished else "load"
        file = next((file for file, pattern in patterns.items() if re.search(pattern, message)), None)
        self._writer.write(Entry(owner=str(package.folder), file=file, cause=cause, message=message))


def _are_related(name: str, other: str) -> bool:
    """Whether one test is or contains the other. Go prints a subtest's panic under the outermost test."""
    return name == other or other.startswith(f"{name}/") or name.startswith(f"{other}/")


def _settle_crash(tests: dict[str, _Test]) -> bool:
    """Blame what was running when the binary died. Returns whether the rest is worth another start."""
    if any(test.panicked and test.outcome == "failed" for test in tests.values()):
        return True
    running = [test for test in tests.values() if not test.outcome and not test.paused]
    for test in running:
        test.outcome, test.panicked = "failed", True
    return bool(running) and not any("panic: test timed out" in str(test.output) for test in running)
