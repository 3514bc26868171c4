import sqlite3
from contextlib import closing

import pytest

from planproof.journal.store import Journal
from planproof.model.errors import PlanproofError
from planproof.model.events import Halted, Opened


def test_runs_are_kept_apart_and_listed_latest_first(tmp_path):
    with closing(Journal(tmp_path)) as journal:
        for run in ("a.md", "b.md", "a.md"):
            journal.append(run, Opened("n", run))
        assert journal.runs() == ["a.md", "b.md"]
        assert [entry.number for entry in journal.entries("a.md", after=1)] == [3]


def test_reading_creates_nothing(tmp_path):
    assert Journal(tmp_path / "state").entries("a.md") == []
    assert not (tmp_path / "state").exists()


def test_a_name_that_is_not_utf8_can_be_stored(tmp_path):
    with closing(Journal(tmp_path)) as journal:
        journal.append("a.md", Halted("caf\udce9.txt"))
        assert journal.entries("a.md")[0].event.cause == "caf?.txt"


def test_a_newer_journal_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal.db")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(PlanproofError, match="Upgrade"):
        Journal(tmp_path).runs()


def test_a_damaged_journal_names_the_mend(tmp_path):
    (tmp_path / "journal.db").write_text("not a database" * 100)
    with pytest.raises(PlanproofError, match="Move it away"):
        Journal(tmp_path).runs()
