"""What every forge can do, and how its API is called through its command line."""

import json
import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, ClassVar

from planproof.model.display import one_line
from planproof.model.errors import PlanproofError
from planproof.model.forge import FailedCheck, NoForgeError, PullRequest, Thread
from planproof.model.suite_run import Completed
from planproof.text.secrets import mask
from planproof.workspace.git.command import inherited_environment
from planproof.workspace.processes.processes import LineHandler, Processes

_SECONDS = 120
_LOG_LINES = 150
_GH_NEEDS_LOGIN = 4
_PLAIN_OUTPUT = {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": "", "GH_PROMPT_DISABLED": "1"}
_WITH_COLOURS = "--allow-escape-sequences"
"""A newer gh prints a coloured log only with this flag, which an older one lacks. We drop the colours."""
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ")


class NotFoundError(PlanproofError):
    pass


@dataclass(frozen=True)
class Forge(ABC):
    name: ClassVar[str]
    program: ClassVar[str]

    host: str
    project: str
    """The path of the repository that pull requests go to, such as `acme/shop`."""
    source: str
    """That of the repository with the branch. It differs for a fork."""
    processes: Processes
    cwd: Path

    @abstractmethod
    def pull_requests(self, branch: str) -> list[PullRequest]:
        """Return those of the branch, open or not, the newest first."""

    @abstractmethod
    def create(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> PullRequest: ...

    @abstractmethod
    def set_body(self, pull: PullRequest, body: str) -> None: ...

    @abstractmethod
    def set_draft(self, pull: PullRequest, *, draft: bool) -> None: ...

    @abstractmethod
    def unresolved_threads(self, pull: PullRequest) -> Iterator[Thread]: ...

    @abstractmethod
    def failed_checks(self, pull: PullRequest) -> Iterator[FailedCheck]:
        """Yield the checks that failed on the pull request's latest commit."""

    def has_login(self) -> bool:
        return self._run("auth", "status").ok

    def log(self, check: FailedCheck) -> str:
        """Return the end of a check's log, or nothing if it has none, or that has expired."""
        last: deque[str] = deque(maxlen=_LOG_LINES)
        up_to_error: list[str] = []

        def read(line: str) -> None:
            last.append(_TIMESTAMP.sub("", line.rpartition("\r")[2]))
            if last[-1].startswith("##[error]"):  # on GitHub, only the job's cleaning up follows the last
                up_to_error[:] = last

        try:
            if check.log_path:
                self._request("GET", check.log_path, None, read)
        except NotFoundError:
            return ""
        return "\n".join(up_to_error or last)

    def _api(self, path: str, body: object = None, method: str = "GET") -> Any:
        lines: list[str] = []
        self._request(method, path, body, lines.append)
        try:
            return json.loads("\n".join(lines))
        except ValueError:
            cause = f"{self.host} did not answer {path} with JSON: {mask(one_line(' '.join(lines[:5])))}"
            raise PlanproofError(cause, f"See whether `{self.program} api user` works.") from None

    def _pages(self, path: str, query: str = "", key: str | None = None) -> Iterator[Any]:
        """Yield the entries of every page of a list, which some answers hold under `key`."""
        for number in count(1):
            answer = self._api(f"{path}?per_page=100&page={number}{query and '&'}{query}")
            if not (entries := answer[key] if key else answer):
                return
            yield from entries

    def _request(self, method: str, path: str, body: object, on_line: LineHandler) -> None:
        sending = ("--input", "-", "--header", "Content-Type: application/json") if body else ()
        stdin = json.dumps(body) if body else ""
        done = self._run("api", "--method", method, path, *sending, stdin=stdin, on_line=on_line)
        if method == "GET" and _WITH_COLOURS in done.output:
            done = self._run("api", "--method", method, path, _WITH_COLOURS, on_line=on_line)
        if not done.ok:
            raise self._error(done, f"{method} {path.partition('?')[0]}")

    def _run(self, *args: str, stdin: str = "", on_line: LineHandler | None = None) -> Completed:
        return self.processes.run(
            [self.program, *args, "--hostname", self.host],
            cwd=self.cwd,
            env=inherited_environment() | _PLAIN_OUTPUT,
            timeout=_SECONDS,
            stdin=stdin,
            on_line=on_line,
            split=True,
        )

    def _error(self, done: Completed, request: str) -> PlanproofError:
        said = "it gave no answer" if done.timed_out else mask(one_line(done.output, 500))
        cause, again = f"{self.program} failed at {request}: {said}", "run the same command again"
        login = f"Log in with `{self.program} auth login --hostname {self.host}`, then {again}."
        if done.exit_code == 127:
            return NoForgeError(f"{self.program} is not installed.", f"Install it. {login}")
        if done.exit_code == _GH_NEEDS_LOGIN or re.search("HTTP 401|Unauthenticated", said):
            return NoForgeError(f"{self.program} is not logged in to {self.host}.", login)
        if "HTTP 429" in said or "rate limit" in said.lower():
            return PlanproofError(cause, f"That is a rate limit. Wait for it to end, then {again}.")
        if re.search("HTTP (404|410)", said):
            return NotFoundError(cause, f"See that your login has access to {self.project}, then {again}.")
        return PlanproofError(cause, f"Mend that, then {again}.")
