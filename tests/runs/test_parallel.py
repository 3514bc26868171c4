import pytest
from support.shop import CART, TEST_CART, UNATTENDED, note, task

FREE = "Depends on: none"


def meeting(shop, size):
    """A command that returns only once this many agents are running it."""
    room = shop.root / "room"
    room.mkdir()
    return f"touch {room}/$PLANPROOF_TASK; until [ $(ls {room} | wc -l) -ge {size} ]; do sleep 0.05; done"


def test_eight_tasks_start_at_once_and_history_stays_linear(quick):
    quick.plan(*(task(f"T{n}", FREE) for n in range(8)))
    together = meeting(quick, 8)
    quick.script({f"T{n}:implement": [note(n) | {"sh": together}] for n in range(8)})
    assert quick.run(*UNATTENDED, "--jobs", "8", "--attempts", "1").code == 0
    assert len(quick.landed()) == 8
    assert not quick.git("rev-list", "--merges", "planproof/plan")


@pytest.mark.slow
def test_tasks_that_pass_alone_and_fail_together_do_not_both_land(shop):
    rename = {
        "shop/cart.py": CART.replace("count", "size"),
        "tests/test_cart.py": TEST_CART.replace("count", "size"),
    }
    caller = {
        "shop/full.py": "from shop.cart import count\n\n\ndef full(items):\n    return count(items) > 1\n",
        "tests/test_full.py": "from shop.full import full\n\n\ndef test_full():\n    assert full('ab')\n",
    }
    shop.plan(task("T1", FREE, "Changes tests: `tests/test_cart.py`"), task("T2", FREE))
    together = meeting(shop, 2)
    shop.script(
        {
            "T1:implement": [{"write": rename, "sh": together}],
            "T2:implement": [{"write": caller, "sh": together}],
        }
    )
    result = shop.run(*UNATTENDED, "--jobs", "2", "--attempts", "1")
    assert (sorted(result.statuses), len(shop.landed())) == (["done", "failed"], 1), result


def test_a_conflict_goes_back_to_the_agent_with_its_markers(quick):
    quick.plan(task("T1", FREE), task("T2", FREE))
    together = meeting(quick, 2)
    resolve = {"sh": "grep -q '^<<<<<<<' README.md && grep -v '^[<=>]' README.md > new && mv new README.md"}
    quick.script(
        {f"{id}:implement": [{"sh": f"echo {id} >> README.md; {together}"}, resolve] for id in ("T1", "T2")}
    )
    assert quick.run(*UNATTENDED, "--jobs", "2", "--attempts", "1").code == 0
    assert sorted(quick.git("show", "planproof/plan:README.md").splitlines()) == ["# Shop", "T1", "T2"]
    assert "README.md: has a conflict" in quick.calls()[2]["prompt"]
