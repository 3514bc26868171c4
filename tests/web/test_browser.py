import shlex
import shutil

import pytest
from support.programs import HOST_ENVIRONMENT
from support.serving import serving
from support.shop import GOOD, UNATTENDED, module, task, wait_until

pytestmark = pytest.mark.programs

MARKUP = "<img src=x onerror=alert(1)> <b>tax</b>"


@pytest.fixture
def tab():
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium", path=HOST_ENVIRONMENT["PATH"])
    assert chromium, "chromium is not on PATH"
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser.new_page()


def test_a_person_watches_a_live_run_and_steers_it_by_keyboard(shop, tab):
    from playwright.sync_api import expect

    go = shop.root / "go"
    held = f"until [ -e {shlex.quote(str(go))} ]; do sleep 0.1; done"
    shop.plan(task("T1", "Checkpoints: full", title=MARKUP), task("T2", "Depends on: none"))
    revised = {"write": {"shop/rates.py": "USUAL = 20\n"}}
    shop.script(
        {"T1:implement": [{"write": GOOD}, revised], "T2:implement": [{"write": module(2), "sh": held}]}
    )
    complaints = []
    tab.on("pageerror", complaints.append)
    tab.on("console", lambda message: "Content Security" in message.text and complaints.append(message.text))
    run = shop.start(*UNATTENDED, "--wait", "--jobs", "2")
    try:
        wait_until(shop.calls)
        with serving(shop) as url:
            assert tab.goto(url.partition("?")[0]).status == 403
            tab.goto(url)
            question, rows = tab.locator("#needs-you"), tab.locator(".task")
            expect(question).to_contain_text("+def taxed")
            expect(question.locator("h3")).to_contain_text(MARKUP)
            assert tab.locator("img").count() == 0

            rows.nth(1).locator("summary").press("Enter")
            box = question.get_by_label("What to change")
            box.press_sequentially("Name the usual rate.")
            go.touch()
            expect(rows.nth(1).locator(".pill").first).to_have_text("landed")
            expect(rows.nth(1).get_by_text("+def times")).to_be_visible()
            expect(box).to_be_focused()
            expect(box).to_have_value("Name the usual rate.")

            tab.keyboard.press("Tab")
            tab.keyboard.press("Enter")
            expect(question).to_contain_text("+USUAL = 20")
            assert "Name the usual rate." in shop.calls()[-1]["prompt"]
            question.get_by_role("button", name="Approve").press("Enter")
            expect(rows.nth(0).locator(".pill").first).to_have_text("landed")
            assert run.wait(90) == 0
            expect(tab.locator("#next")).to_contain_text("git merge planproof/plan")
        expect(tab.get_by_role("status")).to_contain_text("The server is gone")
    finally:
        run.terminate()
        run.wait()
    assert len(shop.landed()) == 2
    assert complaints == []
