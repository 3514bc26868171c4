"""A Temporal server on loopback, and workers that each have a clone of the shop."""

import signal
import socket
import subprocess

import planproof
from support.programs import program
from support.shop import PLANPROOF, wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """Keeps its data in a file, so that it can be killed and started again."""

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.address = f"127.0.0.1:{self.port}"

    def _command(self, *args):
        return [program("temporal"), *args, "--disable-config-file", "--disable-config-env"]

    def start(self):
        command = self._command("server", "start-dev", "--headless", "--ip", "127.0.0.1")
        command += ["--port", str(self.port), "--db-filename", self.folder / "temporal.db"]
        log = self.folder / "server.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command, env={"HOME": str(self.folder)}, stdout=output, stderr=subprocess.STDOUT
            )
        wait_until(lambda: self.address[-5:] in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Worker:
    def __init__(self, cluster, name, slots, env):
        self.clone, self._log = cluster.shop.root / name, cluster.shop.root / f"{name}.log"
        cluster.shop.git("clone", "-q", str(cluster.remote), str(self.clone))
        self._command = [PLANPROOF, "worker", *cluster.flags, "--slots", str(slots)]
        self._env = cluster.shop.env | {"WORKER": name} | env
        self.start()

    def start(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.clone, env=self._env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    @property
    def said(self):
        return self._log.read_text()

    def await_ready(self):
        wait_until(lambda: "is ready" in self.said or self.process.poll() is not None)
        assert self.process.poll() is None, self.said

    def end(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        self.process.send_signal(signal.SIGCONT)
        return self.process.wait(60)

    def git(self, *args):
        return subprocess.check_output(["git", *args], cwd=self.clone, env=self._env, text=True).strip()


class Cluster:
    """The shop is the coordinator's checkout. An agent finds its worker's name in $WORKER."""

    def __init__(self, shop, address):
        self.shop, self.remote, self.workers = shop, shop.root / "remote.git", {}
        # The first commit tells repositories apart, and each test's must have workers of its own.
        shop.git("commit", "-q", "--amend", "-m", f"Start {shop.root}")
        shop.git("clone", "-q", "--bare", ".", str(self.remote))
        shop.git("remote", "add", "origin", str(self.remote))
        self.flags = ["--cluster", address, "--remote", "origin"]

    def hire(self, *names, slots=1, **env):
        hired = [self.workers.setdefault(name, Worker(self, name, slots, env)) for name in names]
        for worker in hired:
            worker.await_ready()
        return hired

    def run(self, *args):
        return self.shop.run(*self.flags, *args)

    def start(self, *args):
        return self.shop.start(*self.flags, *args)

    def run_here(self):
        """In this process, where a test can shorten the coordinator's patience."""
        options = planproof.Options(
            cluster=self.flags[1], remote="origin", review="none", agent_cmd=self.shop.agent
        )
        plan = planproof.load_plan("plan.md", cwd=self.shop.repo)
        return planproof.run(plan, options, approve=True, cwd=self.shop.repo)

    def remote_refs(self):
        return self.shop.git("-C", str(self.remote), "for-each-ref", "--format=%(refname)").splitlines()

    def close(self):
        for worker in self.workers.values():
            worker.end()
            print(worker.said)
            assert "Traceback" not in worker.said
