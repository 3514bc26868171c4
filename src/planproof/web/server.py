"""Serves one run's page on the loopback interface, to those who have its token.

Any site that the user visits can send requests to a loopback port, or point its own name at one. The token
is never a cookie, because a cookie would go to every other port of this machine too.
"""

import os
import re
import secrets
import socket
from collections.abc import Callable
from dataclasses import dataclass

import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from planproof.model.errors import PlanproofError
from planproof.runner.run import Run
from planproof.web.app import application

LOOPBACK = "127.0.0.1"
# Any port, so that the page works through a forwarded one.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")


@dataclass(frozen=True)
class Guard:
    """Refuses requests that lack the token, or come from another host or site."""

    app: ASGIApp
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Request(scope))
        answer = PlainTextResponse(refusal, 403) if refusal else self.app
        await answer(scope, receive, send)

    def _refusal(self, request: Request) -> str | None:
        host, reads = request.headers.get("host", ""), request.method in ("GET", "HEAD")
        if not _LOOPBACK_HOST.fullmatch(host):
            return "This page is served only as 127.0.0.1 or localhost."
        origin = request.headers.get("origin")
        if origin != f"http://{host}" and not (reads and origin is None):
            return "Only the page itself may ask this."
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        if reads and not given:
            given = request.query_params.get("token", "")
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            return "The token is missing or wrong. Open the whole address that `planproof serve` printed."
        return None


def serve(run: Run, port: int, announce: Callable[[str], None]) -> None:
    """Serve until a signal arrives. The address already works when it is announced."""
    token = secrets.token_urlsafe(24)
    config = uvicorn.Config(
        Guard(application(run), token),
        log_level="error",
        access_log=False,  # the first request holds the token
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise PlanproofError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.",
            "Name another with --port, or leave that out to get a free one.",
        ) from None
    with listener:
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}")
        uvicorn.Server(config).run([listener])
