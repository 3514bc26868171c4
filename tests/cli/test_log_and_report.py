import pytest
from support.shop import CONFIG, GOOD, UNATTENDED, WRONG, task


@pytest.mark.slow
def test_a_finished_run_is_told_logged_and_reported(shop):
    shop.plan(task("T1"), config=CONFIG + "notify_command = 'echo $PLANPROOF_STATE > ../told'\n")
    shop.script({"T1:implement": [{"write": WRONG, "say": "All \x1b[2Jgreen."}, {"write": GOOD}]})
    ran = shop.run(*UNATTENDED)
    assert ran.code == 0, ran
    assert "T1 attempt 1 rejected" in ran.err
    assert (shop.root / "told").read_text() == "done\n"

    first, second = shop.cli("log", "T1").out.split("== Turn")[1:]
    for fact in ("Rejected:", "Build T1", "All green.", "+    return amount\n", "test_taxed"):
        assert fact in first
    assert "+    return amount + amount" in second
    assert "Its tasks are: T1" in shop.cli("log", "T9").err

    assert "Attempt 1 was rejected" in shop.cli("report", "--plan", "plan.md").out
    assert shop.cli("report", "--html", "report.html").code == 0
    assert "+    return amount + amount" in shop.read("report.html")
    refused = shop.cli("report", "--html", "missing/report.html")
    assert refused.code == 2
    assert "Cannot write missing/report.html" in refused.err
