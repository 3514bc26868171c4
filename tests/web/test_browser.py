"""The page in a real browser. Most states are staged, so that no run has to get there."""

import re
import shlex
import shutil
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from support.programs import HOST_ENVIRONMENT
from support.serving import serving, serving_here
from support.shop import GOOD, NO_SUITE, TEST_CART, UNATTENDED, note, task, wait_until
from support.simulation import FAIL, FLAG, ended, job
from support.staged_run import StagedRun

from planproof.model.judgement import Finding, GateResult, Proof
from planproof.model.plan import Criterion
from planproof.model.steps import Verified
from planproof.runner.run import Run
from planproof.views.page import anchor, page

pytestmark = pytest.mark.programs

MARKUP = "<img src=x onerror=alert(1)> <b>tax</b>"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium", path=HOST_ENVIRONMENT["PATH"])
    assert chromium, "chromium is not on PATH"
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@pytest.fixture
def tab(browser):
    complaints = []
    with browser.new_context() as context:
        context.on("weberror", lambda error: complaints.append(error.error))
        context.on("console", lambda said: "Content Security" in said.text and complaints.append(said.text))
        yield context.new_page()
    assert complaints == []


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def stage(shop, stack):
    return lambda *tasks, **policy: stack.enter_context(closing(StagedRun(shop, *tasks, **policy)))


@pytest.fixture
def visit(shop, tab, stack):
    def visit(fragment=""):
        tab.goto(stack.enter_context(serving_here(shop)) + fragment)

    return visit


def asking(id, **fields):
    return job(id, checkpoints="full", **fields)


def card(tab, id):
    return tab.locator(f"#ask-{anchor(id)}")


def row(tab, id):
    return tab.locator(f"#row-{anchor(id)}")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def said(tab, text):
    expect(tab.get_by_role("status")).to_contain_text(text)


def report(shop, tab):
    with Run.find(cwd=shop.repo) as run:
        (shop.root / "report.html").write_text(page(run.result(), run.repository.patch))
    tab.goto((shop.root / "report.html").as_uri())


def test_nothing_moves_under_the_pointer_and_buttons_name_their_task(stage, visit, tab):
    run = stage(asking("T1"), asking("T2"), job("T3"), jobs=3)
    for step in ("takebaseline", "T2 implement", "T2 seal", "T2 green"):
        run.finish(step)
    visit()
    place = button(tab, "Approve T2").bounding_box()
    point = place["x"] + place["width"] / 2, place["y"] + place["height"] / 2
    tab.mouse.move(*point)

    for step in ("T1 implement", "T1 seal", "T1 green"):
        run.finish(step)
    run.finish("T3 implement", ended("limited", retry_after=3600))
    expect(button(tab, "Approve T1")).to_be_attached()
    expect(tab.locator("#limit")).to_be_attached()
    assert button(tab, "Approve T2").bounding_box() == pytest.approx(place, abs=1)

    tab.mouse.click(*point)
    said(tab, "Approved T2")
    run.finish("T2 land")
    expect(card(tab, "T2").locator("h3")).to_contain_text("landed")
    assert button(tab, "Approve T2").bounding_box() == pytest.approx(place, abs=1)
    assert run.statuses[:2] == ["waiting", "done"]


def test_a_new_card_does_not_take_the_place_of_a_row_that_is_about_to_be_clicked(stage, visit, tab):
    run = stage(asking("T1"))
    visit()
    name = row(tab, "T1").locator(".name")
    place = name.bounding_box()
    name.hover()
    run.run()
    wait_until(lambda: tab.mouse.move(place["x"] + 5, place["y"] + 5) or card(tab, "T1").count())
    assert name.bounding_box()["y"] == pytest.approx(place["y"], abs=1)
    expect(tab.locator("#now").get_by_role("link", name="T1 needs you")).to_be_in_viewport()


