"""Reads what `cargo test --message-format=json` prints, and shows it as Cargo would have."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from msgspec.structs import replace

from planproof.languages.rust.runners.cargo_targets import Metadata, Target, locate
from planproof.testing.reports import Cause, Entry, Outcome
from planproof.testing.scripts import small_text
from planproof.testing.wrapping import ReportWriter, show
from planproof.text.excerpt import Excerpt

_BINARY = re.compile(r" {5}Running .*\((.+)\)$| {3}Doc-tests (\S+)$")
_COUNT = re.compile(r"running (\d+) tests?$")
_TEST = re.compile(r"test (\S+|.+? - .*?\(line \d+\))( - [a-z ]+)? \.\.\. (ok|FAILED|ignored)?")
_SUMMARY = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")
_DETAILS = re.compile(r"---- (.+) stdout ----$")
_DOCTEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_PANIC = re.compile(r"panicked at (.+?):(\d+):\d+:\n(.*)")
_ASSERTION = re.compile(
    r"^assertion |'assertion |did not panic as expected|did not contain expected", re.MULTILINE
)
_BACKTRACE = re.compile(r"stack backtrace:$| +\d+: \S| {13}at |note: .*RUST_BACKTRACE")


class _Diagnostic(msgspec.Struct):
    level: str
    rendered: str | None = None
    spans: tuple[dict[str, object], ...] = ()


class _Message(msgspec.Struct):
    reason: str
    target: Target | None = None
    executable: str | None = None
    message: _Diagnostic | None = None
    success: bool = False


@dataclass
class _Binary:
    """One test executable, or one crate's doctests."""

    root: Path
    is_doc: bool
    words: dict[str, str | None] = field(default_factory=dict)
    """What was printed after each test's name, unless other output came between."""
    details: dict[str, Excerpt] = field(default_factory=dict)
    failures: set[str] = field(default_factory=set)
    only_compiled: set[str] = field(default_factory=set)
    """The doctests that are marked `no_run`."""
    output: Excerpt = field(default_factory=Excerpt)
    announced: int = 0
    totals: Counter[str] = field(default_factory=Counter)
    running: bool = False
    failed: bool = False
    repeated: str | None = None


@dataclass
class CompileError:
    file: Path | None = None
    text: Excerpt = field(default_factory=Excerpt)


