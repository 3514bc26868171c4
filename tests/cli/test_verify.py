from support.shop import GOOD, NO_SUITE, TEST_CART, WRONG


def results(ran):
    return {gate["name"]: gate["result"] for gate in ran.json["gates"]}


def test_a_branch_is_judged_from_where_it_left_its_base(shop):
    shop.git("switch", "-qc", "work")
    shop.commit(GOOD)
    shop.git("switch", "-q", "main")
    shop.commit({"tests/test_more.py": TEST_CART})
    ran = shop.cli("verify", "main..work", "--json")
    assert (ran.code, ran.json["red_to_green"]) == (0, ["tests/test_tax.py::test_taxed"]), ran
    assert not (shop.repo / ".git/planproof").exists()


def test_uncommitted_work_is_judged_and_left_as_it_is(shop):
    shop.write(WRONG)
    (shop.root / "config").write_text("[user]\nuseConfigOnly = true\n")
    shop.env["GIT_CONFIG_GLOBAL"] = str(shop.root / "config")
    ran = shop.cli("verify")
    assert ran.code == 1, ran
    assert "assert 250 == 300" in ran.out, ran
    assert shop.git("status", "--porcelain").splitlines() == ["?? shop/tax.py", "?? tests/test_tax.py"]


def test_an_edit_to_the_settings_is_a_flag(shop):
    shop.commit({"planproof.toml": NO_SUITE})
    ran = shop.cli("verify", "HEAD~1...HEAD", "--json")
    assert (ran.code, results(ran)["rules"]) == (3, "flag"), ran


def test_nothing_to_judge_is_no_failure_and_no_pass(shop):
    ran = shop.cli("verify", "HEAD..HEAD", "--json")
    assert (ran.code, results(ran)) == (0, {"change": "unchecked"})


def test_an_unknown_revision_is_refused(shop):
    ran = shop.cli("verify", "mian..HEAD")
    assert ran.code == 2
    assert "'mian'" in ran.err


def test_a_setup_that_was_broken_before_is_not_blamed_on_the_change(shop):
    shop.commit({"planproof.toml": 'test = "true"\nsetup = ["test ! -e requirements.txt"]\n'})
    shop.commit({"requirements.txt": ""})
    shop.commit(GOOD)
    assert [shop.cli("verify", f"{head}^..{head}").code for head in ("HEAD^", "HEAD")] == [1, 2]


def test_a_sibling_folder_is_there_with_no_run_before(shop):
    shop.write({"../common/rates.txt": ""})
    shop.commit({"planproof.toml": NO_SUITE.replace("[]", '["test -f ../common/rates.txt"]', 1)})
    shop.write({"notes.txt": "done\n"})
    assert results(shop.cli("verify", "--json"))["checks"] == "pass"