@pytest.mark.parametrize("polls", [True, False], ids=["updated", "asleep"])
def test_an_older_tab_cannot_discard_work_that_it_has_not_shown(stage, visit, tab, polls):
    run = stage(asking("T1"))
    run.run()
    visit()
    if not polls:
        tab.route(re.compile(r"/\?card="), lambda _: None)
    run.decide("revise", "T1")
    newer = run.run().tasks[0]

    if polls:
        expect(tab.get_by_text("T1 has changed since this tab first showed it")).to_be_visible()
        button(tab, "Retry T1").click(force=True)
        button(tab, "I have read it").click()
        expect(button(tab, "Retry T1")).to_be_enabled()
    else:
        button(tab, "Retry T1").click()
        said(tab, "has changed since it was shown")
    expect(tab.get_by_role("dialog")).to_be_hidden()
    assert run.task("T1") == newer


def test_flagged_lines_come_first_and_a_lock_file_is_folded(stage, visit, tab, shop):
    criteria = (Criterion("An empty cart counts 0."),)
    run = stage(job("T1", text=f"Count the cart. {MARKUP}", listed_criteria=criteria))
    files = {
        "Cargo.lock": "".join(f'name = "crate-{n}"\n' for n in range(30_000)),
        "big.py": "SIZE = 1\n" * 400,
        "tests/test_cart.py": TEST_CART.replace("== 0", ">= 0"),
    }
    flag = GateResult("old-tests", "flag", "1 test is weaker", (Finding("weaker", "tests/test_cart.py", 8),))
    run.run({"T1 implement": [run.writes(files)], "T1 green": [Verified(Proof((flag,)))]})

    for show in (lambda: report(shop, tab), visit):
        show()
        shown = card(tab, "T1")
        expect(shown.get_by_text(f"Count the cart. {MARKUP}")).to_be_visible()
        expect(shown.get_by_text("An empty cart counts 0.")).to_be_visible()
        beside_the_flag = shown.locator(".gate", has_text="1 test is weaker")
        expect(beside_the_flag.locator(".removed")).to_have_text("-    assert count([]) == 0")
        expect(beside_the_flag.locator("[data-line='9']")).to_have_text("+    assert count([]) >= 0")
        names = shown.locator(".file > summary")
        expect(names).to_contain_text(["test_cart.py flagged", "big.py", "Cargo.lock lock file"])
        assert "crate-" not in tab.content()
        expect(shown.get_by_text("SIZE = 1").first).to_be_hidden()
        names.nth(1).click()
        expect(shown.get_by_text("SIZE = 1").first).to_be_visible()
    names.nth(2).click()
    expect(shown.locator(".file").nth(2).locator("[data-line='1']")).to_contain_text("crate-0")


def test_a_revision_shows_the_message_the_reply_and_only_what_is_new(stage, visit, tab):
    run = stage(asking("T1"), job("T2"), jobs=1)
    run.run({"T1 implement": [run.writes(GOOD)]})
    visit()
    box, revision = tab.get_by_label("What to change in T1"), card(tab, "T1").locator(".revision")
    for message in ("Name the rate.", "And keep it whole."):
        box.fill(message)
        box.press("Tab")
        tab.keyboard.press("Enter")
        expect(revision).to_contain_text(message)
        expect(box).to_have_value("")
        expect(button(tab, "Revise T1")).to_be_focused()
    assert run.due()["T1 implement"].unanswered == ("Name the rate.", "And keep it whole.")

    run.run({"T1 implement": [run.writes({"shop/rates.py": "USUAL = 20\n"}, "It is named now.")]})
    expect(revision.get_by_text("+USUAL = 20")).to_be_visible()
    expect(revision).to_contain_text("It is named now.")
    expect(revision.locator(".file")).to_have_count(1)
    expect(card(tab, "T1").get_by_text("+def taxed")).to_be_hidden()

    box.fill("Use floats.")
    button(tab, "Revise T1").click()
    expect(revision).to_contain_text("Use floats.")
    run.run({"T1 implement": [run.writes({}, "Floats lose cents.")]})
    expect(revision).to_contain_text(re.compile("Floats lose cents.*The agent changed nothing", re.DOTALL))


