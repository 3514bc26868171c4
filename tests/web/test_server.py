import json
import re
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from support.serving import serving
from support.shop import GOOD, NO_SUITE, UNATTENDED, task

from planproof.cli.main import planproof as command_line
from planproof.model.errors import PlanproofError
from planproof.views.page import anchor


class Client:
    def __init__(self, url):
        self.address = urlsplit(url)
        token = self.address.query.removeprefix("token=")
        self.headers = {"Authorization": f"Bearer {token}", "Origin": f"http://{self.address.netloc}"}

    def ask(self, path="/", body=None, **changed):
        headers = {name: value for name, value in (self.headers | changed).items() if value}
        with closing(HTTPConnection(self.address.netloc, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            answer = connection.getresponse()
            answer.text = answer.read().decode()
        return answer

    def decide(self, decision, task=None, headers=None, **fields):
        body = json.dumps({"decision": decision, "task": anchor(task) if task else ""} | fields)
        return self.ask("/decide", body, **headers or {})

    def shown_token(self):
        return re.search(r'data-token="(\w+)"', self.ask().text)[1]


def test_only_the_page_with_its_token_gets_in(shop):
    shop.plan(task("T1", "Verify: `make check`"), config=NO_SUITE)
    assert shop.run().code == 3
    with serving(shop) as url:
        client = Client(url)
        assert client.address.hostname == "127.0.0.1"
        opened = client.ask(f"/?{client.address.query}", Authorization=None, Origin=None)
        assert "make check" in opened.text
        assert "default-src 'none'" in opened.headers["Content-Security-Policy"]
        assert "unsafe" not in opened.headers["Content-Security-Policy"]

        outsized = client.ask("/decide", " " * 2_000_001)
        assert (outsized.status, "over the limit of 2 MB" in outsized.text) == (413, True)

        token = client.shown_token()
        strangers = [{"Authorization": None}, {"Authorization": "Bearer wröng"}, {"Origin": "null"}]
        strangers += [{"Origin": "http://other.invalid"}, {"Host": "other.invalid", "Origin": None}]
        for headers in strangers:
            assert client.ask(**headers).status == 403, headers
            assert client.decide("approve", token=token, headers=headers).status == 403, headers
        assert client.decide("approve", token=token, headers={"Origin": None}).status == 403
        assert client.ask("/decide", b"\xff{").status == 400

        assert "Approved the plan. No run is live" in client.decide("approve", token=token).text
        taken = shop.cli("serve", "--port", str(client.address.port))
        assert (taken.code, "Cannot listen on port" in taken.err) == (2, True)


@pytest.mark.slow
def test_an_approval_holds_only_for_what_the_page_showed(shop):
    shop.plan(task("T1", "Checkpoints: full"), config=NO_SUITE)
    shop.script({"T1:implement": [{"write": GOOD}, {"write": {"shop/more.py": "MORE = 1\n"}}]})
    assert shop.run(*UNATTENDED).code == 3
    with serving(shop) as url:
        client = Client(url)
        old = client.shown_token()
        assert "type: planproof run plan.md" in client.decide("revise", "T1", message="Add more.").text
        assert shop.run(*UNATTENDED).code == 3
        assert "Add more." in shop.calls()[-1]["prompt"]
        assert [client.decide("approve", "T1", token=token).status for token in (old, "")] == [409, 409]
        assert client.decide("skip", "T9").status == 409

        assert client.decide("skip", "T1").status == 200
        assert '"pill skipped"' in client.ask().text
        assert client.decide("retry", "T1").status == 200
        assert '"pill skipped"' not in client.ask().text


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(PlanproofError, match=r"\.\[web\]"):
        command_line.main(["serve"], standalone_mode=False)
