"""Gets between a test command and its runner, wherever in its scripts the runner is started."""

import os
import re
import shlex
import sys
from pathlib import Path

from planproof.model.suite_run import Completed, SuiteRun
from planproof.testing.reports import ReportReader
from planproof.testing.runner import SuiteRequest
from planproof.testing.scripts import calls


def execute_with(
    request: SuiteRequest, folder: Path, variable: str, addition: str, programs: tuple[str, ...]
) -> Completed:
    """Run the command with `addition` at the start of a variable, even if a script sets that anew."""
    separator = os.pathsep if variable.endswith("PATH") else " "
    inherited = request.environment.get(variable)
    variables = {variable: f"{addition}{separator}{inherited}" if inherited else addition}
    command = request.command
    setting = re.compile(rf"(?<![^\s;&(]){variable}=(?!\S*\${{?{variable}|\"[^\"]*\${{?{variable})")
    if not re.search(r"\s-\w*c\s", command):  # inside a quoted command, our quotes would end theirs
        command = setting.sub(lambda found: found[0] + shlex.quote(addition + separator), command)
    reached = calls(request.command, request.directory)
    if any(word.startswith(f"{variable}=") for call in reached for word in call.words):
        ours = shlex.quote(addition)
        put_back = f'export {variable}={ours}"{separator}${variable}"'
        restore = f'case "${variable}" in *{ours}*) ;; *) {put_back};; esac'
        for program in programs:
            _shim(folder, program, f'{restore}\nexec {program} "$@"')
        variables["PATH"] = _path(request, folder)
    return request.execute(command, variables)


def run_wrapped(request: SuiteRequest, program: str, wrapper: str, *helpers: Path) -> SuiteRun:
    """Run the tests so that `wrapper`, a module, gets each call of `program` as `main(folder, words)`."""
    reader = ReportReader(request, program)
    for helper in helpers:
        reader.install(helper)
    folder = reader.folder
    start = (
        f"import sys; sys.path[:] = {[entry for entry in sys.path if entry]!r}; "
        f"from {wrapper} import main; from planproof.testing.wrapping import run_main; "
        f"sys.exit(run_main(main, {str(folder)!r}, sys.argv[1:]))"
    )
    launcher = _shim(folder, "planproof-wrap", f'exec {shlex.join([sys.executable, "-I", "-c", start])} "$@"')
    _shim(folder, program, f'exec {shlex.quote(str(launcher))} {program} "$@"')
    # A program that is named by its path, or found on a PATH that the command sets, would miss the shim.
    bare = f"|{program}" if "PATH=" in request.command else ""
    place = rf"""(?:'[^']*/{program}'|"[^"]*/{program}"|[^\s;&|()'"]*/{program}{bare})"""
    direct = re.compile(rf"(?<![^\s;&|(]){place}(?=\s+(?:\+\S+\s+)?test\b)")
    command = direct.sub(lambda found: f"{shlex.quote(str(launcher))} {found[0]}", request.command)
    return reader.read(request.execute(command, {"PATH": _path(request, folder)}))


def _shim(folder: Path, name: str, body: str) -> Path:
    """Write a script that first takes its own folder off the PATH, so that it finds the real program."""
    script = folder / "bin" / name
    script.parent.mkdir(exist_ok=True)
    own = shlex.quote(f":{script.parent}:")
    script.write_text(
        "#!/bin/sh\n"
        "PATH=:$PATH:\n"
        f"while :; do case $PATH in *{own}*) ;; *) break;; esac\n"
        f"  PATH=${{PATH%%{own}*}}:${{PATH#*{own}}}\n"
        "done\n"
        "PATH=${PATH#:}; PATH=${PATH%:}\n"
        f"{body}\n"
    )
    script.chmod(0o755)
    return script


def _path(request: SuiteRequest, folder: Path) -> str:
    return f"{folder / 'bin'}{os.pathsep}{request.environment.get('PATH', os.defpath)}"
