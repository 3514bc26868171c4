"""A scripted GitHub and GitLab on loopback, written from their API documentation.

Its state is the file `forge.json`, which a test reads and edits between commands. Repositories are bare
ones beside that file. Pages hold two entries, whatever the client asks for.
"""

import json
import re
import ssl
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

TOKEN, USER, PAGE = "dummy-token", "tester", 2
PROJECTS = ("acme/shop", "tester/shop")


class RefusalError(Exception):
    """Its arguments are a status and a message."""


def _page(entries, query):
    start = (int(query.get("page", 1)) - 1) * PAGE
    return entries[start : start + PAGE]


class Api:
    """What both forges have. `ROUTES` maps a method and a path to the name of the method that answers."""

    def __init__(self, state, folder):
        self.state, self.folder = state, folder

    def answer(self, method, path, query, body):
        for route, name in self.ROUTES.items():
            if found := re.fullmatch(route, f"{method} {path}"):
                return getattr(self, name)(*map(unquote, found.groups()), query=query, body=body)
        raise RefusalError(404, "Not Found")

    def user(self, **_):
        return {"id": 1, "login": USER, "username": USER}

    def tip(self, project, branch):
        command = ["git", "-C", self.folder / f"{project}.git", "rev-parse", "-q", "--verify", branch]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()

    def pulls(self, project):
        for pull in self.state["pulls"]:
            if pull["state"] == "open":
                pull["head"] = self.tip(pull["source"], pull["branch"])
        return [pull for pull in reversed(self.state["pulls"]) if pull["project"] == project]

    def pull(self, number):
        return next(pull for pull in self.pulls(PROJECTS[0]) if pull["number"] == int(number))

    def add(self, project, source, branch, base, title, body, draft):
        if not (self.tip(source, branch) and self.tip(project, base)):
            raise RefusalError(422, "Validation Failed: no such branch")
        if any(
            (p["source"], p["branch"], p["state"]) == (source, branch, "open") for p in self.pulls(project)
        ):
            raise RefusalError(422, "A pull request already exists")
        pull = {"number": len(self.state["pulls"]) + 1, "state": "open", "project": project, "source": source}
        pull |= {"branch": branch, "base": base, "title": title, "body": body, "draft": draft}
        self.state["pulls"].append(pull | {"head": self.tip(source, branch)})
        return self.state["pulls"][-1]

    def checks(self, commit):
        return [(id, check) for id, check in enumerate(self.state["checks"]) if check["commit"] == commit]

    def log(self, id, **_):
        if (log := self.state["checks"][int(id)].get("log")) is None:
            raise RefusalError(self.EXPIRED, "Gone")
        return log


