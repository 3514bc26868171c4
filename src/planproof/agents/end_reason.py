"""Classifies how a call ended, from its error and never from the text of the work."""

import re
from contextlib import suppress
from datetime import datetime

from planproof.agents.agent import Agent
from planproof.agents.recorder import Failure, Recorder
from planproof.agents.table import AGENTS
from planproof.model.config import Config
from planproof.model.display import trimmed
from planproof.model.steps import End
from planproof.model.suite_run import Completed

TRY_LATER, NOT_EXECUTABLE, NOT_FOUND = 75, 126, 127
_STATUS = re.compile(r"(?i)(?:^|\b(?:status|http|error|code)\W{0,4})([45]\d\d)\b")
_NO_CREDIT = re.compile(
    r"(?i)billing_error|credit balance|insufficient.(quota|credit|funds|balance)"
    r"|quota exceeded\. check your plan|\blimit: 0\b|(credits|extra usage) (are |is )?required"
    r"|will regain access on|plan, upgrade to plus"
    # Gemini words a passing limit in the same way, but goes on to name the rate limit or a time to retry.
    r"|exceeded your current quota(?!(?s:.*)(rate.limit|retry))"
)
_NO_MODEL = re.compile(
    r"(?i)model.?not.?found|unknown model|model\b.{0,80}(not found|not exist|not supported)"
)
_LOGIN = re.compile(
    r"(?i)authenticat|unauthori[sz]ed|not logged in|/login|(log|sign) ?in again|auth method|AuthError"
    r"|(invalid|incorrect|missing|no) (x-)?api.?key|api.?key (is )?(not valid|invalid|missing)"
    r"|token (has |is |was )?(expired|revoked)|missing environment variable"
)
_LIMIT = re.compile(
    r"(?i)(rate|usage|session|weekly|daily).?limit|(hit|reached) your .{0,30}limit"
    r"|too many requests|resource.exhausted|quota"
)
_OUTAGE = re.compile(
    r"(?i)server.error|overloaded|high demand|at capacity|unavailable|bad gateway|timed out|fetch failed"
    r"|(connection|network) (error|failed|refused|reset|closed)|(unable to|cannot) connect|socket hang up"
    r"|stream disconnected|error sending request|\bE(CONN[A-Z]+|NOTFOUND|TIMEDOUT|AI_AGAIN|NETUNREACH)\b"
)
_SPAN = re.compile(
    r"(?:[Tt]ry again|[Rr]etry\w*|[Rr]esets?) (?:in|after) ((?:\d+(?:\.\d+)? ?[dhms][a-z]* ?)+)"
)
_CLOCK = re.compile(r"[Tt]ry again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def end_reason(name: str, recorder: Recorder, completed: Completed, config: Config) -> tuple[End, str]:
    """Return how the call ended, and the error message to show."""
    if completed.timed_out and not recorder.failed_requests:
        if completed.timed_out == "idle":
            return "timeout", "The agent went silent and was ended. If it needs longer, raise idle_timeout."
        spent = f"The agent was ended after {config.agent_timeout:g} seconds."
        return "timeout", f"{spent} If it needs longer, raise agent_timeout."
    plain = AGENTS[name].read is None
    end, error = _by_exit_code(completed, config) if plain else _by_events(name, recorder, completed, config)
    return end, trimmed(recorder.mask(error), 2000)


def stated_wait(error: str) -> float | None:
    """Return the seconds that a rate limit's message asks us to wait, if it says."""
    if span := _SPAN.search(error):
        parts = re.findall(r"([\d.]+) ?(ms|[dhms])", span[1])
        return sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if clock := _CLOCK.search(error):  # Codex gives the local time, and a date only if it is not today
        now = datetime.now()
        day = clock[1] + clock[2] if clock[1] else now.strftime("%b %d, %Y")
        with suppress(ValueError):
            lifts = datetime.strptime(f"{day} {clock[3]}", "%b %d, %Y %I:%M %p").replace(second=59)
            return max((lifts - now).total_seconds(), 0)
    return None


def _by_exit_code(completed: Completed, config: Config) -> tuple[End, str]:
    if completed.ok:
        return "finished", ""
    error = _exit("The agent's command", completed)
    if completed.exit_code in (NOT_EXECUTABLE, NOT_FOUND):
        return "refused", f"{error}\nCheck --agent-cmd. It starts in a worktree, not in your checkout."
    if completed.exit_code == TRY_LATER or _is_configured_limit(completed.output, config):
        return "limited", error
    return "failed", error


def _by_events(name: str, recorder: Recorder, completed: Completed, config: Config) -> tuple[End, str]:
    agent = AGENTS[name]
    blocking = _blocking_failure(recorder, completed)
    failure = blocking or recorder.failure
    if failure is None and completed.ok and recorder.conversation:
        return "finished", ""
    error = f"{name}: {failure.message}" if failure else _exit(name, completed)
    if failure is None and recorder.answered:
        # It crashed. By now its stderr may quote the work, so that tells us nothing.
        return "failed", error
    text = f"{failure.message}\n{failure.kind}" if failure else completed.output
    stated = int(found[1]) if (found := _STATUS.search(text)) else 0
    status = (failure and failure.status) or agent.statuses.get(completed.exit_code) or stated
    end, mend = _classify(text, status, agent, config)
    if end == "failed" and blocking:
        end = "unavailable"
    elif end == "failed" and not (failure and recorder.conversation) and 0 <= completed.exit_code < 128:
        end, mend = "refused", "It did not start. Check that it is up to date, and that it works by itself."
    return end, f"{error}\n{mend}".strip()


def _blocking_failure(recorder: Recorder, completed: Completed) -> Failure | None:
    """Return the failed request for which we ended the program, which may itself report a cancellation."""
    if recorder.failure.status if recorder.failure else recorder.finished:
        return None  # it came to an end of its own in the meantime
    return recorder.failed_requests[-1] if completed.timed_out else recorder.gave_up_on


def _classify(text: str, status: int, agent: Agent, config: Config) -> tuple[End, str]:
    if _is_configured_limit(text, config):
        return "limited", ""
    if status == 402 or _NO_CREDIT.search(text):
        return (
            "refused",
            "Add credit to that account or raise its plan, or choose another agent with --agent.",
        )
    if status == 429 or _LIMIT.search(text):
        return "limited", ""
    if status >= 500 or status == 408:
        return "unavailable", ""
    if status in (401, 403) or _LOGIN.search(text):
        return "refused", f"{agent.login}, then run this again."
    if status == 404 or _NO_MODEL.search(text):
        return "refused", "Check the model's name, and the address of its provider."
    if _OUTAGE.search(text):
        return "unavailable", ""
    return "failed", ""


def _is_configured_limit(error: str, config: Config) -> bool:
    return any(re.search(pattern, error, re.IGNORECASE) for pattern in config.limit_patterns)


def _exit(who: str, completed: Completed) -> str:
    code, error_text = completed.exit_code, completed.output.strip()
    how = f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"
    how = how if code else "stopped before the end of its turn"
    return f"{who} {how}: {error_text}" if error_text else f"{who} {how}."
