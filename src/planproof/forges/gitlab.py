"""GitLab, through `glab api`. Its name for a pull request is a merge request."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

from planproof.forges.forge import Forge
from planproof.model.forge import Comment, FailedCheck, PullRequest, Thread

_DRAFT = re.compile(r"(?i)^(?:\s*(?:draft:|\[draft\]|\(draft\)))+\s*")
"""A title that starts so makes a merge request a draft."""


class GitLab(Forge):
    name, program = "gitlab", "glab"

    def pull_requests(self, branch: str) -> list[PullRequest]:
        source = self._api(_path(self.source))["id"]
        query = urlencode({"state": "all", "source_branch": branch})
        found = self._pages(f"{_path(self.project)}/merge_requests", query)
        # Somebody's fork may have a branch of the same name.
        return [_pull_request(each) for each in found if each["source_project_id"] == source]

    def create(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> PullRequest:
        fields = {
            "source_branch": branch,
            "target_branch": base,
            "target_project_id": self._api(_path(self.project))["id"],
            "title": _titled(title, draft=draft),
            "description": body,
        }
        return _pull_request(self._api(f"{_path(self.source)}/merge_requests", fields, "POST"))

    def set_body(self, pull: PullRequest, body: str) -> None:
        self._api(self._path_of(pull), {"description": body}, "PUT")

    def set_draft(self, pull: PullRequest, *, draft: bool) -> None:
        self._api(self._path_of(pull), {"title": _titled(pull.title, draft=draft)}, "PUT")

    def unresolved_threads(self, pull: PullRequest) -> Iterator[Thread]:
        for discussion in self._pages(f"{self._path_of(pull)}/discussions"):
            notes = [note for note in discussion["notes"] if not note["system"]]
            if any(note["resolvable"] and not note["resolved"] for note in notes):
                comments = (Comment(str(n["id"]), n["author"]["username"], n["body"]) for n in notes)
                place = notes[0].get("position") or {}
                line = place.get("new_line") or place.get("old_line")
                yield Thread(discussion["id"], tuple(comments), place.get("new_path"), line)

    def failed_checks(self, pull: PullRequest) -> Iterator[FailedCheck]:
        if pipeline := self._api(self._path_of(pull)).get("head_pipeline"):
            yield from self._failed_jobs(pipeline)

    def _failed_jobs(self, pipeline: Any) -> Iterator[FailedCheck]:
        """Yield the failures of a pipeline, and of those that it has started."""
        if pipeline.get("yaml_errors"):
            yield FailedCheck("pipeline", pipeline["yaml_errors"])
        project = f"projects/{pipeline['project_id']}"
        for kind in ("jobs", "bridges"):
            for job in self._pages(f"{project}/pipelines/{pipeline['id']}/{kind}", "scope=failed"):
                if job["allow_failure"]:
                    continue
                if job.get("downstream_pipeline"):
                    yield from self._failed_jobs(job["downstream_pipeline"])
                else:
                    log = f"{project}/jobs/{job['id']}/trace"
                    yield FailedCheck(job["name"], job.get("failure_reason") or "", log)

    def _path_of(self, pull: PullRequest) -> str:
        return f"{_path(self.project)}/merge_requests/{pull.number}"


def _path(project: str) -> str:
    return f"projects/{quote(project, safe='')}"


def _titled(title: str, *, draft: bool) -> str:
    return "Draft: " * draft + _DRAFT.sub("", title)


def _pull_request(request: Any) -> PullRequest:
    return PullRequest(
        number=request["iid"],
        url=request["web_url"],
        state=request["state"] if request["state"] in ("closed", "merged") else "open",
        is_draft=request["draft"],
        title=request["title"],
        body=request["description"] or "",
        head=request["sha"] or "",
        author=request["author"]["username"],
    )
