"""What the runners under Node share: a hook in every Node process, and the reading of titles and errors."""

import dataclasses
import json
import re
import shlex
from collections.abc import Callable
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from planproof.model.suite_run import SuiteRun
from planproof.testing.reports import Entry, ReportReader
from planproof.testing.runner import SuiteRequest
from planproof.testing.scripts import Call, calls, small_text
from planproof.testing.shims import execute_with

_INSIDE = Path(__file__).with_name("inside")
_FIRST_ARGUMENT = re.compile(r"""\(\s*(["'`])((?:\\.|(?!\1)[^\\\n])*)\1\s*[,)]""")
_PLACEHOLDER = re.compile(r"%[sdifjoOp#$]|\$\{[^}]*\}|\$[\w.#]+")
_IMPORT = re.compile(
    r"\bimport\s([^;'\"]*?)\sfrom\b|\b(?:const|let|var)\s([^;=]*)=\s*(?:require|await import)\("
)
_NOT_FOUND = re.compile(
    r"Cannot find (?:module|package)|Failed to (?:resolve import|load url)|does not provide an export named"
)
_NOT_CALLABLE = re.compile(r"TypeError\b.*?: (.+?) is not a (?:function|constructor)")
_BUILT = re.compile(r"(.+/)?\.?(?:dist|build|lib|out)(?:-\w+)?/(.+)\.([cm])?js")
# A task runner would replay an earlier run's output, and start no test.
_UNCACHED = {"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true", "NX_DAEMON": "false", "WIREIT_CACHE": "none"}


def run_under_node(
    request: SuiteRequest,
    reader: ReportReader,
    starts: Callable[[Call], bool],
    reporter: str,
    options: tuple[str, ...] = (),
) -> SuiteRun:
    """Run the tests with a reporter hooked into Node. `starts` says whether a call starts the runner."""
    reader.install(_INSIDE / "report.cjs")
    reader.install(_INSIDE / reporter)
    words = ("--require", str(reader.install(_INSIDE / "hook.cjs")), *options)
    addition = " ".join(json.dumps(word, ensure_ascii=False) if " " in word else word for word in words)
    source = cache(lambda file: _Source(small_text(Path(file))))
    origin = cache(lambda file: _compiled_from(file, request.directory.resolve()))

    def refined(entry: Entry) -> Entry:
        entry = source(entry.file).refined(entry) if entry.name else entry
        return replace(entry, file=origin(entry.file)) if entry.file else entry

    def attempt(command: str) -> SuiteRun:
        uncached = dataclasses.replace(
            request,
            command=command,
            execute=lambda command, more: request.execute(command, {**_UNCACHED, **more}),
        )
        done = execute_with(uncached, reader.folder, "NODE_OPTIONS", addition, ("node",))
        return reader.read(done, refined)

    def start() -> SuiteRun:
        run = attempt(request.command)
        if run.runner or run.completed.ok or run.completed.timed_out or not request.files:
            return run
        # Only some tests are asked about, on a tree that a linter or compiler ahead of them need not like.
        bare = [_by_itself(call) for call in calls(request.command, request.directory) if starts(call)]
        again = attempt(" && ".join(filter(None, bare))) if any(bare) else run
        return run if again.cases is None else again

    run = start()
    if run.cases != () or not request.files:
        return run
    # The runner may know these files only as a compiler has written them.
    reader.start_over_with_all_files()
    return start()


def _by_itself(call: Call) -> str | None:
    """Return a command that makes only this call, with the PATH that a package manager gives a script."""
    tools = "".join(f"{folder}/node_modules/.bin:" for folder in (call.directory, *call.directory.parents))
    place = f'cd {shlex.quote(str(call.directory))} && export PATH={shlex.quote(tools)}"$PATH"'
    return call.alone and f"({place} && {call.alone})"


def _compiled_from(file: str, project: Path) -> str:
    """Return the source file of a compiled test, since that is the file that a task edits."""
    built = _BUILT.fullmatch(file.removeprefix(f"{project}/"))
    if not built:
        return file
    package, name, module_kind = built.groups("")
    typed = (f"{name}.{module_kind}ts", f"{name}.tsx")
    places = [f"{folder}{each}" for folder in ("", "src/", "test/") for each in typed]
    sources = (project / package / place for place in (*places, f"src/{name}.{module_kind}js"))
    return next((str(source) for source in sources if source.is_file()), file)


class _Source:
    """A test file's text."""

    def __init__(self, text: str) -> None:
        self._titles = {re.sub(r"\\(['\"`\\])", r"\1", found[2]) for found in _FIRST_ARGUMENT.finditer(text)}
        templates = [title for title in self._titles if _PLACEHOLDER.search(title)]
        self._templates = sorted(templates, key=lambda title: (-len(_PLACEHOLDER.sub("", title)), title))
        imports = " ".join(found[0] for found in _IMPORT.finditer(text))
        self._imported = set(re.findall(r"[\w$]+", imports))

    def refined(self, entry: Entry) -> Entry:
        lacking = entry.cause == "crash" and self._lacks_a_name(entry)
        return replace(entry, name=self._spelling(entry.name or ""), cause="load" if lacking else entry.cause)

    def _spelling(self, title: str) -> str:
        """Return a title as the source spells it, such as `adds %i` for `adds 2`."""
        if title in self._titles:
            return title
        return next((template for template in self._templates if _fills(template, title)), title)

    def _lacks_a_name(self, entry: Entry) -> bool:
        """Whether the test itself called something that the code under test does not have."""
        if _NOT_FOUND.search(entry.message.partition("\n")[0]):
            return True
        called = _NOT_CALLABLE.match(entry.message)
        frame = re.search(r"^\s+at .*", entry.message, re.MULTILINE)
        if not called or (frame and Path(entry.file or "").name not in frame[0]):
            return False
        return "." in called[1] or called[1] in self._imported


def _fills(template: str, title: str) -> bool:
    first, *middle, last = (part.replace("%%", "%") for part in _PLACEHOLDER.split(template))
    if not title.startswith(first):
        return False
    position = len(first)
    for part in middle:
        if (position := title.find(part, position)) < 0:
            return False
        position += len(part)
    return title[position:].endswith(last)
