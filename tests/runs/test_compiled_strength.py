"""Whole runs in which the strength gate judges Go and Rust, with the real toolchains."""

import pytest
from support.shop import UNATTENDED, task
from support.toolchains import CARGO_TOML, GO_MOD, with_cargo, with_go

pytestmark = pytest.mark.programs

GO = """package shop

func Shipping(grams int, express bool) int {
	if grams <= 0 {
		return 0
	}
	cost := 490
	if grams > 1000 {
		cost += (grams - 1) / 1000 * 100
	}
	if express {
		cost *= 2
	}
	return cost
}
"""
RUST = """pub fn shipping(grams: i32, express: bool) -> i32 {
    if grams <= 0 {
        return 0;
    }
    let mut cost = 490;
    if grams > 1000 {
        cost += (grams - 1) / 1000 * 100;
    }
    if express {
        cost *= 2;
    }
    cost
}
"""
HAPPY_PATH = [("500, false", 490)]
EVERY_CASE = [*HAPPY_PATH, ("0, false", 0), ("1001, false", 590), ("2000, false", 590), ("500, true", 980)]


def go_work(cases):
    checks = "".join(f"\tif Shipping({given}) != {cost} {{\n\t\tt.Fail()\n\t}}\n" for given, cost in cases)
    test = f'package shop\n\nimport "testing"\n\nfunc TestShipping(t *testing.T) {{\n{checks}}}\n'
    return {"write": {"shipping.go": GO, "shipping_test.go": test}}


def rust_work(cases):
    checks = "".join(f"        assert_eq!(super::shipping({given}), {cost});\n" for given, cost in cases)
    tests = f"\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn costs() {{\n{checks}    }}\n}}\n"
    return {"write": {"src/lib.rs": RUST + tests}}


@pytest.fixture(params=["go", "rust"])
def work(request, shop):
    """Turns the shop into a project of one language, and makes an agent's turn from the cases to test."""
    with_tools, base, turn = {
        "go": (with_go, {"go.mod": GO_MOD, "shop.go": "package shop\n"}, go_work),
        "rust": (with_cargo, {"Cargo.toml": CARGO_TOML, "src/lib.rs": ""}, rust_work),
    }[request.param]
    shop.env = with_tools(shop.env)
    shop.git("rm", "-rq", "shop", "tests", "planproof.toml")
    shop.commit(base)
    shop.plan(task("T1", "Tests: required"))
    return turn


def test_a_thin_change_is_stopped(shop, work):
    shop.script({"T1:implement": [work(HAPPY_PATH)]})
    ran = shop.run(*UNATTENDED, "--attempts", "1")
    gate = ran.gate("strength")
    assert (ran.statuses, gate["result"], shop.landed()) == (["waiting"], "flag", []), ran
    assert any("cost *= 2" in finding["text"] for finding in gate["findings"])


def test_it_lands_once_its_tests_would_notice_a_mistake(shop, work):
    shop.script({"T1:implement": [work(HAPPY_PATH), work(EVERY_CASE)]})
    ran = shop.run(*UNATTENDED)
    assert (ran.code, ran.gate("strength")["result"], len(shop.landed())) == (0, "pass", 1), ran
    assert "cost *= 2" in shop.calls("implement")[1]["prompt"]
    assert "planproof" not in shop.git("diff", "main", "planproof/plan").lower()
