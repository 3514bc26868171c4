"""What a forge, such as GitHub or GitLab, says of a pull request."""

from typing import Literal

from planproof.model.errors import PlanproofError
from planproof.model.value import Value


class NoForgeError(PlanproofError):
    """There is no forge to talk to: none is known, or its program or the login is missing."""


class PullRequest(Value, frozen=True):
    number: int
    url: str
    state: Literal["open", "closed", "merged"]
    is_draft: bool
    title: str
    body: str
    head: str
    """Its latest commit."""
    author: str
    node: str = ""
    """Its id in GitHub's GraphQL API."""


class Comment(Value, frozen=True):
    id: str
    author: str
    text: str


class Thread(Value, frozen=True):
    """An unresolved review thread."""

    id: str
    comments: tuple[Comment, ...]
    path: str | None = None
    line: int | None = None


class FailedCheck(Value, frozen=True):
    name: str
    summary: str = ""
    log_path: str | None = None
    """Where the forge's API has its log."""
