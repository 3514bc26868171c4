"""The web application: shows the page, and records the decisions that it sends."""

from collections.abc import Callable
from functools import lru_cache, partial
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
from planproof.model.result import RunResult
from planproof.operations.background import BackgroundRunner
from planproof.runner.run import Run
from planproof.views.advice import resume, with_wait
from planproof.views.consequences import consequences
from planproof.views.page import LivePage, anchor, content_policy, page
from planproof.views.phrases import safe_block
from planproof.views.plan import approval

_EFFECTS = {"retry": "The agent starts afresh, in a new conversation.", "skip": "No more work is done on it."}


class Decision(msgspec.Struct, forbid_unknown_fields=True):
    decision: Literal["approve", "revise", "skip", "retry"]
    task: str = ""
    """The task's anchor. Empty for the plan."""
    token: str = ""
    """The token of the task, or of the plan's question, as the page showed it."""
    message: str = ""


def application(run: Run) -> Starlette:
    scripts = (files("planproof.web").joinpath(name) for name in ("patch.js", "live.js"))
    script = "\n".join(path.read_text(encoding="utf-8") for path in scripts)
    patches, runner = lru_cache(maxsize=256)(run.repository.patch), BackgroundRunner(run)
    headers = {
        "Content-Security-Policy": f"{content_policy(script)}; frame-ancestors 'none'",
        "Cache-Control": "no-store",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }

    def show(request: Request) -> Response:
        result = with_wait(run.result())
        live = LivePage(
            script,
            opened=request.query_params.getlist("open"),
            cards=request.query_params.getlist("card"),
            activity=run.activity(),
            running=runner.live,
            resumes=runner.is_wanted,
            error=runner.error(),
            approval=approval(run.rules, result) if result.question else "",
        )
        return HTMLResponse(page(result, patches, live, latest=run.latest), headers=headers)

    async def answer(act: Callable[[Decision], str], request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > REQUEST.most:
                refusal = REQUEST.refusal("The request", "Send a shorter message.")
                return PlainTextResponse(str(refusal), 413, headers)
        decision = msgspec.json.decode(body, type=Decision)
        return PlainTextResponse(safe_block(await run_in_threadpool(act, decision)), headers=headers)

    def decide(asked: Decision) -> str:
        said = _decide(run, asked)
        if runner.is_wanted and run.result().state == "unfinished":
            runner.start()
        return said if runner.live else f"{said} {_how_to_go_on(run.result())}".strip()

    def start(_request: Request) -> Response:
        runner.start()
        return PlainTextResponse("The run goes on.", headers=headers)

    def refuse(_request: Request, error: Exception) -> Response:
        return PlainTextResponse(
            safe_block(str(error)), 409 if isinstance(error, PlanproofError) else 400, headers
        )

    return Starlette(
        routes=[
            Route("/", show),
            Route("/decide", partial(answer, decide), methods=["POST"]),
            Route("/consequences", partial(answer, partial(_consequences, run)), methods=["POST"]),
            Route("/resume", start, methods=["POST"]),
        ],
        exception_handlers=dict.fromkeys((PlanproofError, msgspec.DecodeError, UnicodeDecodeError), refuse),
    )


def _task_of(result: RunResult, asked: Decision) -> str:
    task = next((task.id for task in result.all_tasks if anchor(task) == asked.task), None)
    if task is None:
        raise PlanproofError("The plan has no such task.", "Load the page again.")
    return task


def _consequences(run: Run, asked: Decision) -> str:
    """Say what a `retry` or a `skip` would do, without doing it."""
    result = run.result()
    task = _task_of(result, asked)
    effect = _EFFECTS.get(asked.decision)
    if effect is None:
        raise PlanproofError(f"`{asked.decision}` gives up no work.", "Ask this of `retry` or `skip`.")
    costs = consequences(result, run.foresee(asked.decision, task, asked.token), task)
    return "\n\n".join([effect, *costs])


def _decide(run: Run, asked: Decision) -> str:
    if asked.decision == "approve" and not asked.token:
        raise PlanproofError("An approval must name the question that was shown.", "Load the page again.")
    if asked.decision == "approve" and not asked.task:
        run.approve(None, asked.token)
        return "Approved the plan."
    task = _task_of(run.result(), asked)
    if asked.decision == "approve":
        run.approve(task, asked.token)
        return f"Approved {task}."
    if asked.decision == "revise":
        run.decide("revise", task, asked.message, seen=asked.token)
        return f"Sent {task} back."
    run.decide(asked.decision, task, seen=asked.token)
    return f"{task} starts afresh." if asked.decision == "retry" else f"Skipped {task}."


def _how_to_go_on(result: RunResult) -> str:
    is_due = result.state == "unfinished"
    return f"No run is live; to go on, type: {resume(with_wait(result))}" if is_due else ""
