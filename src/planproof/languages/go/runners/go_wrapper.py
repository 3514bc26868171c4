"""Stands in for `go`: runs `go test` uncached, and goes on where a panic ended a package's tests."""

import os
import re
import shutil
import uuid
from itertools import takewhile
from pathlib import Path

import msgspec

from planproof.languages.go.runners.go_events import Events, Package, Style
from planproof.mutation.compiled.recording import Recording
from planproof.testing.reports import Entry
from planproof.testing.wrapping import ReportWriter, answer, exec_program, options_and_operands, stream

_VALUED = re.compile(
    r"--?(test\.)?(C|p|o|run|skip|list|count|cpu|parallel|timeout|shuffle|tags|mod|modfile|overlay|pgo|pkgdir|exec"
    r"|toolexec|vet|outputdir|compiler|buildmode|installsuffix|bench|benchtime|fuzz|fuzztime|fuzzminimizetime"
    r"|covermode|coverpkg|trace|(asm|gc|gccgo|ld)flags|\w+profile|\w+profilerate|mutexprofilefraction)"
)
_REPORTING = ("json", "v", "shuffle", "vet", "bench", "cover", "covermode", "coverpkg", "coverprofile")
_COMPILE_ERROR = re.compile(r"(.+?\.go):(\d+)(?::\d+)?: ")
_MOST_RESTARTS = 25


class _Listed(msgspec.Struct, rename="pascal"):
    import_path: str
    dir: str = ""
    test_go_files: tuple[str, ...] = ()
    x_test_go_files: tuple[str, ...] = ()


class _Arguments:
    def __init__(self, words: list[str]) -> None:
        end = words.index("-args") if "-args" in words else len(words)
        self._rest = words[end:]
        groups = options_and_operands(words[:end], _VALUED)
        # The packages stand together. A later operand is the value of a flag that the tests define.
        before = list(takewhile(_name, groups))
        operands = takewhile(lambda group: not _name(group), groups[len(before) :])
        self.patterns = [group[0] for group in operands]
        self._options = before + groups[len(before) + len(self.patterns) :]

    def given(self, *names: str) -> list[tuple[str, ...]]:
        return [group for group in self._options if _name(group) in names]

    def words(self, packages: list[str], *added: str) -> list[str]:
        return ["-json", *self.without(("json",), packages, *added)]

    def without(self, names: tuple[str, ...], packages: list[str], *added: str) -> list[str]:
        kept = [group for group in self._options if group not in self.given("count", "failfast", *names)]
        spelled = ["=".join(group) for group in kept]
        return ["-count=1", *packages, *spelled, *added, *self._rest]


def _name(group: tuple[str, ...]) -> str:
    return group[0].lstrip("-").removeprefix("test.").partition("=")[0] if group[0].startswith("-") else ""


def main(folder: str, words: list[str]) -> int:
    go, *rest = words
    for start in (0, 1):  # `go -C dir test` and `go test -C dir`
        if rest[start : start + 1] == ["-C"] and "test" in rest[:3] and Path(rest[start + 1]).is_dir():
            os.chdir(rest[start + 1])
            del rest[start : start + 2]
    arguments = _Arguments(rest[1:])
    if rest[:1] != ["test"] or arguments.given("c", "list", "n", "h", "help") or not shutil.which(go):
        return exec_program([go, *rest])
    writer = ReportWriter(Path(folder))
    recording = Recording.asked_for()
    code = _record(go, arguments, writer, recording) if recording else _test(go, arguments, writer)
    writer.write(Entry("end"))
    return code


def _test(go: str, arguments: _Arguments, writer: ReportWriter) -> int:
    packages = _packages(go, arguments)
    patterns, narrowing = arguments.patterns, []
    if writer.wanted and packages and not any(pattern.endswith(".go") for pattern in patterns):
        folders = {file.parent for file in writer.wanted}
        patterns = [path for path, package in packages.items() if package.folder in folders]
        tests = (test for path in patterns for test in packages[path].tests.items())
        names = [name for name, file in tests if file in writer.wanted]
        if not patterns:
            return 0
        if names and not arguments.given("run") and "-run" not in os.environ.get("GOFLAGS", ""):
            narrowing = [f"-run={_exactly(names)}"]

    word = None if arguments.given("exec") or _runs_elsewhere(go) else uuid.uuid4().hex
    witness = [f"-exec=/bin/sh '{writer.folder / 'go-test-binary.sh'}' {word}"] if word else []
    style: Style = "json" if arguments.given("json") else "verbose" if arguments.given("v") else "brief"
    events = Events(writer, packages, word, style)
    code = events.finish(stream([go, "test", *arguments.words(patterns, *witness, *narrowing)], events.take))
    skipped = [group[1] for group in arguments.given("skip")[-1:]]
    for _ in range(_MOST_RESTARTS):
        for path in events.take_interrupted():
            skip = "-skip=" + "|".join([_exactly(sorted(packages[path].finished)), *skipped])
            stream([go, "test", *arguments.words([path], *witness, *narrowing, skip)], events.take)
    return code


def _record(go: str, arguments: _Arguments, writer: ReportWriter, recording: Recording) -> int:
    """Build the tests of the packages that hold the wanted files or, in the later stage, of all others."""
    if arguments.given("exec") or _runs_elsewhere(go):
        return recording.refuse()
    folders = {file.parent for file in writer.wanted}
    likely = recording.stage == "likely"
    packages = [path for path, each in _packages(go, arguments).items() if (each.folder in folders) == likely]
    recorder = " ".join(f"'{word}'" for word in recording.recorder("temporary"))
    words = arguments.without(_REPORTING, packages, "-vet=off", f"-exec={recorder}")
    return recording.build([go, "test", *words], _COMPILE_ERROR) if packages else recording.report([])


def _exactly(names: list[str]) -> str:
    return f"^({'|'.join(names)})$"


def _runs_elsewhere(go: str) -> bool:
    """Whether Go needs a program of the user's to start the test binaries."""
    settings = answer([go, "env", "GOFLAGS", "GOARCH"])
    return b"-exec" in settings or settings.endswith(b"wasm\n")


def _packages(go: str, arguments: _Arguments) -> dict[str, Package]:
    building = ["=".join(group) for group in arguments.given("tags", "mod", "modfile", "overlay", "race")]
    listing = answer([go, "list", "-e", "-find", "-json", *building, *arguments.patterns])
    packages = {}
    for text in re.findall(rb"^\{$.*?^\}$", listing, re.MULTILINE | re.DOTALL):
        listed = msgspec.json.decode(text, type=_Listed)
        if listed.dir:
            folder = Path(listed.dir).resolve()
            files = [folder / name for name in (*listed.test_go_files, *listed.x_test_go_files)]
            packages[listed.import_path] = Package(folder, files)
    return packages
