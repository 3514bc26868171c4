"""Wires up the two ends of a cluster. Temporal is imported only once one of them is asked for."""

import hashlib
import importlib.util
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from planproof.engine.scheduling.agenda import agenda
from planproof.engine.state import State
from planproof.model.config import Config
from planproof.model.errors import PlanproofError, install_extra
from planproof.runner.paths import RunPaths
from planproof.steps.performer import Performer
from planproof.workspace.files import take_lock
from planproof.workspace.git.repository import Repository
from planproof.workspace.preflight import preflight


def require_extra() -> None:
    if not importlib.util.find_spec("temporalio"):
        raise PlanproofError(
            "Workers need Temporal's SDK, an extra that is not installed.", install_extra("cluster")
        )


@contextmanager
def coordinating(state: State, paths: RunPaths, local: Performer) -> Iterator[Performer]:
    """Yield a performer that uses workers. Checks that they answer, and clears the remote at the end."""
    require_extra()
    from planproof.cluster.connection import Connection, settings_for
    from planproof.cluster.dispatch import Dispatcher
    from planproof.cluster.performer import ClusterPerformer
    from planproof.cluster.remote import Remote, identity

    options, processes = state.rules.options, paths.processes()
    assert options.cluster and options.remote, "checked when the rules were pinned"
    settings = settings_for(options.cluster, allow_plaintext=options.allow_plaintext)
    name = identity(paths.repository)
    run = hashlib.sha256(f"{paths.key} {state.nonce}".encode()).hexdigest()[:12]
    remote = Remote(paths.repository, options.remote, run)
    remote.listing(processes)
    with closing(Connection(settings)) as connection:
        dispatcher = Dispatcher(connection, name)
        if agenda(state).steps:
            dispatcher.roll_call()
        performer = ClusterPerformer(state.rules, local, dispatcher, remote, paths.folder / "tickets")
        try:
            yield performer
        except BaseException:
            with suppress(PlanproofError):  # the first cause is the one to tell
                performer.close(processes)
            raise
        performer.close(processes)


def serve(
    repository: Repository,
    address: str,
    remote: str,
    slots: int,
    *,
    allow_plaintext: bool,
    say: Callable[[str], None],
) -> None:
    """Be the worker of this clone. It takes over the process, and ends only by an exception."""
    require_extra()
    from planproof.cluster.clone import Clone
    from planproof.cluster.connection import Connection, settings_for
    from planproof.cluster.worker import Service

    settings = settings_for(address, allow_plaintext=allow_plaintext)
    # With these an agent or a test could give orders to every worker. No step has started yet.
    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        del os.environ[name]
    lock = take_lock(repository.state_dir / "worker.lock")
    if lock is None:
        raise PlanproofError(
            f"Another worker is already serving from {repository.root}.",
            "Give that one more --slots, or start this one in a clone of its own.",
        )
    with lock:
        for warning in preflight(repository, Config()):
            say(warning)
        clone = Clone(repository, remote, slots, say)
        clone.open()
        with closing(Connection(settings)) as connection:
            Service(connection, clone, slots, say).serve()
