import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace
from support.results import (
    HOSTILE,
    KEY,
    PATCH,
    START,
    UNSCOPED,
    crowded,
    failed,
    hostile,
    landed,
    pending,
    run_of,
    waiting,
)

from planproof.model.display import printable
from planproof.model.judgement import Finding, GateResult, Review
from planproof.model.plan import Plan, Task
from planproof.model.result import CriterionResult
from planproof.views import charts
from planproof.views.charts import timeline
from planproof.views.markdown import markdown
from planproof.views.markdown_text import code, escape, title
from planproof.views.page import page

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
ACTIVE = re.compile(r"@|#\d|://|www\.")
PIECES = [
    *"`*_[]()<>&|\\!#-+=~$:. \n1a",
    "``",
    "@team",
    "http://x.invalid",
    "www.x",
    "&#64;",
    "<b>",
    "1.",
    "---",
]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def inline(text):
    return [child for token in GITHUB.parse(text) for child in token.children or ()]


def diff(path, *lines):
    return f"diff --git a/{path} b/{path}\n@@ -1 +1 @@\n" + "".join(f"{line}\n" for line in lines or ["+x"])


def plan_of(context, *tasks):
    return Plan("plan.md", "native", "plan", "", tasks, context=context)


def shown(result, patch=PATCH):
    return page(result, lambda base, commit: patch)


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join).filter(str.strip))
def test_any_text_stays_text_in_a_list_and_in_a_table(text):
    assert [token.type for token in GITHUB.parse(f"- {escape(text)}")][2:-2] == [
        "paragraph_open",
        "inline",
        "paragraph_close",
    ]
    cells = [token for token in GITHUB.parse(f"| a | b |\n|-|-|\n| {escape(text)} | end |") if token.children]
    assert cells[-1].content == "end"
    for pieces in (cells[-2].children, inline(f"- {escape(text)}")):
        assert {piece.type for piece in pieces} <= {"text", "code_inline"}
        assert not any(ACTIVE.search(piece.content) for piece in pieces if piece.type == "text")
        assert re.sub(r"[`\s]", "", "".join(piece.content for piece in pieces)) == re.sub(r"[`\s]", "", text)


def test_ordinary_text_reads_as_it_was_written():
    assert escape("Add `discount(a, b)` to the cart (v1.2).") == "Add `discount(a, b)` to the cart (v1.2)."


def test_no_field_brings_html_links_mentions_or_secrets_into_markdown():
    result, patch = (
        replace(hostile(), tip="c" * 40),
        diff("migrations/`@a<b>") + diff("go.mod", f"+{HOSTILE}"),
    )
    tasks = [Task(task.id, "", f"Then {HOSTILE}") for task in result.tasks]
    text = markdown(result, plan_of(f"/merge {HOSTILE}", *tasks), lambda base, tip: patch)
    html = "".join(token.content for token in GITHUB.parse(text) if token.type == "html_block")
    assert Parsed(html).tags == {"details", "summary"}
    assert not re.search(r"(?m)^\s*/", text), "a quick action"
    pieces = inline(text)
    assert {piece.type for piece in pieces} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert not any(ACTIVE.search(piece.content) for piece in pieces if piece.type == "text")
    assert KEY not in text
    assert text == printable(text)


@pytest.mark.parametrize(
    "text",
    [
        "Fixes #12",
        "`closes: a/b#3`",
        "`Resolve issue #3`",
        "fixed SHOP-7",
        "`Implements https://x.invalid/1`",
    ],
)
def test_no_closing_keyword_is_followed_by_its_issue(text):
    for render in (escape, code, title):
        assert not re.search(r"(?i)(fix|clos|resolv|implement)\w*:? ", render(text))


def test_a_title_mentions_nothing_and_reads_the_same():
    text = "Ask @team about #12, !3 and GH-4 at https://x.invalid"
    assert not re.search(r"[@#!]\w|GH-4|://", title(text))
    assert title(text).replace("\u2060", "") == text


