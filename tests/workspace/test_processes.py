import os
import subprocess
import sys
import threading

import pytest
from support.shop import alive

from planproof.model.errors import CancelledError
from planproof.workspace.processes import processes as module
from planproof.workspace.processes.processes import Processes


@pytest.fixture
def processes(tmp_path):
    return Processes(f"test{os.getpid()}", tmp_path / "ledger")


@pytest.fixture
def run(processes, tmp_path):
    return lambda command, **options: processes.run(
        command, cwd=tmp_path, env=os.environ, **{"timeout": 60} | options
    )


def test_a_child_has_a_session_of_its_own_and_no_terminal(run):
    probe = "import os, sys; print(os.getsid(0) == os.getpid(), repr(sys.stdin.read())); open('/dev/tty')"
    done = run([sys.executable, "-uc", probe])
    assert done.output.startswith("True ''")
    assert "OSError" in done.output


@pytest.mark.parametrize(
    "escape",
    [
        "",
        "env -i",
        f"{sys.executable} -c 'import os, sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])'",
        pytest.param("env -i setsid", marks=pytest.mark.skipif(sys.platform != "linux", reason="Linux only")),
    ],
)
def test_no_descendant_outlives_a_normal_exit_and_a_stranger_is_left_alone(run, escape):
    with subprocess.Popen(["sleep", "60"]) as stranger:
        done = run(
            f"{escape} /bin/sh -c '>up; exec /bin/sleep 300' & echo $!; until [ -e up ]; do sleep 0.01; done"
        )
        assert done.ok
        assert not alive(done.output)
        assert alive(stranger.pid)
        stranger.kill()


@pytest.mark.slow
def test_a_child_that_ignores_sigterm_is_killed(run, monkeypatch):
    monkeypatch.setattr(module.orphans, "GRACE_SECONDS", 0.1)
    done = run("trap '' TERM; echo $$; while :; do sleep 1; done", idle_timeout=0.5)
    assert done.timed_out == "idle"
    assert not alive(done.output.split()[0])


def test_output_keeps_the_idle_timeout_off_but_not_the_total_one(run):
    assert run("while :; do echo .; sleep 0.01; done", idle_timeout=30, timeout=0.3).timed_out == "total"


def test_a_program_that_lingers_after_its_last_word_is_ended_and_counts_as_finished(run, monkeypatch):
    monkeypatch.setattr(module, "LINGER_SECONDS", 0.1)
    assert run("echo result; sleep 300", on_line=lambda line: line == "result").ok


def test_large_input_and_output_pass_without_deadlock_and_only_the_ends_are_kept(run):
    lines = []
    done = run("cat", stdin="first\n" + "filler\n" * 500_000 + "last", on_line=lines.append)
    assert len(lines) == 500_002
    assert len(done.output) < 300_000
    assert done.output.startswith("first")
    assert done.output.endswith("last")


def test_cancelling_ends_the_child(run, processes):
    pids = []

    def cancel(line):
        pids.append(line)
        threading.Thread(target=processes.cancel).start()

    with pytest.raises(CancelledError):
        run("echo $$; exec sleep 300", on_line=cancel)
    assert not alive(pids[0])


@pytest.mark.skipif(sys.platform != "linux", reason="Linux only")
def test_a_daemon_is_ended_with_its_own_command_and_not_with_another(run, tmp_path):
    daemon = "(env -i setsid sh -c 'echo $$ > pid; exec sleep 300' &); until [ -e go ]; do sleep 0.01; done"
    first = threading.Thread(target=run, args=(daemon,))
    first.start()
    pid = run("until [ -s pid ]; do sleep 0.01; done; cat pid").output
    assert alive(pid)
    (tmp_path / "go").touch()
    first.join()
    assert not alive(pid)


@pytest.mark.slow
def test_time_spent_suspended_is_no_childs(tmp_path):
    child = "kill -STOP $PPID; sleep 4; kill -CONT $PPID; head -c 1000000 /dev/zero; sleep 0.2"
    runner = f"""
import os, pathlib, sys
from planproof.workspace.processes.processes import Processes
here = pathlib.Path()
sys.exit(not Processes("stopped", here / "ledger").run({child!r}, cwd=here, env=os.environ, timeout=3).ok)
"""
    assert subprocess.run([sys.executable, "-c", runner], cwd=tmp_path).returncode == 0
