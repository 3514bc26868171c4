import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.plan_samples import SAMPLES, read

from planproof.markdown.document import parse, set_cell
from planproof.model.errors import PlanproofError
from planproof.text.encoding import patched

FENCES = {
    "backticks": "```\n### Task 9: No\n- [ ] no\n```",
    "tildes": "~~~md\n### Task 9: No\n```\n- [ ] no\n~~~",
    "nested in a longer fence": "````md\n```sh\n# no\n```\n### Task 9: No\n- [ ] no\n````",
    "nested in an equal fence": "```markdown\n```sh\n# no\n```\n### Task 9: No\n- [ ] no\n```",
    "indented": "   ```\n### Task 9: No\n- [ ] no\n   ```",
    "in a list": "1. Write:\n\n   ```\n   ### Task 9: No\n   - [ ] no\n   ```",
    "indented code": "Like this:\n\n    ### Task 9: No\n    - [ ] no",
    "a comment": "<!--\n### Task 9: No\n- [ ] no\n-->",
    "a quotation": "> ### Task 9: No\n> - [ ] no",
}


@pytest.mark.parametrize("style", FENCES)
def test_fenced_text_is_never_structure_and_the_whole_task_is_kept(tmp_path, style):
    text = f"# P\n\n### Task 1: One\n- [x] a\n\n{FENCES[style]}\n\nThe end.\n\n### Task 2: Two\n- [ ] b\n"
    plan = read(tmp_path, text, "ralphex")
    assert [(task.id, task.status) for task in plan.tasks] == [("1", "done"), ("2", "pending")]
    assert plan.tasks[0].text.endswith(f"{FENCES[style]}\n\nThe end.")
    assert not plan.faults


def test_a_task_ends_at_a_heading_of_equal_or_higher_rank(tmp_path):
    plan = read(
        tmp_path, "### Task A: One\n#### Detail\nin\n### Notes\nout\n### Task B: Two\nin\n## Risks\nout\n"
    )
    assert [task.text for task in plan.tasks] == ["#### Detail\nin", "in"]
    assert "### Notes\nout" in plan.context
    assert "## Risks\nout" in plan.context


@pytest.mark.parametrize("format", ["native", "ralphex", "superpowers", "spec-kit", "kiro"])
def test_checkboxes_outside_tasks_make_no_work_and_block_nothing(tmp_path, format):
    text = SAMPLES[format].text.replace("[ ]", "[x]") + "\n## Success criteria\n\n- [ ] Everybody is happy\n"
    plan = read(tmp_path, text, format)
    assert [task.status for task in plan.tasks] == ["done", "done"]
    assert [remark.line for remark in plan.set_aside] == [text.count("\n")]
    assert not plan.unplaced


@pytest.mark.parametrize(
    "slip",
    [
        "```python\nx = 1\n\n## Task T2: Two\n\n## Task T3: Three\n",
        "<!-- a note\n\n## Task T2: Two\n",
        "```python\nx = 1\n\n## Task T2: Two\n```python\ny = 2\n```\n",
        "```python\nx = 1\n\n## Task T2: Two\n```python\ny = 2\n```\n\n## Task T3: Three\n",
    ],
)
def test_a_task_that_an_unclosed_block_hides_stops_the_run(tmp_path, slip):
    assert [fault.line for fault in read(tmp_path, f"## Task T1: One\n\n{slip}").faults] == [3]


def test_neither_a_rule_nor_html_nor_a_form_feed_moves_a_task(tmp_path):
    plan = read(tmp_path, "## Task A: One\nDo it\x0c\u2028now\n---\nWell\n<details>\n## Task B: Two\n")
    assert [task.line for task in plan.tasks] == [1, 6]
    assert "Well" in plan.tasks[0].text


@pytest.mark.parametrize(
    "text", [">" * 200 + " x", "".join("  " * n + "- x\n" for n in range(60))], ids=[">", "-"]
)
def test_nesting_has_a_limit(tmp_path, text):
    with pytest.raises(PlanproofError, match=r"plan\.md:\d+: nested deeper than the limit of 40"):
        read(tmp_path, text)


def test_a_cell_is_patched_alone_and_stays_one_cell():
    text = "| Plan | **Status** |\n|---|---|\n| a \\| b |  TODO  |\n| short |\n"
    (table,) = parse(text).whole.tables
    edits = [set_cell(row, table.column("status"), "x|y\nz") for row in table.rows]
    assert patched(text.encode(), edits).decode().endswith("| a \\| b |  x\\|y z  |\n| short | x\\|y z |\n")


LINES = [
    "- a",
    "- [ ] b",
    "* `c`",
    "  - d",
    "  more",
    "lazy",
    "",
    "",
    "## h",
    "1. e",
    "- ```",
    "    f",
    "---",
]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(LINES), max_size=8))
def test_the_shortcut_for_short_entries_agrees_with_commonmark(lines):
    text = "# T\n" + "\n".join(lines) + "\n"
    tokens = MarkdownIt().disable("lheading").parse(text)
    entries = [(token.map[0] + 1, token.level > 1) for token in tokens if token.type == "list_item_open"]
    whole = parse(text).whole
    assert [(item.line, bool(item.parent)) for item in whole.items] == entries
    spans = [(token.map[0] + 1, token.map[1] + 1) for token in tokens if token.type == "paragraph_open"]
    assert [(paragraph.line, paragraph.end) for paragraph in whole.paragraphs] == spans
