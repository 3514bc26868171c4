"""Stands in for `cargo`: runs `cargo test`, target by target where one of them does not compile."""

import json
import os
import re
import shutil
import threading
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from planproof.languages.rust.runners.cargo_output import Output
from planproof.languages.rust.runners.cargo_targets import Metadata, Package, Part, parts_of
from planproof.mutation.compiled.recording import Recording
from planproof.testing.reports import Entry
from planproof.testing.wrapping import ReportWriter, answer, exec_program, options_and_operands, stream

_PACKAGES = ("-p", "--package", "--exclude", "--workspace", "--all")
_TARGETS = (
    *("--lib", "--doc", "--bin", "--test", "--example", "--bench"),
    *("--bins", "--tests", "--examples", "--benches", "--all-targets"),
)
_OURS = ("-q", "--quiet", "-v", "-vv", "--verbose", "--color", "--message-format", "--no-fail-fast")
_OURS_IN_HARNESS = (
    *("-q", "--quiet", "--color", "--format", "--logfile"),
    *("--nocapture", "--no-capture", "--show-output", "--fail-fast"),
)
_VALUED = re.compile(
    r"-[pjFZ]|--(package|exclude|bin|test|example|bench|features|jobs|profile|target|target-dir|manifest-path"
    r"|config|color|message-format|format|logfile|skip|test-threads)"
)
_CANNOT_LOG = re.compile(
    r"^error: (Unrecognized option: 'logfile'|io error when listing tests)", re.MULTILINE
)
_COMPILE_ERROR = re.compile(r"(.+?\.rs):(\d+):\d+: error")
_Options = list[tuple[str, ...]]


def main(folder: str, words: list[str]) -> int:
    groups = options_and_operands(words[1:], _VALUED)
    command = next((group for group in groups if not group[0].startswith(("-", "+"))), None)
    idle = {"--no-run", "--list", "--help", "-h"}.intersection(words)
    if command not in (("test",), ("t",)) or idle or not shutil.which(words[0]):
        return exec_program(words)
    groups.remove(command)
    toolchain = [groups.pop(0)[0]] if groups and groups[0][0].startswith("+") else []
    end = groups.index(("--",)) if ("--",) in groups else len(groups)
    os.environ.pop("RUST_TEST_NOCAPTURE", None)
    os.environ.update(CARGO_TERM_QUIET="false", CARGO_TERM_VERBOSE="false")
    writer = ReportWriter(Path(folder))
    program, options, harness = [words[0], *toolchain], groups[:end], groups[end + 1 :]
    if recording := Recording.asked_for():
        code = _record(program, options, harness, recording)
    else:
        code = _Cargo(program, options, harness, writer).test()
    writer.write(Entry("end"))
    return code


def _record(program: list[str], options: _Options, harness: _Options, recording: Recording) -> int:
    """Build the tests or, in the later stage, the doctests, each of which is compiled by itself."""
    chosen = _among(options, *_TARGETS)
    doctests = recording.stage == "rest"
    if chosen and doctests != (chosen == ["--doc"]):
        return recording.report([])
    recorder = json.dumps(recording.recorder("doctest" if doctests else "lasting"), ensure_ascii=False)
    words = [
        *program,
        "test",
        *_except(options, *_OURS),
        *([] if chosen else ["--doc" if doctests else "--tests"]),
        *("--message-format=short", "--color=never", "--no-fail-fast"),
        *("--config", f'target."cfg(all())".runner={recorder}'),
        "--",
        *_except(harness, *_OURS_IN_HARNESS),
    ]
    # A doctest that should panic fails when it is only recorded, and Cargo fails where there is no library.
    return recording.build(words, _COMPILE_ERROR, may_fail=doctests)


def _among(options: _Options, *names: str) -> list[str]:
    return [word for group in options if group[0] in names for word in group]


def _except(options: _Options, *names: str) -> list[str]:
    return [word for group in options if group[0] not in names for word in group]


