"""What a real agent program reports of its cost and limits reaches the page. Only the model is scripted."""

import re
import time
from urllib.request import ProxyHandler, build_opener

import pytest
from bs4 import BeautifulSoup
from support.model_server import INPUT_TOKENS
from support.real_agent import MODELS, RealAgent
from support.serving import serving_here
from support.shop import NO_SUITE, task, wait_until

from planproof.runner.run import NoRunError, Run

pytestmark = pytest.mark.programs

REASON = "The quokka plan is used up. Please try again in 23 hours."


def limit_for(name):
    """The service's error, and a part of the reason that the program gives for it."""
    if name == "codex":  # it words the reason itself
        return {"type": "usage_limit_reached", "resets_at": int(time.time()) + 23 * 3600}, "usage limit"
    return {"message": REASON}, "quokka"


def is_limited(shop):
    try:
        with Run.find(cwd=shop.repo) as run:
            return bool(run.result().limited_until)
    except NoRunError:
        return False


@pytest.mark.parametrize("name", MODELS)
def test_the_cost_of_one_task_and_the_limit_that_stops_the_next(name, shop, sealed, tmp_path):
    shop.plan(task("T1"), task("T2"), config=NO_SUITE)
    error, reason = limit_for(name)
    limit = {"fail": 429, "error": error, "headers": {"retry-after-ms": "1"}}
    moves = [{"write": "notes.txt", "content": "one\n"}, {"say": "Done."}, limit]
    runner = RealAgent(name, tmp_path / "model", sealed).start(shop, moves, "--review", "none")
    try:
        wait_until(lambda: runner.poll() is not None or is_limited(shop), 300)
        with serving_here(shop) as url, build_opener(ProxyHandler({})).open(url) as answer:
            page = BeautifulSoup(answer.read(), "html.parser")
    finally:
        with Run.find(cwd=shop.repo) as run:
            run.decide("stop")
        runner.wait()

    assert page.select_one("h1 .pill").text == "Waiting"
    assert re.search(rf"in (23h 0|22h 5)\dm\. It said: .*{reason}", page.select_one("#limit").text)
    _, tokens_in, _, cost, landed, _ = (cell.text for cell in page.select("#cost tr")[1].select("td"))
    assert (tokens_in, landed) == (f"{2 * INPUT_TOKENS // 1000}k", "1")
    assert ("$" in cost) == (name in ("claude", "opencode", "pi"))
