"""Every internal name that the release tests use. When a module moves, mend the imports here alone."""

from contextlib import closing

import msgspec

from planproof.cli.main import planproof as command_line
from planproof.engine.fold import fold
from planproof.engine.results import Results
from planproof.engine.scheduling.agenda import agenda
from planproof.engine.state import State
from planproof.journal.store import Journal
from planproof.model import events, steps, suite_run
from planproof.model.config import AgentChoice, Budget, Config, Project
from planproof.model.judgement import Baseline, GateResult, Proof, Timing
from planproof.model.options import Options
from planproof.model.policy import Policy
from planproof.model.result import RunResult
from planproof.runner.run import Record
from planproof.steps.turn.outside_changes import Surroundings

__all__ = [
    "AgentChoice",
    "Baseline",
    "Budget",
    "Config",
    "GateResult",
    "Options",
    "Policy",
    "Project",
    "Proof",
    "Timing",
    "command_line",
    "events",
    "steps",
]

_RECEIPTS = (steps.Reply, steps.Change, steps.TurnEnded, steps.Reviewed, Surroundings)
STORED_TYPES = {
    "entry": events.Entry,
    "result": RunResult,
    "step": steps.Step,
    # A receipt's file is named after its class.
    **{f"receipt {kind.__name__}": kind for kind in _RECEIPTS},
    "evidence of commands": tuple[suite_run.Completed, ...],
    "evidence of a suite": suite_run.SuiteRun,
    "evidence of detection": tuple[Project, ...],
}


def as_json(value):
    return msgspec.json.decode(msgspec.json.encode(value))


def journal_entries(folder):
    """The entries of the only run in a journal, as JSON values."""
    with closing(Journal(folder)) as journal:
        (run,) = journal.runs()
        return as_json(journal.entries(run))


def reopen(folder, run):
    """A stored run's state and entries."""
    with closing(Journal(folder)) as journal:
        return Record(journal, run).state, journal.entries(run)


def replay(entries):
    """Fold entries given as JSON values. After each, yield the result, the live result and the steps due."""
    state, kept = State(), Results()
    for entry in entries:
        fold(state, msgspec.json.decode(msgspec.json.encode(entry), type=events.Entry))
        due = agenda(state)
        # `status` works the result out afresh, and a live run updates the one it has.
        yield as_json([Results().of(state, due, live=False), kept.of(state, due, live=True), due.steps])