class _Cargo:
    def __init__(
        self, program: list[str], options: _Options, harness: _Options, writer: ReportWriter
    ) -> None:
        self._program, self._options, self._harness, self._writer = program, options, harness, writer
        asked = ["metadata", "--no-deps", "--format-version=1", *_among(options, "--manifest-path")]
        try:
            self._metadata = msgspec.json.decode(answer([*program, *asked]), type=Metadata)
        except msgspec.DecodeError:
            self._metadata = Metadata()
        # Only Rust's own harness is sure to know --logfile.
        benches = _among(options, "--all-targets", "--benches", "--bench")
        self._logs = not self._metadata.has_own_harness(benches=bool(benches))

    def test(self) -> int:
        parts = [part for package in self._packages() for part in parts_of(package) if self._selects(part)]
        if self._writer.wanted and parts:
            wanted = [part for part in parts if any(map(part.may_hold, self._writer.wanted))]
            return self._one_by_one(wanted, parts)
        code, output = self._start(_among(self._options, *_PACKAGES, *_TARGETS))
        if output.built:
            return code
        if not (output.errors and parts):
            self._writer.write(Entry(owner=str(Path.cwd()), cause="load", message=str(output.text)))
        elif not self._one_by_one(parts, parts):  # what is broken holds no tests, like an example
            for target, error in output.errors.items():
                root = target.src_path
                self._writer.write(Entry(owner=root, file=root, cause="load", message=str(error.text)))
        return code

    def _packages(self) -> list[Package]:
        def named(package: Package, *options: str) -> bool:
            patterns = (group[1].partition("@")[0] for group in self._options if group[0] in options)
            return any(fnmatchcase(package.name, pattern) for pattern in patterns)

        packages, default = self._metadata.packages, self._metadata.workspace_default_members
        if _among(self._options, "--workspace", "--all"):
            return [package for package in packages if not named(package, "--exclude")]
        if _among(self._options, "-p", "--package"):
            return [package for package in packages if named(package, "-p", "--package")]
        return [package for package in packages if not default or package.id in default]

    def _selects(self, part: Part) -> bool:
        chosen = [group for group in self._options if group[0] in _TARGETS]
        plurals = [(f"{part.selector[0]}s",), ("--tests",), ("--all-targets",)]
        by_plural = part.selector != ("--doc",) and any(group in chosen for group in plurals)
        return not chosen or part.selector in chosen or by_plural

    def _one_by_one(self, wanted: list[Part], parts: list[Part]) -> int:
        codes = [0]
        broken: dict[Package, Output] = {}
        for selector in dict.fromkeys(part.selector for part in wanted):
            alike = [part for part in parts if part.selector == selector]
            if not broken:
                # With the user's own packages, Cargo picks the same features as in a whole run.
                code, output = self._start([*_among(self._options, *_PACKAGES), *selector])
                if output.built or len(self._packages()) == 1:
                    codes.append(self._settle(alike[0], code, output, broken))
                    continue
            for part in alike:
                if part.package in broken:  # its library does not compile, and everything else needs that
                    codes.append(self._settle(part, 101, broken[part.package], broken))
                else:
                    codes.append(self._settle(part, *self._start(["-p", part.package.id, *selector]), broken))
        return max(codes)

    def _settle(self, part: Part, code: int, output: Output, broken: dict[Package, Output]) -> int:
        """Report a part that did not compile as one failed case."""
        if output.built:
            return code
        if "requires the features" in str(output.text):
            return 0
        if any(target.is_library for target in output.errors) and not part.target.is_library:
            broken[part.package] = output
        own = output.errors.get(part.target)
        root = part.target.src_path
        message = "".join(str(error.text) for error in output.errors.values()) or str(output.text)
        titles = ("(doctests)",) if part.selector == ("--doc",) else ()
        file = str(own.file.resolve()) if own and own.file else root
        self._writer.write(Entry(owner=root, titles=titles, file=file, cause="load", message=message))
        return code

    def _start(self, selection: list[str]) -> tuple[int, Output]:
        output = Output(self._metadata)
        ours = ["--no-fail-fast", "--message-format=json", "--color=never"]
        theirs = _except(self._options, *_OURS, *_PACKAGES, *_TARGETS)
        harness = _except(self._harness, *_OURS_IN_HARNESS)
        with _logged_passes(self._writer.folder) as (log, passes):
            harness += [f"--logfile={log}"] if self._logs else []
            code = stream([*self._program, "test", *theirs, *selection, *ours, "--", *harness], output.take)
        if self._logs and _CANNOT_LOG.search(str(output.text)):
            self._logs = False
            return self._start(selection)
        output.report(self._writer, passes if self._logs else None)
        return code, output


@contextmanager
def _logged_passes(folder: Path) -> Iterator[tuple[Path, Counter[str]]]:
    """The harness's log, which a test's prints cannot reach. A pipe, as each binary would empty a file."""
    passes: Counter[str] = Counter()
    # rustdoc splits its arguments at spaces.
    log = Path("/tmp" if " " in str(folder) else folder, f"planproof-{uuid.uuid4().hex}.log")
    os.mkfifo(log, 0o600)
    pipe = os.open(log, os.O_RDWR)

    def collect() -> None:
        with open(pipe, errors="replace", encoding="utf-8", closefd=False) as lines:
            for line in iter(lines.readline, "\0\n"):
                if line.startswith("ok "):
                    passes[line[3:-1]] += 1

    reader = threading.Thread(target=collect, daemon=True)
    reader.start()
    try:
        yield log, passes
    finally:
        os.write(pipe, b"\n\0\n")
        reader.join()
        os.close(pipe)
        log.unlink()
