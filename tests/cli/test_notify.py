import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support.results import failed, landed, run_of, running, waiting

from planproof.cli.ui.notify import Notifier, notify
from planproof.model.config import Config
from planproof.model.result import Observer
from planproof.operations import notify as notifying


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def inbox():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if self.path == "/ok" else 500)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_command_gets_facts_in_variables_and_the_summary_on_stdin():
    command = (
        'printf "%s\\n" "$PLANPROOF_STATE" "$PLANPROOF_WAITING" "$PLANPROOF_MESSAGE" > facts; cat > body'
    )
    notify(Config(notify_command=command), run_of(waiting(), state="paused", title="$(touch ran)"))
    message = "Needs you: $(touch ran) (0 of 1 task done, 1 waiting)"
    assert Path("facts").read_text().splitlines() == ["paused", "T3", message]
    assert "planproof approve T3" in Path("body").read_text()
    assert not Path("ran").exists()


def test_each_question_is_told_once_and_so_is_the_end():
    notifier = Notifier(Config(notify_command='echo "$PLANPROOF_STATE" >> told'))
    observer, paused = notifier.around(Observer()), run_of(waiting(), state="paused")
    for result in (run_of(running("T3"), state="running"), paused, paused):
        observer.changed(result)
    notifier.ended(paused)
    notifier.ended(run_of(landed("T3")))
    assert Path("told").read_text().split() == ["paused", "done"]


@pytest.mark.parametrize(
    ("command", "said"), [("echo oops; exit 4", "exited 4. oops"), ("sleep 60", "was ended")]
)
def test_a_failing_command_only_warns(capsys, monkeypatch, command, said):
    if command.startswith("sleep"):
        monkeypatch.setattr(notifying, "COMMAND_TIMEOUT", 0.05)
    notify(Config(notify_command=command), run_of(landed()))
    assert f"Warning: notify_command {said}" in capsys.readouterr().err


def test_apprise_reaches_each_url_and_a_failure_does_not_show_it(inbox, capsys):
    server = f"json://127.0.0.1:{inbox.server_port}"
    urls = (f"{server}/hunter2", "nonsense-hunter2", f"{server}/ok")
    notify(Config(notify_urls=urls), run_of(failed(), state="failed"))
    assert inbox.received[-1]["title"] == "Failed: Shop (0 of 1 task done, 1 failed)"
    assert "planproof retry T2" in inbox.received[-1]["message"]
    warning = "entry 1 could not be notified; entry 2 is no URL that Apprise knows"
    assert capsys.readouterr().err == f"Warning: notify_urls: {warning}.\n"


def test_without_the_extra_the_warning_names_it(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    notify(Config(notify_urls=("unused",)), run_of(landed()))
    assert ".[notify]" in capsys.readouterr().err
