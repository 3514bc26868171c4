"""What the real programs make of a provider's limits, and what we make of that."""

import time

import pytest
from support.real_agent import KEY, RealAgent

from planproof.model.config import AgentChoice, Config

pytestmark = pytest.mark.programs

FOUR_DAYS = 4 * 86400
AT_ONCE = {"retry-after-ms": "1"}


@pytest.fixture
def call(sealed, tmp_path, shop):
    def call(name, *moves, subscribed=False, model=None):
        real = RealAgent(name, tmp_path / "model", sealed)
        if subscribed:
            del real.env["ANTHROPIC_API_KEY"]
            real.env["CLAUDE_CODE_OAUTH_TOKEN"] = KEY
        choice = AgentChoice(name, model=model or real.model)
        return real.converse(choice, shop.repo, moves, config=Config(sandbox="off"))[0]

    return call


def plan_is_used_up(claim, **more):
    fields = {"status": "rejected", "reset": int(time.time()) + FOUR_DAYS, "representative-claim": claim}
    return {f"anthropic-ratelimit-unified-{name}": str(value) for name, value in (fields | more).items()}


def test_a_passing_limit_on_extra_usage_does_not_wait_for_the_plans_reset(call):
    answered = {"sh": "true", "headers": plan_is_used_up("seven_day", **{"overage-status": "allowed"})}
    reply = call("claude", answered, {"fail": 429, "headers": AT_ONCE}, subscribed=True)
    assert (reply.end, reply.retry_after) == ("limited", None)


@pytest.mark.parametrize(("claim", "model"), [("seven_day_opus", "opus"), ("seven_day", None)])
def test_a_weekly_limit_says_when_it_lifts_and_which_model_it_holds(call, claim, model):
    reply = call("claude", {"fail": 429, "headers": plan_is_used_up(claim)}, subscribed=True, model="opus")
    assert (reply.end, reply.limited_model) == ("limited", model)
    assert reply.retry_after == pytest.approx(FOUR_DAYS, abs=900)


def test_codex_gives_the_day_on_which_a_limit_lifts(call):
    error = {"type": "usage_limit_reached", "resets_at": int(time.time()) + FOUR_DAYS}
    reply = call("codex", {"fail": 429, "error": error})
    assert (reply.end, reply.retry_after) == ("limited", pytest.approx(FOUR_DAYS, abs=900))


NO_QUOTA = "You exceeded your current quota, please check your plan and billing details."
OPENAI = {"type": "insufficient_quota", "code": "insufficient_quota", "message": NO_QUOTA}
FREE_TIER = f"{NO_QUOTA}\n* Quota exceeded for metric: generate_content_free_tier_requests, limit: 0"
SPENDING_CAP = "You have reached your specified API usage limits. You will regain access on 2099-01-01."


@pytest.mark.parametrize(
    ("name", "status", "error"),
    [
        ("opencode", 429, OPENAI),
        ("codex", 429, OPENAI),
        ("codex", 429, {"type": "usage_not_included"}),
        ("gemini", 429, {"status": "RESOURCE_EXHAUSTED", "message": f"{FREE_TIER}\nPlease retry in 1s."}),
        ("claude", 429, {"message": "Usage credits are required for long context requests."}),
        ("claude", 400, {"type": "invalid_request_error", "message": SPENDING_CAP}),
    ],
)
def test_a_limit_that_waiting_cannot_lift_is_refused_with_the_mend(call, name, status, error):
    reply = call(name, {"fail": status, "error": error, "headers": AT_ONCE})
    assert (reply.end, "Add credit" in reply.error) == ("refused", True)
