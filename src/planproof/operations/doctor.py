"""Checks everything that a run needs, without calling a model."""

import os
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from shutil import which
from typing import Literal, NamedTuple

from planproof.agents.choose import billing_warnings, choose_agent, confines
from planproof.agents.table import AGENTS
from planproof.journal.evidence_cache import EvidenceCache
from planproof.languages.table import TOOLING
from planproof.model.config import AgentChoice, Config
from planproof.model.display import counted, one_line
from planproof.model.errors import PlanproofError
from planproof.model.judgement import Baseline
from planproof.project.config import load_config
from planproof.project.config_file import find_config
from planproof.project.gaps import gaps
from planproof.steps.commit.git_settings import pin_committing
from planproof.steps.commit.hook_preflight import try_hooks
from planproof.steps.verify.baseline import baseline_of
from planproof.steps.verify.evidence_runner import EvidenceRunner
from planproof.workspace.git.command import inherited_environment
from planproof.workspace.git.repository import Repository
from planproof.workspace.preflight import git_version, preflight
from planproof.workspace.processes import sandbox
from planproof.workspace.processes.processes import Processes
from planproof.workspace.workspace import Workspace


class Diagnosis(NamedTuple):
    topic: str
    level: Literal["ok", "warning", "problem"]
    """A problem stops a run."""
    text: str
    mend: str = ""


def examine(folder: Path, on_activity: Callable[[str], None]) -> Iterator[Diagnosis]:
    """Yield a diagnosis for each topic, going on after a problem wherever that is possible."""
    try:
        repository = Repository.require(folder)
    except PlanproofError as error:
        yield _problem("git", error)
        return
    config = Config()
    try:
        config = load_config(repository.root)
        yield _settings(repository, config)
        yield from (Diagnosis("config", "warning", gap) for gap in gaps(repository.root, config.projects))
    except PlanproofError as error:
        yield _problem("config", error)
    try:
        warnings = preflight(repository, config)
        yield Diagnosis("git", "ok", f"{git_version(repository)}, and commits can be made")
        yield from (Diagnosis("checkout", "warning", warning) for warning in warnings)
    except PlanproofError as error:
        yield _problem("git", error)
    processes = Processes(f"doctor_{uuid.uuid4().hex}", repository.state_dir / "doctor")
    agent = None
    roles = {"agent": config.agent, "reviewer": config.reviewer, "fallback": config.fallback_agent}
    for role, name in roles.items():
        if role != "agent" and not name:
            continue
        command = config.agent_cmd if role == "agent" or name in ("command", "acp") else None
        try:
            choice = choose_agent(name, command, None)
            agent = choice if role == "agent" else agent
            yield from _agent(role, choice, processes)
            if require_sandbox := AGENTS[choice.name].own_sandbox:
                require_sandbox(config)
        except PlanproofError as error:
            yield _problem(role, error)
    yield _confinement(config, agent)
    if head := repository.resolve("HEAD"):
        workspace = Workspace.open(repository, config, processes, TOOLING, confined=confines(agent, config))
        yield from _try_baseline(workspace, head, on_activity) if config.projects else ()
        yield from _try_hooks(workspace, head, on_activity)


def _problem(topic: str, error: PlanproofError) -> Diagnosis:
    return Diagnosis(topic, "problem", error.cause, error.mend)


def _settings(repository: Repository, config: Config) -> Diagnosis:
    file = find_config(repository.root)
    if not any(project.test for project in config.projects):
        mend = "Set `test` in planproof.toml, which `planproof init` writes."
        return Diagnosis("config", "warning", "No test command is known, so the suite is unchecked.", mend)
    lines = [file.name if file else "no file; the commands are detected"]
    for project in config.projects:
        place = "" if project.dir == "." else f"  (in {project.dir})"
        lines += [each + place for each in (*project.setup, *project.checks, project.test) if each]
    return Diagnosis("config", "ok", "\n  ".join(lines))


