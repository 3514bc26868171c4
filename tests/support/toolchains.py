"""The other languages' tools in a sealed environment, and a way to run a suite with them."""

import os
import shutil
import tempfile
from pathlib import Path

from planproof.languages.table import runners
from planproof.model.config import Project
from planproof.testing.runner import SuiteRequest
from planproof.testing.suite import run_suite
from planproof.workspace.processes.processes import Processes
from support.programs import HOST_ENVIRONMENT, TOOLS, program

CARGO_TOML = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
GO_MOD = "module example.invalid/shop\n\ngo 1.21\n"


def _on_path(environment, *programs):
    """Only these: the folder that one stands in may also hold an agent."""
    folder = Path(tempfile.mkdtemp(prefix="tools", dir=environment["HOME"]))
    for each in programs:
        (folder / each.name).symlink_to(each)
    return environment | {"PATH": f"{folder}{os.pathsep}{environment['PATH']}"}


def with_node(environment):
    quiet = {"npm_config_update_notifier": "false", "npm_config_offline": "true"}
    return _on_path(environment, *map(program, ("node", "npm", "npx"))) | quiet


def link_node_modules(folder):
    """Put the runners where every project under this folder finds them."""
    (folder / "node_modules").symlink_to(program("vitest").parent.parent)


def with_go(environment):
    settings = {
        "GOCACHE": str(TOOLS / "go-build"),
        "GOTOOLCHAIN": "local",
        "GOPROXY": "off",
        "CGO_ENABLED": "0",
    }
    return _on_path(environment, program("go"), program("gofmt")) | settings


def with_java(environment):
    """Debian's Maven and JDK are on the sealed PATH already."""
    settings = {
        "MAVEN_OPTS": f"-Dmaven.repo.local={TOOLS / 'java/repository'}",
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # these start sooner
        "GRADLE_USER_HOME": str(TOOLS / "gradle-home"),
    }
    return _on_path(environment, TOOLS / "gradle/bin/gradle") | settings


def with_cargo(environment):
    home = Path(HOST_ENVIRONMENT["HOME"])
    path = os.pathsep.join([HOST_ENVIRONMENT["PATH"], str(home / ".cargo" / "bin")])
    folder = Path(shutil.which("cargo", path=path) or program("cargo")).parent
    rustup = {"RUSTUP_HOME": HOST_ENVIRONMENT.get("RUSTUP_HOME") or str(home / ".rustup")}
    return _on_path(environment, *(folder / name for name in ("cargo", "rustc", "rustdoc"))) | rustup


class Suite:
    """A project in a folder whose name has a space, and runs of its tests."""

    def __init__(self, root, environment):
        self.root, self.environment = root, environment
        self.directory = root / "the project"
        self.directory.mkdir()

    def write(self, files):
        for name, text in files.items():
            path = self.directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return self

    def run(self, command, *files, junit=None):
        processes = Processes("suite", self.root / "ledger")

        def execute(command, variables):
            env = self.environment | dict(variables)
            return processes.run(command, cwd=self.directory, env=env, timeout=180)

        scratch = Path(tempfile.mkdtemp(prefix="scratch ", dir=self.root))
        project = Project(test=command, junit=junit)
        return run_suite(
            SuiteRequest(project, command, self.directory, scratch, self.environment, execute, files),
            runners(),
        )


def outcomes(run):
    """Each id's outcome; for a failure, its cause."""
    assert run.cases is not None, run.completed.output
    return {case.id: case.cause or case.outcome for case in run.cases}


def case(run, id):
    return next(each for each in run.cases if each.id == id)
