"""The web application: shows the page, and records the decisions that it sends."""

from functools import lru_cache
from importlib.resources import files
from typing import Literal

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from planproof.model.errors import PlanproofError
from planproof.model.limits import REQUEST
from planproof.runner.run import Run
from planproof.views.advice import resume
from planproof.views.page import LivePage, anchor, content_policy, page
from planproof.views.phrases import safe_block
from planproof.views.plan import approval


class Decision(msgspec.Struct, forbid_unknown_fields=True):
    decision: Literal["approve", "revise", "skip", "retry"]
    task: str = ""
    """The task's anchor. Empty for the plan."""
    token: str = ""
    """The token of the question that the page showed."""
    message: str = ""


def application(run: Run) -> Starlette:
    script = files("planproof.web").joinpath("live.js").read_text(encoding="utf-8")
    patches = lru_cache(maxsize=64)(run.repository.patch)
    headers = {
        "Content-Security-Policy": f"{content_policy(script)}; frame-ancestors 'none'",
        "Cache-Control": "no-store",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }

    def show(request: Request) -> Response:
        result = run.result()
        live = LivePage(
            script,
            opened=request.query_params.getlist("open"),
            activity=run.activity(),
            running=run.live,
            approval=approval(run.rules, result) if result.question else "",
        )
        return HTMLResponse(page(result, patches, live, latest=run.latest), headers=headers)

    async def decide(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > REQUEST.most:
                refusal = REQUEST.refusal("The request", "Send a shorter message.")
                return PlainTextResponse(str(refusal), 413, headers)
        decision = msgspec.json.decode(body, type=Decision)
        return PlainTextResponse(safe_block(await run_in_threadpool(_decide, run, decision)), headers=headers)

    def refuse(_request: Request, error: Exception) -> Response:
        return PlainTextResponse(
            safe_block(str(error)), 409 if isinstance(error, PlanproofError) else 400, headers
        )

    return Starlette(
        routes=[Route("/", show), Route("/decide", decide, methods=["POST"])],
        exception_handlers=dict.fromkeys((PlanproofError, msgspec.DecodeError, UnicodeDecodeError), refuse),
    )


def _decide(run: Run, asked: Decision) -> str:
    result = run.result()
    task = next((t.id for t in result.all_tasks if anchor(t) == asked.task), None)
    if asked.decision == "approve" and not asked.token:
        raise PlanproofError("An approval must name the question that was shown.", "Load the page again.")
    if asked.decision == "approve" and not asked.task:
        run.approve(None, asked.token)
        said = "Approved the plan."
    elif task is None:
        raise PlanproofError("The plan has no such task.", "Load the page again.")
    elif asked.decision == "approve":
        run.approve(task, asked.token)
        said = f"Approved {task}."
    elif asked.decision == "revise":
        run.decide("revise", task, asked.message)
        said = f"Sent {task} back."
    else:
        run.decide(asked.decision, task)
        said = f"{task} starts afresh." if asked.decision == "retry" else f"Skipped {task}."
    return said if run.live else f"{said} No run is live; to go on, type: {resume(result)}"
