"""Refuses requests that lack the token, or come from another host or site.

Any site that the user visits can send requests to a loopback port, or point its own name at one. The token
is never a cookie, because a cookie would go to every other port of this machine too.
"""

import re
import secrets
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

# Any port, so that the page works through a forwarded one.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")


@dataclass(frozen=True)
class Guard:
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