def _agent(role: str, choice: AgentChoice, processes: Processes) -> Iterator[Diagnosis]:
    if choice.command:
        yield Diagnosis(role, "ok", f"`{choice.command}` is configured, and was not started")
        return
    done = processes.run([choice.name, "--version"], cwd=Path("/"), env=inherited_environment(), timeout=60)
    if not done.ok:
        mend = f"Install it again: npm install -g {AGENTS[choice.name].package}"
        raise PlanproofError(f"`{which(choice.name)} --version` failed: {one_line(done.output)}", mend)
    yield Diagnosis(role, "ok", f"{choice.name}: {one_line(done.output, 60)}; its login was not tried")
    yield from (Diagnosis(role, "warning", text) for text in billing_warnings(choice, os.environ))


def _confinement(config: Config, agent: AgentChoice | None) -> Diagnosis:
    if config.sandbox == "off":
        return Diagnosis("sandbox", "ok", "switched off in the config")
    if obstacle := sandbox.unavailable():
        text = f"Agents and their tests cannot be confined: {obstacle}."
        if config.sandbox == "on":
            return Diagnosis("sandbox", "problem", text, 'Install bubblewrap, or set sandbox = "auto".')
        return Diagnosis("sandbox", "warning", text, 'Install bubblewrap (Linux), or set sandbox = "off".')
    if agent and not confines(agent, config):
        return Diagnosis("sandbox", "ok", 'not used for your own command, unless sandbox = "on"')
    return Diagnosis("sandbox", "ok", "bubblewrap works")


def _try_baseline(workspace: Workspace, head: str, on_activity: Callable[[str], None]) -> Iterator[Diagnosis]:
    """Run set-up, checks and suite in a pooled worktree, which the first run then finds ready."""
    try:
        on_activity("setting up a worktree")
        with workspace.gate_worktree(head) as worktree:
            place = worktree.path
        yield Diagnosis("set-up", "ok", f"{place} is ready")
        with tempfile.TemporaryDirectory(prefix="planproof-") as scratch:
            evidence = EvidenceRunner(workspace, EvidenceCache(Path(scratch)), on_activity, commit=head)
            baseline = baseline_of(evidence)
    except PlanproofError as error:
        yield _problem("set-up", error)
        return
    if baseline.failing_checks:
        text = f"These fail already, so only new errors count: {', '.join(baseline.failing_checks)}"
        yield Diagnosis("checks", "warning", text, f"Run them in {place} to see why.")
    elif checks := sum(len(project.checks) for project in workspace.config.projects):
        yield Diagnosis("checks", "ok", f"{counted(checks, 'check')} passed")
    if any(project.test for project in workspace.config.projects):
        yield _suite(baseline)


def _try_hooks(workspace: Workspace, head: str, on_activity: Callable[[str], None]) -> Iterator[Diagnosis]:
    committing = pin_committing(workspace.repository)
    if not committing.has_hooks:
        return
    on_activity("trying the commit hooks")
    on_current = workspace.config.rules.land == "current" and workspace.repository.current_branch()
    sample = ["Add a discount\n\nIt is a sample.\n", "feat: add a discount\n\nIt is a sample.\n"]
    try:
        warnings = try_hooks(workspace, committing, on_current or "planproof/plan", head, [sample])
    except PlanproofError as error:
        yield _problem("hooks", error)
        return
    yield from (Diagnosis("hooks", "warning", warning) for warning in warnings)
    if not warnings:
        yield Diagnosis("hooks", "ok", "they take a harmless change, and a sample message")


def _suite(baseline: Baseline) -> Diagnosis:
    if baseline.dead:
        mend = baseline.mend or (
            "A worktree holds only what is committed. Start what the tests need, list ignored files under "
            "`copy`, or mend `setup` or `test` in planproof.toml. `run --accept-baseline` goes on regardless."
        )
        return Diagnosis("suite", "problem", baseline.dead, mend)
    if baseline.tests is None:
        mend = "If the runner can write JUnit XML, name that file as `junit` in planproof.toml."
        return Diagnosis("suite", "warning", "It passes, but only its exit code can be read.", mend)
    if not baseline.tests:
        return Diagnosis("suite", "warning", "It has no tests, so it is unchecked until a task adds some.")
    if baseline.failing:
        tally = f"{len(baseline.failing)} of {counted(baseline.tests, 'test')}"
        text = f"Failing already: {tally}, such as {baseline.failing[0]}."
        return Diagnosis("suite", "warning", text, "Mend them if you can: until then they guard nothing.")
    return Diagnosis("suite", "ok", f"{counted(baseline.tests, 'test')}, none failing")
