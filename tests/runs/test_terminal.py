import os
import pty
import select
import subprocess

import pytest
from support.shop import PLANPROOF, UNATTENDED, note, task


class Terminal:
    def __init__(self, shop, *args):
        self.screen, self._seen = "", 0
        self._ours, theirs = pty.openpty()
        pager = f"tee -a {shop.root}/paged"
        self.process = subprocess.Popen(
            [PLANPROOF, *args, "--agent-cmd", shop.agent],
            cwd=shop.repo,
            env=shop.env | {"TERM": "xterm", "PAGER": pager},
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        )
        os.close(theirs)

    def expect(self, text):
        while text not in self.screen[self._seen :]:
            assert select.select([self._ours], [], [], 90)[0], self.screen
            self.screen += os.read(self._ours, 65536).decode(errors="replace")
        self._seen = self.screen.index(text, self._seen) + len(text)

    def answer(self, prompt, text):
        self.expect(prompt)
        os.write(self._ours, f"{text}\n".encode())


def test_a_person_approves_revises_and_skips_at_a_terminal(quick):
    quick.plan(task("T1"), task("T2", "Depends on: T1"), task("T3", "Depends on: T1"))
    turns = {
        "T1": [note("a", "first\x1b]0;title\x07\n"), note("a", "second\n")],
        "T2": [note("b")],
        "T3": [note("c")],
    }
    quick.script({f"{id}:implement": turns[id] for id in turns})
    terminal = Terminal(quick, "run", "plan.md", "--review", "none", "--checkpoints", "full")
    terminal.answer("Choose 1-2", "")
    terminal.answer("Choose 1-2", "1")
    terminal.answer("Choose 1-4", "2")
    terminal.answer("What should change?", "say second")
    terminal.answer("Choose 1-4", "approve")
    terminal.expect("Choose 1-4")
    assert quick.cli("skip", "T2").code == 0, "which overtakes the question"
    terminal.expect("Task T3")
    terminal.answer("Choose 1-4", "4")
    terminal.expect("Next")
    assert terminal.process.wait() == 3
    assert quick.cli("status", "--json").statuses == ["done", "skipped", "waiting"]
    paged = (quick.root / "paged").read_text()
    assert "+second" in paged
    assert "\x1b[3" in paged
    assert "\x1b]0;" not in terminal.screen
    assert "say second" in quick.calls()[1]["prompt"]


def test_with_several_plans_a_terminal_asks_and_elsewhere_they_are_listed(quick):
    quick.commit({"plans/one.md": task("A"), "plans/two.md": task("B")})
    quick.script({"B:implement": [note("b")]})
    listed = quick.cli("run", "--yes")
    assert listed.code == 3
    assert "planproof run plans/two.md" in listed.err
    terminal = Terminal(quick, "run", "--yes")
    terminal.answer("Choose 1-2", "plans/two.md")
    terminal.expect("Next")
    assert terminal.process.wait() == 0
    assert quick.landed("planproof/two") == ["Build B"]


@pytest.mark.slow
def test_a_terminal_asks_whether_an_unclear_task_is_the_finished_one(quick):
    quick.plan(task("T1", text="Charge 20% on every cart."))
    quick.script({"T1:implement": [{"sh": "echo more >> notes.txt"}]})
    assert quick.run(*UNATTENDED).code == 0
    quick.plan(task("T1", text="Charge 25% on every cart."))
    terminal = Terminal(quick, "run", "plan.md", *UNATTENDED)
    terminal.expect("It is unclear")
    terminal.answer("Choose 1-2", "redo")
    terminal.expect("Next")
    assert (terminal.process.wait(), len(quick.calls())) == (0, 2)
