"""A worker, the coordinator and the server go away in the middle of a run."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.cluster import Cluster, Server
from support.shop import NO_SUITE, UNATTENDED, alive, note, task, wait_until

from planproof.cluster import connection, dispatch

pytestmark = pytest.mark.cluster


class Hold:
    """A turn that writes its worker's name, and the first time round waits until it is let go."""

    def __init__(self, shop):
        self._mark, self._go = shop.root / "held", shop.root / "go"
        waiting = f"until test -e {self._go} || ! test -e {self._mark}; do sleep 0.1; done"
        first_time = f"echo $WORKER $$ > {self._mark}.new; mv {self._mark}.new {self._mark}; {waiting}"
        self.turn = {"sh": f"echo $WORKER > author.txt; test -e {self._mark} || {{ {first_time}; }}"}

    def reached(self):
        wait_until(self._mark.exists)
        self.worker, self.pid = self._mark.read_text().split()

    def let_go(self):
        self._go.touch()


@pytest.fixture
def hold(shop):
    hold = Hold(shop)
    yield hold
    hold.let_go()


def three_tasks(shop, hold):
    shop.plan(task("T1"), task("T2"), task("T3"), config=NO_SUITE)
    shop.script({"T1:implement": [note("one")], "T2:implement": [hold.turn], "T3:implement": [note("three")]})


def assert_each_landed_once(shop, cluster):
    status = shop.cli("status", "--json").json
    assert [(entry["status"], entry["attempts"]) for entry in status["tasks"]] == [("done", 1)] * 3
    assert len(shop.landed()) == len(set(shop.landed())) == 3
    assert cluster.remote_refs() == ["refs/heads/main"]


def turns_of(shop, id):
    return [call for call in shop.calls("implement") if call["task"] == id]


def saved(git):
    """What author.txt holds in each unfinished attempt."""
    refs = git("for-each-ref", "--format=%(refname)", "refs/planproof/attempts/*-partial-*").split()
    return {git("show", f"{ref}:author.txt") for ref in refs}


def test_a_killed_workers_step_moves_and_its_orphans_end_when_it_restarts(shop, cluster, hold):
    three_tasks(shop, hold)
    cluster.hire("east", "west")
    run = cluster.start(*UNATTENDED)
    hold.reached()
    lost = cluster.workers[hold.worker]

    lost.end(signal.SIGKILL)

    assert run.wait(180) == 0
    assert_each_landed_once(shop, cluster)
    assert shop.git("show", "planproof/plan:author.txt") != hold.worker
    assert alive(hold.pid)
    lost.start()
    lost.await_ready()
    assert not alive(hold.pid)
    assert saved(lost.git) == {hold.worker}
    assert not lost.git("for-each-ref", "refs/planproof/cluster")
    assert not list((lost.clone / ".git/planproof/worker").iterdir())


def test_a_late_result_is_ignored(shop, cluster, hold, monkeypatch):
    three_tasks(shop, hold)
    cluster.hire("east", "west")
    monkeypatch.setattr(dispatch, "SILENCE_SECONDS", 8.0)
    with ThreadPoolExecutor() as threads:
        run = threads.submit(cluster.run_here)
        hold.reached()
        late = cluster.workers[hold.worker]
        late.process.send_signal(signal.SIGSTOP)
        hold.let_go()
        wait_until(lambda: len(turns_of(shop, "T2")) > 1 or run.done())
        late.process.send_signal(signal.SIGCONT)
        assert run.result().exit_code == 0

    assert len(shop.landed()) == 3
    winner = shop.git("show", "planproof/plan:author.txt")
    (attempt,) = shop.git(
        "for-each-ref", "--format=%(refname)", "refs/planproof/attempts/*-T2-*-implement"
    ).split()
    assert shop.git("show", f"{attempt}:author.txt") == winner != hold.worker


def test_a_restarted_coordinator_picks_up_the_step_in_flight(shop, cluster, hold):
    three_tasks(shop, hold)
    workers = cluster.hire("east", "west")
    first = cluster.start(*UNATTENDED)
    hold.reached()

    first.kill()
    first.wait()
    second = cluster.start(*UNATTENDED)
    wait_until(lambda: "".join(worker.said for worker in workers).count("Finished the baseline") == 2)
    assert alive(hold.pid)
    hold.let_go()

    assert second.wait(180) == 0
    assert_each_landed_once(shop, cluster)
    assert len(shop.calls()) == 3


