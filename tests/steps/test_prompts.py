"""Prompts hold what an agent needs, once."""

import pytest
from msgspec.structs import replace
from support.simulation import FAIL, Simulation, job
from support.toolchains import Suite

from planproof.agents.prompt_builder import review_prompt, turn_prompts
from planproof.changes.fitted_diff import fitted
from planproof.gates.shared.wording import messages
from planproof.model.steps import AskReviewer, Turn
from planproof.model.usage import Conversation

TESTS = """import json
import unittest


def parse(text):
    return json.loads(text)


class TestParse(unittest.TestCase):
    def test_empty(self):
        parse("")
"""


def added(path, lines):
    return f"diff --git a/{path} b/{path}\n@@ -0,0 +1,{lines} @@\n" + "+a line of some length\n" * lines


def test_a_conversation_that_goes_on_is_told_only_what_is_new():
    run = Simulation(job("T1", tests="first", text="Round down."))
    run.run({"T1 green": [FAIL]})
    told, follow_ups = (), []
    for turn in run.steps(Turn):
        turn = replace(turn, conversation=Conversation("claude", "c1", told=told))
        full, follow_up, told = turn_prompts(turn, run.rules, lessons="", interrupted=False, left_out=())
        assert "Round down." in full and "Your turn" in full
        follow_ups.append([part in follow_up for part in ("Round down.", "Your turn", "t::a fails")])
    assert follow_ups == [[True, True, False], [False, True, False], [False, False, True]]


def test_the_reviewers_of_a_change_share_all_but_the_end_of_their_prompts():
    run = Simulation(job("T1", review="parallel"))
    run.run()
    diff = fitted(added("uv.lock", 100) + added("a.py", 100), 100_000, lambda path: True)
    prompts = [review_prompt(step, run.rules, diff, ()) for step in run.steps(AskReviewer)]
    (shared,) = {prompt.partition("## What to look for")[0] for prompt in prompts}
    assert len(set(prompts)) == 4
    assert shared.count("+a line") == 100 and "uv.lock (lock file, +100 -0)" in shared


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_failure_keeps_the_projects_frames_and_is_quoted_once(runner, tmp_path, sealed):
    (failure,) = Suite(tmp_path, sealed).write({"test_a.py": TESTS}).run(f"python -m {runner}").cases
    for part in ('parse("")', "json.loads(text)", "Expecting value", "[library frames left out]"):
        assert part in failure.message
    assert "_default_decoder" not in failure.message and "Decode a JSON" not in failure.message
    quoted = messages([failure, replace(failure, id="test_a.py::other")])
    assert quoted.count("json.loads(text)") == 1 and "test_a.py::other" in quoted
