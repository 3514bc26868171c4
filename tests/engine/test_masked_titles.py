import pytest
from support.simulation import Simulation, job

from planproof.journal.store import Journal
from planproof.model import events
from planproof.model.options import Options
from planproof.runner.run import Record
from planproof.text.secrets import MASK

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


@pytest.mark.parametrize("landed_here", [True, False])
@pytest.mark.parametrize(
    ("title", "in_trailer", "status"),
    [
        (f"Revoke [old] {TOKEN}", f"Revoke [old] {MASK}", "done"),
        pytest.param(f"Revoke {TOKEN}", f"Revoke {TOKEN}", "done", id="not a secret when it landed"),
        pytest.param("Revoke hunter2 now", f"Revoke {MASK} now", "done", id="no longer a secret"),
        pytest.param(f"Revoke {TOKEN}", f"Rotate {MASK}", "pending", id="another task"),
    ],
)
def test_a_trailer_names_its_task_whatever_counts_as_a_secret(title, in_trailer, status, landed_here):
    run = Simulation(job("T1", title=title))
    if landed_here:
        run.run()
    run.trailers = [events.Trailer("T1", in_trailer, "commit")]
    run.open()
    assert run.statuses == [status]


def test_a_secret_in_the_flags_is_masked_in_the_result(tmp_path):
    run = Simulation(job("T1"), rules={"options": Options(agent_cmd=f"agent {TOKEN}")})
    record = Record(Journal(tmp_path), "plan.md")
    for entry in run.entries:
        record.append(entry.event)
    record.journal.close()
    assert record.result(live=False).flags == ("--agent-cmd", f"agent {MASK}")
