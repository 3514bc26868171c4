"""What a release stored opens whole. The files under released/ are never regenerated."""

import sqlite3
from contextlib import closing
from pathlib import Path

from support.simulation import Simulation, job

from planproof.engine.record import Record
from planproof.journal.store import Journal


def test_a_run_of_schema_1_stands_where_it_stood_and_can_be_finished(tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal.db")) as database:
        database.executescript((Path(__file__).with_name("released") / "schema-1.sql").read_text())
    run = Simulation(job("unused"))
    with closing(Journal(tmp_path)) as journal:
        run.state, run.entries = Record(journal, "plan.md").state, journal.entries("plan.md")
    assert run.statuses == ["done", "done", "done", "skipped", "done", "running"]
    assert [task.attempts for task in run.result().tasks] == [2, 2, 1, 0, 1, 1]
    assert (run.task("B").overridden, run.result().usage.tokens) == ("known bug", 135)
    assert run.due()["F implement"].feedback.text == "shorter"
    run.run()
    run.decide("approve", "F")
    assert run.run().state == "done"