def test_a_landed_task_can_be_revised_and_skipping_that_keeps_its_commit(stage, visit, tab):
    run = stage(job("T1"))
    landed = run.run().tasks[0].commit
    visit(f"#{anchor('T1')}")
    button(tab, "Ask for a change to T1").click()
    expect(tab.get_by_label("What to change in T1")).to_be_focused()
    tab.keyboard.type("Name the rate.")
    button(tab, "Revise T1").click()
    said(tab, "Sent T1 back")

    run.run({"T1 implement": [run.writes({"shop/rates.py": "USUAL = 20\n"})], "T1 green": [FLAG]})
    expect(card(tab, "T1")).to_contain_text(re.compile("Name the rate.*further change.*USUAL", re.DOTALL))
    button(tab, "Skip T1").click()
    expect(tab.get_by_role("dialog")).to_contain_text(re.compile("The further work on T1.* will not land"))
    button(tab.get_by_role("dialog"), "Skip T1").click()
    said(tab, "Skipped T1")
    assert run.task("T1").commit == landed

    run.decide("revise", "T1", "Say why.")
    run.run({"T1 implement": [run.writes({"WHY.md": "Because.\n"}, "It is in WHY.md.")]})
    expect(card(tab, "T1")).to_contain_text(re.compile("landed.*Say why.*It is in WHY.md", re.DOTALL))


def test_typed_text_stays_through_other_decisions_and_a_reload(stage, visit, tab):
    run = stage(asking("T1"))
    run.run()
    visit()
    box, dialog = tab.get_by_label("What to change in T1"), tab.get_by_role("dialog")
    box.fill("Round down.")
    button(tab, "Approve T1").click()
    expect(dialog).to_contain_text("Your message will not be sent")
    tab.keyboard.press("Escape")
    tab.reload()
    expect(box).to_have_value("Round down.")
    assert run.statuses == ["waiting"]

    button(tab, "Retry T1").click()
    expect(dialog).to_contain_text("Your message will not be sent")
    button(dialog, "Retry T1").click()
    said(tab, "T1 starts afresh")
    expect(button(card(tab, "T1"), "Retry T1")).to_be_focused()
    tab.reload()
    expect(box).to_have_value("Round down.")


def test_a_tab_without_its_server_says_so_and_its_text_survives_a_restart(stage, shop, tab):
    stage(asking("T1")).run()
    box, alert = tab.get_by_label("What to change in T1"), tab.get_by_role("alert")
    with serving_here(shop) as url:
        tab.goto(url)
        box.fill("Round down.")
    port = urlsplit(url).port
    expect(alert).to_contain_text(f"planproof serve --port {port}")
    expect(tab).to_have_title(re.compile("Out of date"))
    expect(button(tab, "Approve T1")).to_be_disabled()
    expect(tab.get_by_text("Paused").filter(visible=True)).to_have_count(0)
    assert tab.evaluate("!dispatchEvent(new Event('beforeunload', {cancelable: true}))")

    with serving_here(shop, port) as restarted:
        with tab.expect_response(lambda answer: answer.status == 403):
            pass
        expect(alert).to_be_visible()
        other = tab.context.new_page()
        other.goto(restarted)
        expect(other.get_by_label("What to change in T1")).to_have_value("Round down.")