class GitHub(Api):
    EXPIRED, LIMITED = 410, (403, "API rate limit exceeded for user ID 1.")
    ROUTES = {  # noqa: RUF012
        r"GET /api/v3/(?:user)?": "user",
        r"GET /api/v3/repos/(.+)/pulls": "list",
        r"POST /api/v3/repos/(.+)/pulls": "create",
        r"PATCH /api/v3/repos/acme/shop/pulls/(\d+)": "update",
        r"GET /api/v3/repos/acme/shop/commits/(\w+)/check-runs": "check_runs",
        r"GET /api/v3/repos/acme/shop/commits/(\w+)/status": "statuses",
        r"GET /api/v3/repos/acme/shop/actions/jobs/(\d+)/logs": "redirect",
        r"GET /download/(\d+)": "log",
        r"POST /api/graphql": "graphql",
    }

    def shown(self, pull):
        return {
            **{key: pull[key] for key in ("number", "title", "draft")},
            "node_id": f"PR_{pull['number']}",
            "html_url": f"https://github.test/{pull['project']}/pull/{pull['number']}",
            "state": "open" if pull["state"] == "open" else "closed",
            "merged_at": "2026-01-01T00:00:00Z" if pull["state"] == "merged" else None,
            "body": pull["body"] or None,
            "head": {"sha": pull["head"]},
            "user": {"login": USER},
        }

    def list(self, project, query, **_):
        pulls = (
            p for p in self.pulls(project) if query["head"] == f"{p['source'].split('/')[0]}:{p['branch']}"
        )
        return _page(
            [self.shown(p) for p in pulls if query.get("state", "open") in ("all", p["state"])], query
        )

    def create(self, project, body, **_):
        owner, branch = body["head"].split(":")
        fields = (body[key] for key in ("base", "title", "body", "draft"))
        return self.shown(self.add(project, f"{owner}/shop", branch, *fields))

    def update(self, number, body, **_):
        assert set(body) <= {"title", "body", "state", "base"}
        self.pull(number).update(body)
        return self.shown(self.pull(number))

    def check_runs(self, commit, query, **_):
        runs = [
            {"id": id, "name": check["name"], "conclusion": "failure" if check["failed"] else "success"}
            | {"app": {"slug": "github-actions"}, "output": {"title": None, "summary": None, "text": None}}
            for id, check in self.checks(commit)
            if not check.get("elsewhere")
        ]
        return {"total_count": len(runs), "check_runs": _page(runs, query)}

    def statuses(self, commit, query, **_):
        checks = (check for _, check in self.checks(commit) if check.get("elsewhere"))
        statuses = [
            {"context": each["name"], "state": "failure", "description": each["log"]} for each in checks
        ]
        return {"statuses": _page(statuses, query)}

    def redirect(self, id, **_):
        self.log(id)
        raise RefusalError(302, f"/download/{id}")

    def graphql(self, body, **_):
        query, variables = body["query"], body.get("variables") or {}
        if "viewer" in query:
            return {"data": {"viewer": {"login": USER}}}
        place = int(variables["id"].partition("_")[2])
        if mutation := re.search("convertPullRequestToDraft|markPullRequestReadyForReview", query):
            self.pull(place)["draft"] = "Draft" in mutation[0]
            return {"data": {mutation[0]: {"clientMutationId": None}}}
        if "reviewThreads" in query:
            field, threads = "reviewThreads", enumerate(self.state["threads"])
            nodes = [
                {
                    "id": f"PRRT_{n}",
                    "isResolved": t["resolved"],
                    "path": t["path"],
                    "line": None,
                    "originalLine": 2,
                }
                for n, t in threads
            ]
        else:
            field, comments = "comments", enumerate(self.state["threads"][place]["comments"])
            nodes = [
                {"id": f"PRRC_{place}_{n}", "body": text, "state": "SUBMITTED", "author": {"login": author}}
                for n, (author, text) in comments
            ]
        end = int(variables.get("after") or 0) + PAGE
        more = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        return {"data": {"node": {field: {"nodes": nodes[end - PAGE : end], "pageInfo": more}}}}


