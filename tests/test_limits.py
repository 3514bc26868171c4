"""Past a limit comes a refusal that names the input and the limit, or a note on what was left out."""

import json
from pathlib import Path

import pytest
from support.shop import NO_SUITE, UNATTENDED, task

from planproof.agents.answers import Answer, shortened_report
from planproof.model import limits
from planproof.model.display import trimmed
from planproof.model.errors import PlanproofError
from planproof.project.config import load_config
from planproof.runner.run import Run


def test_the_manual_states_every_limit():
    table = (Path(__file__).parent.parent / "docs/limits.md").read_text()
    stated = [str(limit) for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    assert stated
    assert [limit for limit in stated if limit not in table] == []


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("planproof.toml", "copy = " + "[" * 2000 + "]" * 2000, "over the limit of 40 levels"),
        ("planproof.toml", "copy = " + "[" * 50 + "]" * 50, "over the limit of 40 levels"),
        ("planproof.toml", "test" + ".a" * 1200 + " = 1", "over the limit of 40 levels"),
        ("planproof.toml", "# Nothing.\n" * 100_000, "over the limit of 1 MB"),
        ("planproof.toml", "attempts = " + "9" * 5000, "not valid TOML"),
        ("planproof.toml", "# Nothing.\n" * 5000 + "tets = 1\n", "planproof.toml:5001: unknown key"),
        ("pyproject.toml", "[tool.planproof]\ncopy = " + "{a = " * 900 + "1" + "}" * 900, "40 levels"),
    ],
    ids=["deep", "nested", "dotted", "large", "long number", "long", "embedded"],
)
def test_an_outsized_config_is_refused_by_name(tmp_path, name, text, said):
    (tmp_path / name).write_text(text)
    with pytest.raises(PlanproofError) as refused:
        load_config(tmp_path)
    assert refused.value.cause.startswith(name)
    assert said in refused.value.cause


def test_a_manifest_that_is_nested_too_deep_counts_as_empty(tmp_path):
    (tmp_path / "pyproject.toml").write_text("a = " + "[" * 2000 + "]" * 2000)
    (tmp_path / "package.json").write_text("[" * 5000 + "]" * 5000)
    assert not any(project.test for project in load_config(tmp_path).projects)


def test_a_long_report_keeps_its_labelled_lines():
    filler = "It did one more thing.\n" * 1000
    report = shortened_report(f"{filler}NOTES: It returns a float.\n{filler}")
    assert len(report) <= limits.KEPT_REPORT.most
    assert "characters left out" in report
    assert "NOTES: It returns a float." in trimmed(report)


def test_findings_past_the_limit_are_counted():
    findings = [{"text": f"Fault {n}"} for n in range(60)]
    review = Answer(json.dumps({"verdict": "revise", "findings": findings}), "").review("lead", None)
    assert [each.text for each in review.findings[49:]] == [
        "Fault 49",
        "10 more were left out, over the limit of 50 findings",
    ]


@pytest.mark.slow
def test_an_outsized_report_or_message_is_refused_and_the_work_stays_in_hand(shop):
    shop.plan(task("T1"), config=NO_SUITE)
    work = shop.cli("next", "--json", *UNATTENDED).json["work"]
    refused = shop.cli("submit", "--report", "-", stdin="a" * 200_001)
    assert refused.code == 2
    assert "The report is over the limit of 200,000 characters" in refused.err
    with Run.find(cwd=shop.repo) as run, pytest.raises(PlanproofError, match="limit of 100,000 characters"):
        run.decide("revise", "T1", "a" * 100_001)
    assert shop.cli("next", "--json").json["work"]["id"] == work["id"]