def test_the_first_screen_says_why_what_changed_and_where_to_look():
    criteria = (
        CriterionResult("10% of 200 is 20", "pass", ("test_ten",)),
        CriterionResult("Fast", "unchecked"),
    )
    left = (
        pending("T2", status="skipped", reason="by a person"),
        pending("T3", status="blocked", reason="T2"),
    )
    result = run_of(landed(criteria=criteria), *left, tip="c" * 40)
    text = "- Files: `shop/tax.py`\n\nIt lowers an amount.\n\n1. Fast"
    plan = plan_of("# Plan\n\n> For agents: be quick.\n\n**Goal:** Regulars pay less.", Task("T1", "", text))
    patch = diff("shop/migrations/0002_rate.py") + diff("package-lock.json", *["+x"] * 900)
    patch += diff("package.json", '-  "old": "1"', '+  "old": "1",', '+  "decimal.js": "10"')

    first, folded = markdown(result, plan, lambda base, tip: patch).split("<details>", 1)

    wanted = ["Regulars pay less.", "2 files to read, +3 -1", "**Blocked** (T3)", "**Skipped** (T2)"]
    wanted += ["0002_rate.py", '`"decimal.js": "10"`', "It lowers an amount.", "test_taxed"]
    wanted += ["10% of 200 is 20 — proven by `test_ten`", "Unchecked: Fast"]
    assert sorted(wanted, key=first.index) == wanted
    assert "old" not in first and "pass" not in first and len(first.splitlines()) < 30
    assert "14 tests pass" in folded and "`package-lock.json` (lock file, +900 -0)" in folded


def test_markdown_of_any_run_fits_a_pull_request():
    noisy = GateResult("suite", "flag", "語" * 900, (Finding("語" * 900),) * 50)
    wordy = run_of(*(landed(f"T{n}", title="語" * 500, gates=(noisy,), overridden=str(n)) for n in range(60)))
    for result in (crowded(900), wordy):
        assert len(markdown(result).encode()) < 65_536
        assert "report --html" in markdown(result)
    assert "**T200**" in markdown(crowded())


@pytest.mark.parametrize(
    "render", [markdown, lambda result: Parsed(shown(result)).text], ids=["markdown", "html"]
)
def test_a_report_leads_with_doubts_and_holds_the_evidence(render):
    review = Review("lead", "approve", (Finding("Mind the rounding", "tax.py", 2),))
    tasks = (
        landed(gates=(UNSCOPED,), reviews=(review,)),
        failed(),
        landed("T4", title="Refund", overridden="a known gap"),
    )
    text = render(run_of(*tasks, state="failed"))
    for doubt in ("the task lists no files", "a known gap", "assert 250 == 300"):
        assert text.index(doubt) < text.index("Add a percentage discount")
    for fact in ("test_taxed", "14 tests pass", "Attempt 2", "rejected", "Mind the rounding", "$1.02"):
        assert fact in text


def test_the_page_stands_alone_and_no_field_brings_markup_into_it():
    html = shown(hostile(), f"{PATCH}+{HOSTILE}")
    parsed = Parsed(html)
    assert not parsed.tags & {"img", "script", "iframe", "button"}
    assert all(
        value.startswith(("#", "data:")) for name, value in parsed.attributes if name in ("href", "src")
    )
    assert "<img src=x onerror=alert(1)>" in parsed.text
    assert KEY not in html
    assert html == printable(html)


def test_no_two_parts_of_the_page_share_an_id():
    ids = [value for name, value in Parsed(shown(hostile())).attributes if name == "id"]
    assert len(ids) == len(set(ids))


def test_a_huge_diff_is_cut_and_says_so():
    html = shown(run_of(waiting()), PATCH + "+a line of generated code\n" * 20_000)
    assert "more lines left out" in html
    assert html.count("generated code") < 10_000


def test_the_graph_draws_only_direct_dependencies():
    tasks = (
        pending("A"),
        pending("C", depends_on=("A", "B", "gone")),
        pending("B", depends_on=("A",)),
        pending("D"),
    )
    drawn = charts.graph(tasks)
    assert [node.task.id for node in sorted(drawn.nodes, key=lambda node: node.x)] == ["A", "B", "C"]
    assert (len(drawn.edges), drawn.loose) == (2, [tasks[3]])


def test_a_long_chain_wraps_and_a_cycle_does_no_harm():
    drawn = charts.graph([pending(f"T{n}", depends_on=(f"T{n - 1}",)) for n in range(200)])
    assert len({(node.x, node.y) for node in drawn.nodes}) == 200
    assert max(node.x for node in drawn.nodes) + drawn.node_width <= charts.WIDTH
    assert len(charts.graph([pending("A", depends_on=("B",)), pending("B", depends_on=("A",))]).loose) == 2


def test_a_night_of_waiting_does_not_squeeze_the_timeline():
    drawn = timeline([landed(), landed("T2", at=10 * 3600), pending()], START)
    assert [lane[0].width > 40 for lane in drawn.lanes] == [True, True]
    assert [length for _, length in drawn.pauses] == ["9h 58m"]