class GitLab(Api):
    EXPIRED, LIMITED = 404, (429, "Retry later")
    ROUTES = {  # noqa: RUF012
        r"GET /api/v4/user": "user",
        r"GET /api/v4/projects/([^/]+)": "project",
        r"GET /api/v4/projects/([^/]+)/merge_requests": "list",
        r"POST /api/v4/projects/([^/]+)/merge_requests": "create",
        r"GET /api/v4/projects/acme%2Fshop/merge_requests/(\d+)": "single",
        r"PUT /api/v4/projects/acme%2Fshop/merge_requests/(\d+)": "update",
        r"GET /api/v4/projects/acme%2Fshop/merge_requests/\d+/discussions": "discussions",
        r"GET /api/v4/projects/\d+/pipelines/(\d+)/jobs": "jobs",
        r"GET /api/v4/projects/\d+/pipelines/(\d+)/bridges": "bridges",
        r"GET /api/v4/projects/\d+/jobs/(\d+)/trace": "log",
    }
    CHILD = 1000
    """A pull request's pipeline has its number. Checks from `elsewhere` are in one with this added."""

    def project(self, path, **_):
        return {"id": PROJECTS.index(path) + 1}

    def shown(self, pull):
        return {
            "iid": pull["number"],
            "web_url": f"https://gitlab.test/{pull['project']}/-/merge_requests/{pull['number']}",
            "state": pull["state"].replace("open", "opened"),
            "draft": pull["draft"],
            "title": "Draft: " * pull["draft"] + pull["title"],
            "description": pull["body"] or None,
            "sha": pull["head"],
            "source_project_id": self.project(pull["source"])["id"],
            "author": {"username": USER},
        }

    def list(self, project, query, **_):
        return _page(
            [self.shown(p) for p in self.pulls(project) if p["branch"] == query["source_branch"]], query
        )

    def create(self, source, body, **_):
        project, title = PROJECTS[body["target_project_id"] - 1], body["title"].removeprefix("Draft: ")
        branches = body["source_branch"], body["target_branch"]
        return self.shown(
            self.add(project, source, *branches, title, body["description"], title != body["title"])
        )

    def single(self, number, **_):
        return self.shown(self.pull(number)) | {"head_pipeline": {"id": int(number), "project_id": 1}}

    def update(self, number, body, **_):
        pull = self.pull(number)
        pull["body"] = body.get("description", pull["body"])
        if title := body.get("title"):
            pull |= {"title": title.removeprefix("Draft: "), "draft": title.startswith("Draft: ")}
        return self.shown(pull)

    def discussions(self, query, **_):
        found = [{"id": "0", "notes": [{"id": 0, "system": True, "resolvable": False}]}]
        for place, thread in enumerate(self.state["threads"], 1):
            shared = {"system": False, "resolvable": True, "resolved": thread["resolved"]}
            shared["position"] = {"new_path": thread["path"], "new_line": 2, "old_line": None}
            notes = [
                {"id": place * 100 + n, "body": text, "author": {"username": author}} | shared
                for n, (author, text) in enumerate(thread["comments"])
            ]
            found.append({"id": f"{place:040}", "notes": notes})
        return _page(found, query)

    def _failed(self, pipeline):
        checks = self.checks(self.pull(pipeline % self.CHILD)["head"])
        in_child = pipeline > self.CHILD
        return [
            (id, each) for id, each in checks if each["failed"] and each.get("elsewhere", False) == in_child
        ]

    def jobs(self, pipeline, query, **_):
        assert query["scope"] == "failed"
        jobs = [
            {"id": id, "name": each["name"], "allow_failure": False}
            for id, each in self._failed(int(pipeline))
        ]
        return _page([{"id": 99, "name": "optional", "allow_failure": True}, *jobs], query)

    def bridges(self, pipeline, query, **_):
        child = {"id": int(pipeline) + self.CHILD, "project_id": 1}
        has_failed = int(pipeline) < self.CHILD and self._failed(child["id"])
        return _page([{"allow_failure": False, "downstream_pipeline": child}] if has_failed else [], query)


class Handler(BaseHTTPRequestHandler):
    def _chunks(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            yield self.rfile.read(int(self.headers["Content-Length"] or 0))
            return
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            yield chunk

    def _serve(self):
        file, url = self.server.folder / "forge.json", urlsplit(self.path)
        state = json.loads(file.read_text())
        api = {"github": GitHub, "gitlab": GitLab}[state["kind"]](state, self.server.folder)
        body = json.loads(b"".join(self._chunks()) or "null")
        state["requests"].append([self.command, self.path, body])
        status, headers = 200, {}
        try:
            if TOKEN not in f"{self.headers['Authorization']} {self.headers['Private-Token']}":
                raise RefusalError(401, "Bad credentials")
            if body and "application/json" not in self.headers.get("Content-Type", ""):
                raise RefusalError(415, "The content type is not supported")
            if state["limited"] and state["limited"] in self.path:
                raise RefusalError(*api.LIMITED)
            answer = api.answer(self.command, url.path, dict(parse_qsl(url.query)), body)
        except RefusalError as refusal:
            status, message = refusal.args
            headers = {"Location": message} if status == 302 else {}
            answer = message if status == 429 else {"message": message}
        file.with_suffix(".new").write_text(json.dumps(state))
        file.with_suffix(".new").replace(file)
        is_text = isinstance(answer, str)
        data = (answer if is_text else json.dumps(answer)).encode()
        headers |= {
            "Content-Type": "text/plain" if is_text else "application/json",
            "Content-Length": len(data),
        }
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = _serve

    def log_message(self, *_):
        pass


class ForgeServer(HTTPServer):
    """On the port of HTTPS, since `gh` takes no other. The network namespace is its own."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 443), Handler)
        self.folder, context = folder, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "forge.pem", folder / "forge.key")
        self.socket = context.wrap_socket(self.socket, server_side=True)