def test_a_skip_says_what_it_costs_and_then_what_helps(stage, visit, tab):
    run = stage(asking("T1"), job("T2", depends_on=("T1",)), job("T3", depends_on=("T2",)))
    work = run.run().tasks[0].candidate
    visit()
    dialog = tab.get_by_role("dialog")
    button(tab, "Skip T1").click()
    expect(dialog).to_contain_text(f"will not land. git show {work[:10]}")
    expect(dialog).to_contain_text("T2, T3 cannot start without T1.")
    assert run.statuses[0] == "waiting"
    button(dialog, "Skip T1").click()
    said(tab, "Skipped T1")

    tab.reload()
    expect(tab.locator("#head")).to_contain_text(re.compile(r"Skipped\s*1\s*T1\s*Blocked\s*2\s*T2 T3"))
    expect(tab.locator("#concerns")).to_contain_text("Retry starts it afresh, and frees T2 T3")
    expect(tab.locator("#next dt").first).to_have_text("planproof retry T1")
    button(tab.locator("#concerns"), "Retry T1").click()
    button(dialog, "Retry T1").press("Enter")
    expect(row(tab, "T1").locator("summary").first).to_be_focused()
    assert run.statuses == ["pending"] * 3


def test_a_limit_is_shown_as_a_wait_with_its_reason_and_its_end(stage, visit, tab):
    run = stage(job("T1"))
    run.finish("takebaseline")
    run.finish("T1 implement", ended("limited", retry_after=23 * 3600))
    visit()
    expect(tab.locator("h1 .pill")).to_have_text("Waiting")
    expect(row(tab, "T1").locator(".pill")).to_have_text("waiting")
    notice = r"until \w+ \d\d \w+ \d\d:\d\d .*in (23h 00m|22h 5\dm)\. It said: it was limited"
    expect(tab.locator("#limit")).to_contain_text(re.compile(notice))


def test_running_tasks_stay_in_view_and_a_link_opens_its_row(stage, visit, tab, shop):
    run = stage(job("T1"), *(job(f"T{n}", depends_on=("T1",)) for n in range(2, 40)), attempts=1)
    run.run({"T1 green": [FAIL]})
    run.decide("retry", "T1")
    run.finish("T1 implement")
    visit(f"#{anchor('T39')}")
    expect(row(tab, "T39").get_by_text("Depends on")).to_be_in_viewport()
    running = tab.locator("#now").get_by_role("link", name="T1 running gates")
    expect(running).to_be_in_viewport()

    running.click()
    expect(row(tab, "T1").locator(".attempt b")).to_have_text(["Attempt 1", "Round 2, attempt 1"])
    tab.evaluate("hash => location.hash = hash", anchor("T20"))
    expect(row(tab, "T20").get_by_text("Depends on")).to_be_in_viewport()

    report(shop, tab)
    tab.locator("#timeline a").first.click()
    expect(row(tab, "T1").get_by_text("Started again")).to_be_visible()


def test_the_page_alone_takes_a_run_from_approval_past_a_failure_to_its_end(shop, tab, stack):
    mended = shop.root / "mended"
    shop.plan(task("T1", f"Verify: `test -e {shlex.quote(str(mended))}`", title=MARKUP), config=NO_SUITE)
    shop.script({"T1:implement": [note("a")]})
    run = shop.start(*UNATTENDED[1:], "--wait", "--attempts", "1")
    stack.callback(run.wait)
    stack.callback(shop.cli, "stop")
    wait_until(lambda: shop.cli("status").code != 2)
    url = stack.enter_context(serving(shop))
    assert tab.goto(url.partition("?")[0]).status == 403
    tab.goto(url)

    button(tab, "Approve the plan").click()
    assert run.wait(120) == 1
    expect(tab.locator("#idle")).to_contain_text(re.compile("starts it again.*--wait", re.DOTALL))
    expect(card(tab, "T1").locator("h3")).to_contain_text(MARKUP)

    plan = shop.read("plan.md")
    shop.write({"plan.md": None})
    button(tab, "Retry T1").click()
    button(tab.get_by_role("dialog"), "Retry T1").click()
    expect(tab.locator("#idle")).to_contain_text(re.compile("could not go on.*plan.md", re.DOTALL))

    shop.write({"plan.md": plan})
    mended.touch()
    button(tab, "Go on with the run").click()
    expect(tab.locator("#next")).to_contain_text("git merge planproof/plan")
    assert len(shop.landed()) == 1
