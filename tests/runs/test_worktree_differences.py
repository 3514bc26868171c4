from support.shop import UNATTENDED, note, task


def test_a_worktree_has_the_filters_key_the_sibling_folder_and_the_ignored_instructions(quick):
    cipher = 'test -f "$(git rev-parse --git-dir)/vault/key" && tr a-z n-za-m'
    quick.write({".git/vault/key": "", "../common/rates.txt": "", "../data/a": ""})
    (quick.repo / "data").symlink_to("../data")
    for name, value in (("smudge", cipher), ("clean", cipher), ("required", "true")):
        quick.git("config", f"filter.vault.{name}", value)
    quick.commit(
        {
            ".gitattributes": "*.secret filter=vault\n",
            ".gitignore": "AGENTS.md\n.env\n",
            "rate.secret": "seven\n",
            "pytest.ini": "[pytest]\npythonpath = ../common\n",
        }
    )
    quick.write({"AGENTS.md": "Use cents.\n", ".env": "A=1\n"})
    quick.plan(task("T1", "Verify: `grep -q seven rate.secret && ls ../common/rates.txt data/a`"))
    quick.script({"T1:implement": [note("a") | {"sh": "grep -q cents AGENTS.md"}]})
    result = quick.run(*UNATTENDED, "--attempts", "1")
    assert result.code == 0, result
    assert quick.git("diff", "--name-only", "main", "planproof/plan") == "notes/a.txt"
    assert [each.rpartition(": ")[2] for each in result.json["notes"]] == [".env"]


def test_a_sparse_checkout_stays_sparse_and_the_run_says_that_worktrees_are_not(quick):
    quick.plan(task("T1"))
    quick.git("sparse-checkout", "set", "shop")
    quick.script({"T1:implement": [note("a")]})
    result = quick.run(*UNATTENDED, "--land", "current")
    assert "sparse" in result.json["notes"][0], result
    assert quick.git("show", "main:notes/a.txt") == "done"
    assert not (quick.repo / "notes").exists()


def test_a_test_that_is_skipped_for_want_of_an_ignored_file_is_named(shop):
    needs_data = "import os, pytest\n\npytestmark = pytest.mark.skipif(\"not os.path.exists('local')\")\n"
    shop.commit(
        {"tests/test_data.py": f"{needs_data}\n\ndef test_rates():\n    assert os.listdir('local')\n"}
    )
    shop.write({"local/rates.csv": ""})
    shop.plan(task("T1"))
    shop.script({"T1:implement": [note("a")]})
    assert shop.run(*UNATTENDED).code == 0
    shown = shop.cli("status").out
    assert "A clean checkout skips 1 test" in shown and "tests/test_data.py::test_rates" in shown