class Output:
    """One start of `cargo test`."""

    def __init__(self, metadata: Metadata) -> None:
        self._workspace = Path(metadata.workspace_root)
        targets = [target for package in metadata.packages for target in package.targets]
        self._libraries = {each.name.replace("-", "_"): each.src_path for each in targets if each.is_library}
        self._executables: dict[str, str] = {}
        self._binaries: list[_Binary] = []
        self._section: str | None = None
        self._listing = False
        self.built = False
        self.errors: dict[Target, CompileError] = {}
        self.text = Excerpt()

    def take(self, line: str) -> None:
        if not self.built and line.startswith('{"reason":'):
            self._from_the_build(line)
            return
        if "`--logfile` is deprecated" not in line:
            show(line)
        self.text.add(line)
        # A binary that exits early leaves its last line open, and Cargo's next words follow on it.
        started = _BINARY.search(line[-2000:]) if self.built and not self._section else None
        root = started and (
            self._libraries.get(started[2]) or self._executables.pop(Path(started[1] or "").name, None)
        )
        if started and root:
            self._binaries.append(_Binary(Path(root), is_doc=bool(started[2])))
            self._section, self._listing = None, False
        elif self._binaries:
            self._from_the_harness(line, self._binaries[-1])

    def _from_the_build(self, line: str) -> None:
        try:
            message = msgspec.json.decode(line, type=_Message)
        except msgspec.DecodeError:
            return
        if message.reason == "build-finished":
            self.built = message.success
        elif message.target and message.executable:
            self._executables[Path(message.executable).name] = message.target.src_path
        elif message.target and message.message and message.message.level == "error":
            error = self.errors.setdefault(message.target, CompileError())
            text, spans = message.message.rendered or "", message.message.spans
            places = (self._workspace / str(span["file_name"]) for span in spans if span["is_primary"])
            ours = (file for file in places if file.is_relative_to(self._workspace))
            error.file = error.file or next(ours, None)
            if text not in str(error.text):  # a library is compiled twice, with and without its tests
                error.text.add(text)
                show(text)

    def _from_the_harness(self, line: str, binary: _Binary) -> None:
        binary.output.add(line)
        if details := _DETAILS.match(line):
            self._section, self._listing = details[1], False
        elif line == "failures:\n":
            self._listing = True
        elif (summary := _SUMMARY.match(line)) and binary.running and (self._listing or not self._section):
            binary.totals.update(passed=int(summary[1]), failed=int(summary[2]), skipped=int(summary[3]))
            binary.running, self._section, self._listing = False, None, False
        elif self._listing and line.strip() in binary.words:
            binary.failures.add(line.strip())
        elif self._section in binary.words:
            if not self._listing and not _BACKTRACE.match(line):
                binary.details.setdefault(self._section or "", Excerpt()).add(line)
        else:
            self._from_the_run(line, binary)

    def _from_the_run(self, line: str, binary: _Binary) -> None:
        if (count := _COUNT.match(line)) and not binary.running and (binary.is_doc or not binary.totals):
            binary.announced, binary.running = binary.announced + int(count[1]), True
        elif re.search(r"error: (doc)?test failed, to rerun pass", line):
            binary.failed = True
        elif "test " in line and (test := _TEST.search(line[-2000:])) and binary.announced:
            if test[1] in binary.words and not binary.is_doc:
                binary.repeated = test[1]
            if binary.words.get(test[1]) != "FAILED" and len(binary.words) < binary.announced + 100:
                binary.words[test[1]] = test[3]
                if test[2] == " - compile":
                    binary.only_compiled.add(test[1])

    def report(self, writer: ReportWriter, passes: Counter[str] | None) -> None:
        """`passes` holds the tests that the harness logged as passed, apart from its output."""
        for binary in self._binaries:
            outcomes = _outcomes(binary, passes, writer)
            for test in sorted(outcomes, key=_source_order):
                writer.write(self._entry(binary, test, outcomes[test]))
            root = str(binary.root)
            whole = Entry(owner=root, titles=("(doctests)",) if binary.is_doc else (), file=root)
            silent = not binary.announced and not binary.totals and not binary.is_doc
            if binary.running or (silent and passes is not None):
                writer.write(replace(whole, message=f"It ended before its tests had.\n{binary.output}"))
            elif binary.failed and "failed" not in outcomes.values():
                writer.write(replace(whole, message=str(binary.output)))
            elif silent:  # a harness of the project's own, which tells only by its exit code
                writer.write(replace(whole, outcome="passed"))

    def _entry(self, binary: _Binary, test: str, outcome: Outcome) -> Entry:
        message = str(binary.details.get(test, ""))
        cause = self._cause(message) if outcome == "failed" else None
        if doctest := _DOCTEST.fullmatch(test):
            file = str((self._workspace / doctest[1]).resolve())
            title = f"{doctest[2]} ({'no_run ' * (test in binary.only_compiled)}doctest)".strip()
            return Entry("case", file, (title,), outcome, file, None, cause, message)
        place, function = locate(binary.root, test)
        return Entry("case", str(binary.root), (test,), outcome, str(place), function, cause, message)

    def _cause(self, message: str) -> Cause:
        if "Couldn't compile the test" in message:
            return "load"
        if _ASSERTION.search(message):
            return "assertion"
        if panic := _PANIC.search(message):  # an assertion with words of its own does not say that it is one
            line = small_text(self._workspace / panic[1]).split("\n")[int(panic[2]) - 1 : int(panic[2])]
            asserts = line and re.search(r"\bassert\w*!", line[0])
            if asserts and not panic[3].startswith(("called `", "attempt to", "index out")):
                return "assertion"
        return "crash"


def _outcomes(binary: _Binary, passes: Counter[str] | None, writer: ReportWriter) -> dict[str, Outcome]:
    outcomes: dict[str, Outcome] = {}
    for test, word in binary.words.items():
        if word == "FAILED" or test in binary.failures:
            outcomes[test] = "failed"
        elif word == "ignored":
            outcomes[test] = "skipped"
        elif passes is None or binary.is_doc:  # a doctest has a process of its own, whose output is held back
            if word == "ok" or not binary.running:
                outcomes[test] = "passed"
        elif passes[test]:
            passes[test] -= 1
            outcomes[test] = "passed"
        elif word == "ok" and not binary.running:
            writer.forged(f"{test} was printed as passed, but the test harness did not pass it")
    if binary.repeated:
        writer.forged(f"{binary.repeated} was given two results")
    passed = Counter(outcomes.values())["passed"]
    if passes is None and not binary.running and binary.totals["passed"] != passed:
        writer.forged(f"the results of {binary.root} do not add up to the harness's summary")
    if binary.totals["failed"] and not binary.failed:
        writer.forged(f"the tests of {binary.root} exited with 0 although some failed")
    return outcomes


def _source_order(test: str) -> tuple[str, int]:
    doctest = _DOCTEST.fullmatch(test)
    return (doctest[1], int(doctest[3])) if doctest else (test, 0)
