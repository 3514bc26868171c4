"""A connection to Temporal that plain threads can use."""

import asyncio
import ipaddress
import logging
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from typing import Any, TypeVar
from urllib.parse import urlsplit

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig, ClientConnectConfig
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode

from planproof.model.display import one_line
from planproof.model.errors import CancelledError, PlanproofError
from planproof.text.secrets import mask

T = TypeVar("T")

CONNECT_SECONDS = 15.0
OUTAGE_SECONDS = 90.0
"""How long a server may be away in the middle of a run."""

_TRANSIENT = {
    RPCStatusCode.UNAVAILABLE,
    RPCStatusCode.DEADLINE_EXCEEDED,
    RPCStatusCode.RESOURCE_EXHAUSTED,
    RPCStatusCode.CANCELLED,
    RPCStatusCode.ABORTED,
    RPCStatusCode.INTERNAL,
    RPCStatusCode.UNKNOWN,
}
_CHECK_SETTINGS = "Check the address, TEMPORAL_NAMESPACE, and the settings for TLS and keys."


def settings_for(address: str, *, allow_plaintext: bool) -> ClientConnectConfig:
    """Temporal's own settings, from its variables and its config file. Connects to nothing."""
    host = _host_of(address)
    try:
        settings = ClientConfig.load_client_connect_config()
    except (OSError, RuntimeError, ValueError) as error:
        raise PlanproofError(
            f"Temporal's settings cannot be read: {_describe(error)}", _CHECK_SETTINGS
        ) from None
    if not (settings.get("tls") or allow_plaintext or _is_loopback(host)):
        raise PlanproofError(
            f"{address} is not on this machine, and the connection would be plain text. "
            "Whoever can reach it could run commands on the workers.",
            "Set TEMPORAL_TLS=true, a client certificate or TEMPORAL_API_KEY. "
            "On a network that you trust, give --allow-plaintext.",
        )
    settings["target_host"] = address
    return settings


def _host_of(address: str) -> str:
    try:
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address and "@" not in address:
            return parts.hostname
    except ValueError:
        pass
    raise PlanproofError(mask(f"--cluster is {address!r}."), "Give a host and a port, like localhost:7233.")


def _is_loopback(host: str) -> bool:
    """Whether the host is this machine, by its spelling alone: what a name resolves to may change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _describe(error: BaseException) -> str:
    return mask(one_line(str(error), 400))


class Connection:
    """Runs the asynchronous SDK on an event loop in a thread of its own."""

    def __init__(self, settings: ClientConnectConfig) -> None:
        self.address = settings["target_host"]
        self.is_down = False
        """Whether the server has been silent for `OUTAGE_SECONDS`."""
        # The SDK would print tracebacks for what we handle and explain ourselves.
        logging.getLogger("temporalio").addHandler(logging.NullHandler())
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            self.client = self.submit(self._connect(settings)).result()
        except BaseException:
            self.close()
            raise

    async def _connect(self, settings: ClientConnectConfig) -> Client:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                client = await Client.connect(
                    **settings, runtime=Runtime(telemetry=TelemetryConfig(logging=None))
                )
                request = DescribeNamespaceRequest(namespace=client.namespace)
                await client.workflow_service.describe_namespace(request, retry=True)
                return client
        except (TimeoutError, RuntimeError, ValueError, RPCError) as error:
            said = _describe(error) or "it gave no answer"
            if "ConnectionRefused" in said:
                said = "nothing listens there."
            raise PlanproofError(
                f"The Temporal server at {self.address} cannot be used: {said}",
                f"Is it running? {_CHECK_SETTINGS}",
            ) from None

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def call(
        self,
        request: Callable[[], Coroutine[Any, Any, T]],
        cancelled: threading.Event,
        timeout: float | None = None,
    ) -> T:
        """Make a request, again and again while the server is away."""
        deadline = time.monotonic() + (timeout or OUTAGE_SECONDS)
        future = self.submit(request())
        try:
            while True:
                if wait([future], timeout=0.2).done:
                    error = future.exception()
                    if not isinstance(error, RPCError):
                        return future.result()
                    if error.status not in _TRANSIENT:
                        raise PlanproofError(
                            f"The Temporal server at {self.address} refused: {_describe(error)}",
                            _CHECK_SETTINGS,
                        )
                    cancelled.wait(0.5)
                    future = self.submit(request())
                if cancelled.is_set():
                    wait([future], timeout=2)  # lest a workflow starts just after it was withdrawn
                    raise CancelledError
                if time.monotonic() > deadline:
                    self.is_down |= timeout is None
                    raise PlanproofError(
                        f"The Temporal server at {self.address} has stopped answering.",
                        "Nothing is lost. Once it is back, run the same command again.",
                    )
        finally:
            future.cancel()

    def close(self) -> None:
        self.submit(_cancel_the_rest()).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _cancel_the_rest() -> None:
    if others := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in others:
            task.cancel()
        await asyncio.wait(others, timeout=5)
