"""GitHub, through `gh api`."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from planproof.forges.forge import Forge
from planproof.model.forge import Comment, FailedCheck, PullRequest, Thread

_FAILED = ("failure", "timed_out", "startup_failure", "error")
# Only the GraphQL API says whether a thread is resolved, or changes whether a pull request is a draft.
_LIST = """query($id: ID!, $after: String) {{ node(id: $id) {{ ... on {type} {{
  {field}(first: 100, after: $after) {{ nodes {{ {wanted} }} pageInfo {{ hasNextPage endCursor }} }}
}} }} }}"""
_MUTATION = "mutation($id: ID!) {{ {name}(input: {{pullRequestId: $id}}) {{ clientMutationId }} }}"


class GitHub(Forge):
    name, program = "github", "gh"

    def pull_requests(self, branch: str) -> list[PullRequest]:
        query = urlencode({"state": "all", "head": self._head(branch)})
        return [_pull_request(each) for each in self._pages(f"repos/{self.project}/pulls", query)]

    def _head(self, branch: str) -> str:
        return f"{self.source.partition('/')[0]}:{branch}"

    def create(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> PullRequest:
        fields = {"head": self._head(branch), "base": base, "title": title, "body": body, "draft": draft}
        return _pull_request(self._api(f"repos/{self.project}/pulls", fields, "POST"))

    def set_body(self, pull: PullRequest, body: str) -> None:
        self._api(f"repos/{self.project}/pulls/{pull.number}", {"body": body}, "PATCH")

    def set_draft(self, pull: PullRequest, *, draft: bool) -> None:
        name = "convertPullRequestToDraft" if draft else "markPullRequestReadyForReview"
        self._graphql(_MUTATION.format(name=name), id=pull.node)

    def unresolved_threads(self, pull: PullRequest) -> Iterator[Thread]:
        wanted = "id isResolved path line originalLine"
        for thread in self._nodes(pull.node, "PullRequest", "reviewThreads", wanted):
            if thread["isResolved"]:
                continue
            wanted = "id body state author { login }"
            comments = tuple(
                Comment(each["id"], _login(each["author"]), each["body"])
                for each in self._nodes(thread["id"], "PullRequestReviewThread", "comments", wanted)
                if each["state"] != "PENDING"  # the user's own review, which is not yet sent
            )
            if comments:
                yield Thread(thread["id"], comments, thread["path"], thread["line"] or thread["originalLine"])

    def failed_checks(self, pull: PullRequest) -> Iterator[FailedCheck]:
        commit = f"repos/{self.project}/commits/{pull.head}"
        for run in self._pages(f"{commit}/check-runs", "filter=latest", "check_runs"):
            if run["conclusion"] in _FAILED:
                summary = "\n".join(run["output"].get(key) or "" for key in ("title", "summary", "text"))
                is_job = (run["app"] or {}).get("slug") == "github-actions"
                log = f"repos/{self.project}/actions/jobs/{run['id']}/logs" if is_job else None
                yield FailedCheck(run["name"], summary, log)
        for status in self._pages(f"{commit}/status", key="statuses"):
            if status["state"] in _FAILED:
                yield FailedCheck(status["context"], status["description"] or "")

    def _nodes(self, id: str, type: str, field: str, wanted: str) -> Iterator[Any]:
        """Yield the entries of every page of one of an object's lists."""
        query, after = _LIST.format(type=type, field=field, wanted=wanted), None
        while True:
            page = self._graphql(query, id=id, after=after)["node"][field]
            yield from page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]

    def _graphql(self, query: str, **variables: str | None) -> Any:
        return self._api("graphql", {"query": query, "variables": variables}, "POST")["data"]


def _login(user: Any) -> str:
    return str(user["login"]) if user else "a deleted account"


def _pull_request(pull: Any) -> PullRequest:
    return PullRequest(
        number=pull["number"],
        url=pull["html_url"],
        state="merged" if pull["merged_at"] else pull["state"],
        is_draft=pull["draft"],
        title=pull["title"],
        body=pull["body"] or "",
        head=pull["head"]["sha"],
        author=_login(pull["user"]),
        node=pull["node_id"],
    )