def test_a_turn_that_ended_while_the_coordinator_was_dead_is_not_paid_for_again(shop, cluster, hold):
    three_tasks(shop, hold)
    (worker,) = cluster.hire("east")
    first = cluster.start(*UNATTENDED)
    hold.reached()
    first.kill()
    first.wait()
    hold.let_go()
    wait_until(lambda: "Finished the implement turn of task T2" in worker.said)

    assert cluster.run(*UNATTENDED).code == 0
    assert_each_landed_once(shop, cluster)
    assert worker.said.count("Started the implement turn of task T2") == 1


def test_a_step_that_is_no_longer_due_after_a_restart_is_ended(shop, cluster, hold):
    three_tasks(shop, hold)
    cluster.hire("east")
    first = cluster.start(*UNATTENDED)
    hold.reached()
    first.kill()
    first.wait()
    assert shop.cli("skip", "T2").code == 0

    assert cluster.run(*UNATTENDED).statuses == ["done", "skipped", "done"]
    assert not alive(hold.pid)
    assert saved(shop.git) == {"east"}


@pytest.fixture
def mortal(shop, tmp_path):
    """A cluster with a server of its own."""
    server = Server(tmp_path)
    server.start()
    cluster = Cluster(shop, server.address)
    yield server, cluster
    cluster.close()
    server.kill()


def test_the_server_is_killed_and_comes_back(shop, hold, mortal):
    server, cluster = mortal
    three_tasks(shop, hold)
    cluster.hire("east", "west")
    run = cluster.start(*UNATTENDED)
    hold.reached()

    server.kill()
    hold.let_go()
    wait_until(lambda: "Finished the implement turn of task T2" in cluster.workers[hold.worker].said)
    server.start()

    assert run.wait(240) == 0, shop.cli("status")
    assert_each_landed_once(shop, cluster)


def test_a_server_that_stays_away_ends_the_run_which_can_be_resumed(shop, hold, mortal, monkeypatch):
    server, cluster = mortal
    three_tasks(shop, hold)
    cluster.hire("east")
    with ThreadPoolExecutor() as threads:
        run = threads.submit(cluster.run_here)
        hold.reached()
        monkeypatch.setattr(connection, "OUTAGE_SECONDS", 1.0)
        server.kill()
        assert "has stopped answering" in str(run.exception())

    server.start()
    hold.let_go()
    assert cluster.run(*UNATTENDED).code == 0
    assert_each_landed_once(shop, cluster)


def test_a_run_whose_last_worker_leaves_says_so(shop, cluster, hold, monkeypatch):
    three_tasks(shop, hold)
    (worker,) = cluster.hire("east")
    with ThreadPoolExecutor() as threads:
        run = threads.submit(cluster.run_here)
        hold.reached()
        monkeypatch.setattr(dispatch, "FIRST_ROLL_CALL_SECONDS", 1.0)
        monkeypatch.setattr(dispatch, "ROLL_CALL_SECONDS", 1.0)
        assert worker.end() == 143
        assert "No worker for this repository" in str(run.exception())

    assert not alive(hold.pid)
    assert saved(shop.git) == {"east"}
    assert cluster.remote_refs() == ["refs/heads/main"]


def test_activity_is_shown_and_an_interrupt_ends_the_remote_processes(shop, cluster, hold):
    shop.plan(task("T1", f"Run: `{hold.turn['sh']}`"), config=NO_SUITE)
    cluster.hire("east")
    run = cluster.start(*UNATTENDED)
    hold.reached()
    shown = ".git/planproof/runs/*/logs/*-implement.now"
    wait_until(lambda: any(": echo $WORKER" in file.read_text() for file in shop.repo.glob(shown)))

    run.terminate()

    assert run.wait(90) == 143
    assert not alive(hold.pid)
    assert saved(shop.git) == {"east"}
    assert cluster.remote_refs() == ["refs/heads/main"]


def test_a_step_that_ends_every_worker_ends_the_run(shop, cluster):
    shop.plan(task("T1"), config=NO_SUITE)
    workers = cluster.hire("east", "west", "north", "south")
    for worker in workers:
        (shop.root / f"{worker.clone.name}.pid").write_text(str(worker.process.pid))
    shop.script({"T1:implement": [{"sh": f"kill $(cat {shop.root}/$WORKER.pid); sleep 100"}]})

    ran = cluster.run(*UNATTENDED)

    assert ran.code == 2, ran
    assert "A worker was lost 3 times during the implement turn of task T1" in ran.err
    assert ran.json["tasks"][0]["attempts"] == 0
