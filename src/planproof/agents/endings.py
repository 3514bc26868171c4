"""Tells how a call ended. Only a failed call's error is classified, never the text of the work."""

import re
from typing import Literal

from planproof.agents.account import Account, Fault
from planproof.agents.table import AGENTS
from planproof.model.config import AgentChoice, Config
from planproof.model.evidence import Completed
from planproof.model.secrets import mask
from planproof.model.text import printable, trimmed

End = Literal["finished", "failed", "timeout", "limited", "unavailable", "refused"]

TRY_LATER = 75
_STATUS = re.compile(r"(?i)(?:^|\b(?:status|http|error|code)\W{0,4})([45]\d\d)\b")
_NO_CREDIT = re.compile(r"(?i)billing_error|credit balance|insufficient.(quota|credit|funds|balance)")
_LOGIN = re.compile(
    r"(?i)authenticat|unauthori[sz]ed|not logged in|/login|(log|sign) ?in again|auth method"
    r"|(invalid|incorrect|missing|no) (x-)?api.?key|api.?key (is )?(not valid|invalid|missing)"
    r"|token (has |is |was )?(expired|revoked)"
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


def ending(choice: AgentChoice, account: Account, completed: Completed, config: Config) -> tuple[End, str]:
    if completed.timed_out == "idle":
        return "timeout", "The agent went silent and was ended. If it needs longer, raise idle_timeout."
    if completed.timed_out:
        spent = f"The agent was ended after {config.agent_timeout:g} seconds."
        return "timeout", f"{spent} If it needs longer, raise agent_timeout."
    if AGENTS[choice.name].read is None:
        end, error = _by_exit_code(completed, config)
    else:
        end, error = _by_events(choice.name, account, completed, config)
    return end, trimmed(mask(printable(error)), 2000)


def _by_exit_code(completed: Completed, config: Config) -> tuple[End, str]:
    if completed.ok:
        return "finished", ""
    error = _exit("The agent's command", completed)
    if completed.exit_code in (126, 127):
        return "refused", f"{error}\nCheck --agent-cmd. It starts in a worktree, not in your checkout."
    if completed.exit_code == TRY_LATER or _is_configured_limit(completed.output, config):
        return "limited", error
    return "failed", error


def _by_events(name: str, account: Account, completed: Completed, config: Config) -> tuple[End, str]:
    if account.over and not account.fault and completed.ok:
        return "finished", ""
    fault = account.fault or Fault(completed.output.strip()[-2000:])
    error = f"{name}: {fault.message}" if account.fault else _exit(name, completed)
    stated = _STATUS.search(fault.message)
    status = fault.status or (int(stated[1]) if stated else 0)
    if _is_configured_limit(fault.message, config):
        return "limited", error
    if status == 402 or _NO_CREDIT.search(fault.message):
        return "refused", f"{error}\nAdd credit to that account, or choose another agent with --agent."
    if status == 429 or _LIMIT.search(fault.message):
        return "limited", error
    if status in (401, 403) or (status < 500 and _LOGIN.search(fault.message)):
        return "refused", f"{error}\n{AGENTS[name].login}, then run this again."
    if status == 404:
        return "refused", f"{error}\nCheck the model's name, and the address of its provider."
    if status >= 500 or status == 408 or _OUTAGE.search(fault.message):
        return "unavailable", error
    if not account.conversation and completed.exit_code > 0:
        return "refused", f"{error}\nIt did not start. Check that it is up to date and works by itself."
    return "failed", error


def _is_configured_limit(error: str, config: Config) -> bool:
    return any(re.search(pattern, error, re.IGNORECASE) for pattern in config.limit_patterns)


def _exit(who: str, completed: Completed) -> str:
    code, complaint = completed.exit_code, completed.output.strip()
    how = f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"
    how = how if code else "stopped before the end of its turn"
    return f"{who} {how}: {complaint}" if complaint else f"{who} {how}."
